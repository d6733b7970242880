// Package traffic holds the requests that a fleet or a plan is chosen for: those of a trace, or
// made-up ones that arrive at random at a steady rate.
//
// A search tries many answers on the same requests, so they are held in memory, at 12 bytes each.
// Package latency sizes a fixed fleet for them, and package provision a plan that scales.
package traffic

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/list"
)

// MaxRequests bounds a trace.
const MaxRequests = 20_000_000

// Trace is a table with a row for each request, and a column arrival_time of numbers or ISO 8601 times.
type Trace = arrival.Trace

// Kind is what a request asks for.
type Kind struct {
	Type  int32          // the index of its function, or of its row in a matrix
	Point datasets.Point // the function's input; zero for a matrix
}

// Requests is some traffic.
type Requests struct {
	Arrivals []float64 // seconds from the start, rising
	Kind     []int32   // each request's index in Kinds
	Kinds    []Kind
	Rate     float64 // of made-up requests, which stand for traffic without an end; 0 for a trace
	Warnings []string
}

// Seconds is the time from the start to the last arrival.
func (r *Requests) Seconds() float64 { return r.Arrivals[len(r.Arrivals)-1] }

// Counts returns how many requests there are of each kind.
func (r *Requests) Counts() []int {
	counts := make([]int, len(r.Kinds))
	for _, kind := range r.Kind {
		counts[kind]++
	}
	return counts
}

// Summary describes traffic for people.
type Summary struct {
	Requests int     `json:"requests"`
	Seconds  float64 `json:"seconds"`
	Rate     float64 `json:"rate"`    // requests a second; 0 if all come at once
	Poisson  bool    `json:"poisson"` // they were made up
}

// Summary returns how many requests came in what time.
func (r *Requests) Summary() Summary {
	s := Summary{len(r.Arrivals), r.Seconds(), r.Rate, r.Rate > 0}
	if !s.Poisson && s.Seconds > 0 {
		s.Rate = float64(s.Requests-1) / s.Seconds
	}
	return s
}

// Mix is the kinds that requests ask for, and how often.
type Mix struct {
	Kinds   []Kind
	Weights []float64
}

// MixOfTasks is a mix of a matrix's task types.
func MixOfTasks(shares eet.Mix) Mix {
	mix := Mix{Weights: shares}
	for i := range shares {
		mix.Kinds = append(mix.Kinds, Kind{Type: int32(i)})
	}
	return mix
}

// Poisson makes up requests that arrive at random, so many a second, in the shares of a mix. There are enough for
// a percentile, and for a queue to show how it behaves over many times the given span, such as an objective.
func Poisson(mix Mix, rate, spanSeconds float64, seed uint64) (*Requests, error) {
	const fewest, most, spans = 200_000, 2_000_000, 200
	count := int(min(max(fewest, spans*rate*spanSeconds), most))
	if !(rate > 0) || math.IsInf(rate, 0) || float64(count)/rate > 100*arrival.MaxSeconds {
		return nil, input.Errorf("the rate must be finite and at least one request a month")
	}
	shares, err := eet.NewMix(mix.Weights)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(seed, 0))
	r := Shuffled(mix.Kinds, shares, count, random)
	r.Rate = rate
	floats.CumSum(r.Arrivals, list.Map(r.Arrivals, func(float64) float64 { return random.ExpFloat64() }))
	floats.Scale(float64(count)/rate/r.Seconds(), r.Arrivals) // the rate is exact, whatever the luck of the draw
	return r, nil
}

// Shuffled returns so many requests that all come at once, of some kinds in their shares, in random order.
func Shuffled(kinds []Kind, shares eet.Mix, count int, random *rand.Rand) *Requests {
	r := &Requests{Arrivals: make([]float64, count), Kind: make([]int32, 0, count)}
	for i, requests := range shares.Apportion(count) {
		for range requests {
			r.Kind = append(r.Kind, int32(len(r.Kinds)))
		}
		if requests > 0 {
			r.Kinds = append(r.Kinds, kinds[i])
		}
	}
	random.Shuffle(count, func(a, b int) { r.Kind[a], r.Kind[b] = r.Kind[b], r.Kind[a] })
	return r
}
