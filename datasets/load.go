package datasets

import (
	"errors"
	"math"
	"slices"
	"time"
)

// MaxConcurrency is the most calls in flight on one instance.
const MaxConcurrency = 1 << 16

// Load is a window of steady load on one instance: Concurrency callers, each of which makes its next call as soon as
// its last has ended. It sums up the calls that ended in the window, so its size does not depend on their number.
type Load struct {
	Size        int64     `json:"size"`
	Concurrency int       `json:"concurrency"`
	Start       time.Time `json:"start,omitzero"`
	Seconds     float64   `json:"seconds"` // the window's length, without the ramp that came before it

	Calls    int    `json:"calls"` // the failed ones included
	Failed   int    `json:"failed,omitempty"`
	TimedOut int    `json:"timed_out,omitempty"` // of the failed
	Cause    string `json:"cause,omitempty"`     // of the first failure

	Latency   Times `json:"latency,omitzero"`    // of the calls that did not fail
	FirstByte Times `json:"first_byte,omitzero"` // of their replies; zero when not known
	PeakBytes int64 `json:"peak_bytes,omitempty"`

	Busy float64 `json:"busy,omitempty"` // the share of the function's cores that other programs took
}

// Throughput returns the calls a second that did not fail.
func (l Load) Throughput() float64 { return float64(l.Calls-l.Failed) / l.Seconds }

// NotablyBusy is the [BusyShare] above which throughput is in doubt.
const NotablyBusy = 0.1

// BusyShare is the mean of the windows' Busy.
func BusyShare(loads []Load) (share float64) {
	for _, l := range loads {
		share += l.Busy / float64(len(loads))
	}
	return share
}

// Validate reports what cannot be so in a window that was measured.
func (l Load) Validate() error {
	switch {
	case l.Size < 1 || l.Concurrency < 1 || l.Concurrency > MaxConcurrency:
		return errors.New("a window of load needs a size, and a concurrency from 1 to 65536")
	case !(l.Seconds > 0) || math.IsInf(l.Seconds, 0):
		return errors.New("a window of load needs a length")
	case l.TimedOut < 0 || l.TimedOut > l.Failed || l.Failed > l.Calls:
		return errors.New("the counts of a window of load do not add up")
	case l.Calls > l.Failed && !l.Latency.Valid():
		return errors.New("a window of load needs a mean latency, and percentiles that rise")
	}
	return nil
}

// Times sums up many times, in seconds.
type Times struct {
	Mean float64 `json:"mean"`
	Min  float64 `json:"min"`
	P5   float64 `json:"p5"`
	P10  float64 `json:"p10"`
	P25  float64 `json:"p25"`
	P50  float64 `json:"p50"`
	P75  float64 `json:"p75"`
	P90  float64 `json:"p90"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p99.9"`
	Max  float64 `json:"max"`
}

// Shares are the shares of times that lie below each of [Times.Quantiles].
var Shares = [...]float64{0, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 0.999, 1}

// Quantiles returns the fields from Min to Max.
func (t Times) Quantiles() [len(Shares)]float64 {
	return [...]float64{t.Min, t.P5, t.P10, t.P25, t.P50, t.P75, t.P90, t.P95, t.P99, t.P999, t.Max}
}

// Valid reports whether the times are positive, finite and in order.
func (t Times) Valid() bool {
	q := t.Quantiles()
	return t.Mean > 0 && t.Min > 0 && t.Mean+t.Max < math.MaxFloat64 && slices.IsSorted(q[:])
}

// NewTimes asks quantile for each of [Shares], as a histogram would answer.
func NewTimes(mean float64, quantile func(share float64) float64) Times {
	q := func(i int) float64 { return quantile(Shares[i]) }
	return Times{mean, q(0), q(1), q(2), q(3), q(4), q(5), q(6), q(7), q(8), q(9), q(10)}
}

// TimesOf sums up a list of times, which it sorts. It returns zero for none.
func TimesOf(seconds []float64) Times {
	if len(seconds) == 0 {
		return Times{}
	}
	slices.Sort(seconds)
	var sum float64
	for _, s := range seconds {
		sum += s
	}
	n := float64(len(seconds))
	return NewTimes(sum/n, func(share float64) float64 { return seconds[max(0, int(math.Ceil(share*n))-1)] })
}
