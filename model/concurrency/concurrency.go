// Package concurrency predicts latency and throughput with several calls in flight on one instance.
//
// The measurements are windows of steady load. Those of one size form a [Ladder], with a [Rung] for each
// concurrency. Latency along a ladder is flat while the instance has room and grows in proportion once it is full,
// as Little's law demands. A [Shape] joins those two lines, and what it misses at the rungs is interpolated.
// Between ladders, the time of a lone call carries the change with size, so a few ladders are enough.
//
// Package model fits and stores a [Model] beside each curve that has loads, and supplies that lone call.
package concurrency

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

// Model is how one function on one target behaves under load. It is safe for concurrent use.
// It comes from [Fit] or from JSON, and is not to be changed.
type Model struct {
	Max int `json:"max_concurrency"` // the highest that was asked for or measured
	// Blend says how times change between ladders: 0 as a constant plus a multiple of a lone call, 1 as a power of size.
	Blend   float64   `json:"blend"`
	Ladders []*Ladder `json:"ladders"` // by rising size
}

// Alone is the time of a call that has the instance to itself, and the range of 90% of such calls.
type Alone struct {
	Seconds float64 `json:"seconds"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
}

// spread is the standard deviation of the log time.
func (a Alone) spread() float64 { return math.Log(a.High/a.Low) / (2 * tailScore) }

// Ladder is one size at several concurrencies.
type Ladder struct {
	Size    int64  `json:"size"`
	Alone   Alone  `json:"alone"`
	Latency Shape  `json:"latency"`
	Cycle   Shape  `json:"cycle"` // of concurrency / throughput, which adds what the latency leaves out
	Rungs   []Rung `json:"rungs"` // by rising concurrency, from 1; only the last may have failed throughout

	steps []step // one for each rung that has a time
}

// Rung is all the windows at one size and concurrency.
type Rung struct {
	Concurrency int            `json:"concurrency"`
	Windows     int            `json:"windows"` // 0 where lone calls stand in for a concurrency of 1
	Calls       int            `json:"calls"`
	Failed      int            `json:"failed,omitempty"`
	Throughput  float64        `json:"throughput"` // calls a second that did not fail
	Latency     datasets.Times `json:"latency,omitzero"`
	FirstByte   float64        `json:"first_byte_seconds,omitempty"` // the mean
	Doubt       float64        `json:"doubt"`                        // standard deviation of the log of its means
	TailDoubt   float64        `json:"tail_doubt,omitempty"`         // the same, of its p95 over its mean
	Busy        float64        `json:"busy,omitempty"`               // the share of its cores that other programs took
}

func (r Rung) cycle() float64 { return float64(r.Concurrency) / r.Throughput }

func (r Rung) failures() clean.Failures { return clean.Failures{Calls: r.Calls, Failed: r.Failed} }

// Levels returns the concurrencies above 1 that, at some size, gave notably more throughput than all below them.
func (m *Model) Levels() (levels []int) {
	if m == nil {
		return nil
	}
	for _, l := range m.Ladders {
		best := l.Rungs[0].Throughput
		for _, r := range l.Rungs[1:] {
			if r.Throughput > best*(1+Worthwhile) {
				levels, best = append(levels, r.Concurrency), r.Throughput
			}
		}
	}
	slices.Sort(levels)
	return slices.Compact(levels)
}

// Busy returns the share of the function's cores that other programs took while it was measured.
func (m *Model) Busy() float64 {
	var sum, windows float64
	for _, l := range m.Ladders {
		for _, r := range l.Rungs {
			sum, windows = sum+r.Busy*float64(r.Windows), windows+float64(r.Windows)
		}
	}
	return sum / max(windows, 1)
}

// Sizes returns those of the ladders. Between two of them predictions are smooth.
func (m *Model) Sizes() []int64 {
	if m == nil {
		return nil
	}
	return list.Map(m.Ladders, func(l *Ladder) int64 { return l.Size })
}

// Worthwhile is the least gain in throughput for which more calls in flight are worth their waiting.
const Worthwhile = 0.05

// UnmarshalJSON checks the model, and makes it ready to predict.
func (m *Model) UnmarshalJSON(data []byte) error {
	type stored Model
	if err := json.Unmarshal(data, (*stored)(m)); err != nil {
		return err
	}
	if len(m.Ladders) == 0 || m.Max < 1 || m.Max > datasets.MaxConcurrency || !(m.Blend >= 0 && m.Blend <= 1) {
		return errors.New("a model of concurrency needs a ladder, a max_concurrency and a blend from 0 to 1")
	}
	var last int64
	for _, l := range m.Ladders {
		if l == nil || l.Size <= last {
			return errors.New("the sizes of the ladders do not rise")
		}
		if err := l.validate(); err != nil {
			return fmt.Errorf("the ladder at size %d: %w", l.Size, err)
		}
		l.prepare()
		last = l.Size
	}
	return nil
}

func (l *Ladder) validate() error {
	if !positive(l.Alone.Seconds, l.Alone.Low, l.Alone.High) || !l.Latency.valid() || !l.Cycle.valid() {
		return errors.New("its times, knees and sharpness must be positive")
	}
	if len(l.Rungs) == 0 || l.Rungs[0].Concurrency != 1 || l.Rungs[0].Throughput == 0 {
		return errors.New("it must start at a concurrency of 1")
	}
	for i, r := range l.Rungs {
		switch {
		case i > 0 && r.Concurrency <= l.Rungs[i-1].Concurrency || r.Concurrency > datasets.MaxConcurrency:
			return errors.New("its concurrencies do not rise")
		case r.Failed < 0 || r.Failed > r.Calls,
			!(min(r.Doubt, r.TailDoubt, r.Busy) >= 0 && r.Doubt+r.TailDoubt+r.Busy <= 200):
			return fmt.Errorf("the counts or the doubt at concurrency %d are not possible", r.Concurrency)
		case (r.Throughput != 0 || i < len(l.Rungs)-1) && !(positive(r.Throughput) && r.Latency.Valid()):
			return fmt.Errorf("concurrency %d needs a throughput, a mean latency and percentiles that rise", r.Concurrency)
		}
	}
	return nil
}

// positive also keeps values far from overflow.
func positive(values ...float64) bool {
	return slices.Min(values) >= 1e-30 && slices.Max(values) <= 1e30
}

func lerp(a, b, t float64) float64 { return a + t*(b-a) }

func logRatio[T int | int64 | float64](a, b T) float64 { return math.Log(float64(a) / float64(b)) }

// worse returns the counts with the higher failure rate.
func worse(a, b clean.Failures) clean.Failures {
	return slices.MaxFunc([]clean.Failures{a, b}, func(a, b clean.Failures) int { return cmp.Compare(a.Rate(), b.Rate()) })
}
