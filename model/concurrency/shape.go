package concurrency

import (
	"math"

	"github.com/perfkit/perfkit/internal/list"
)

// Shape is a time against the concurrency c:
//
//	Seconds × (1 + (c^p − 1) / Knee^p)^(1/p) × (1 + Crowding × (c − 1)), where p is Sharpness.
//
// It starts at Seconds and nears Seconds × c / Knee. A sharpness of 1 is Amdahl's law, in which calls hinder each other
// from the start. A high one is a server with Knee slots, where none waits until all are taken. With crowding,
// throughput falls again past its peak, as in the universal scalability law.
type Shape struct {
	Seconds   float64 `json:"seconds"`
	Knee      float64 `json:"knee"`
	Sharpness float64 `json:"sharpness"`
	Crowding  float64 `json:"crowding,omitempty"`
}

const sharpest = 48 // the largest concurrency to this power is still finite

func (s Shape) valid() bool {
	return positive(s.Seconds) && s.Knee >= 0.01 && s.Knee <= 1e6 && s.Sharpness >= 1 && s.Sharpness <= sharpest &&
		s.Crowding >= 0 && s.Crowding <= 10
}

// slowdown returns the log of the time at c over Seconds.
func (s Shape) slowdown(c int) float64 {
	p := s.Sharpness
	return math.Log1p(math.Expm1(p*math.Log(float64(c)))*math.Pow(s.Knee, -p))/p + math.Log1p(s.Crowding*float64(c-1))
}

// fitShape finds the shape nearest to the rungs' times. A rung far from the others counts little. Where the rungs
// cannot tell shapes apart it takes the sharpest, with no crowding and the knee nearest to twice the last rung.
func fitShape(rungs []Rung, seconds func(Rung) float64) Shape {
	const tieBreak, forCrowding = 0.05, 0.7 // the latter is the loss of one rung that is two deviations off
	top := float64(rungs[len(rungs)-1].Concurrency)
	best, least := Shape{}, math.Inf(1)
	for _, atTop := range [...]float64{0, 0.1, 0.2, 0.4, 0.7, 1.2, 2.5} {
		penalty := forCrowding * math.Ceil(min(atTop, 1))
		for _, sharpness := range [...]float64{sharpest, 16, 8, 5, 3, 2, 1.4, 1} {
			if least <= penalty {
				return best
			}
			const lowestKnee = 0.25 // below 1, two calls in flight finish fewer than one does
			minimize(math.Log(lowestKnee), math.Log(2*top), func(logKnee float64) float64 {
				s := Shape{Knee: math.Exp(logKnee), Sharpness: sharpness, Crowding: atTop / top}
				loss := s.level(rungs, seconds) + penalty + tieBreak*(1/sharpness+logRatio(2*top, s.Knee)/10)
				if loss < least {
					best, least = s, loss
				}
				return loss
			})
		}
	}
	return best
}

// minimize calls f on a grid, and on finer ones around its least value. A robust loss has several dips.
func minimize(low, high float64, f func(float64) float64) {
	for _, steps := range [...]float64{24, 10, 10} {
		at, least := low, math.Inf(1)
		for i := 0.0; i <= steps; i++ {
			x := lerp(low, high, i/steps)
			if value := f(x); value < least {
				at, least = x, value
			}
		}
		low, high = at-(high-low)/steps, at+(high-low)/steps
	}
}

// level sets Seconds by reweighted least squares, and returns the loss that is left: that of Student's t.
func (s *Shape) level(rungs []Rung, seconds func(Rung) float64) (loss float64) {
	const misfit, freedom = 0.02, 4.0 // no instance follows a shape more closely
	logs := make([]float64, len(rungs))
	for i, r := range rungs {
		logs[i] = math.Log(seconds(r)) - s.slowdown(r.Concurrency)
	}
	level := list.Median(logs)
	scale := func(r *Rung) float64 { return freedom * (r.Doubt*r.Doubt + misfit*misfit) }
	for range 3 {
		var sum, weights float64
		for i, log := range logs {
			weight := 1 / (scale(&rungs[i]) + (log-level)*(log-level))
			sum, weights = sum+weight*log, weights+weight
		}
		level = sum / weights
	}
	for i, log := range logs {
		loss += math.Log1p((log - level) * (log - level) / scale(&rungs[i]))
	}
	s.Seconds = math.Exp(level)
	return loss
}
