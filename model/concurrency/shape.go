package concurrency

import "math"

// Shape is a time against the concurrency c:
//
//	Seconds × (1 + (c^p − 1) / Knee^p)^(1/p), where p is Sharpness.
//
// It starts at Seconds and nears Seconds × c / Knee. A sharpness of 1 is Amdahl's law, in which calls hinder each other
// from the start. A high one is a server with Knee slots, where none waits until all are taken.
type Shape struct {
	Seconds   float64 `json:"seconds"`
	Knee      float64 `json:"knee"`
	Sharpness float64 `json:"sharpness"`
}

const sharpest = 48 // the largest concurrency to this power is still finite

func (s Shape) valid() bool {
	return positive(s.Seconds) && s.Knee >= 0.01 && s.Knee <= 1e6 && s.Sharpness >= 1 && s.Sharpness <= sharpest
}

// slowdown returns the log of the time at c over Seconds.
func (s Shape) slowdown(c int) float64 {
	p := s.Sharpness
	return math.Log1p(math.Expm1(p*math.Log(float64(c)))*math.Pow(s.Knee, -p)) / p
}

// fitShape finds the shape nearest to the rungs' times. A rung far from the others counts little.
// Where the rungs cannot tell shapes apart it takes the sharpest, and the knee nearest to twice the last rung.
func fitShape(rungs []Rung, seconds func(Rung) float64) Shape {
	const (
		lowestKnee = 0.25 // below 1, two calls in flight finish fewer than one does
		steps      = 48
		tieBreak   = 0.05
	)
	highestKnee := 2 * float64(rungs[len(rungs)-1].Concurrency)
	best, least := Shape{}, math.Inf(1)
	for _, sharpness := range [...]float64{sharpest, 16, 8, 5, 3, 2, 1.4, 1} {
		low, high := math.Log(lowestKnee), math.Log(highestKnee)
		for range 2 { // a coarse grid, then a fine one around its best knee
			var at float64
			leastHere := math.Inf(1)
			for i := range steps + 1 {
				knee := lerp(low, high, float64(i)/steps)
				s := Shape{Knee: math.Exp(knee), Sharpness: sharpness}
				loss := s.level(rungs, seconds) + tieBreak*(1/sharpness-knee/10)
				if loss < leastHere {
					at, leastHere = knee, loss
				}
				if loss < least {
					best, least = s, loss
				}
			}
			low, high = at-(high-low)/steps, at+(high-low)/steps
		}
	}
	return best
}

// level sets Seconds by reweighted least squares, and returns the loss that is left: that of Student's t.
func (s *Shape) level(rungs []Rung, seconds func(Rung) float64) (loss float64) {
	const misfit, freedom = 0.02, 4.0 // no instance follows a shape more closely
	logs := make([]float64, len(rungs))
	for i, r := range rungs {
		logs[i] = math.Log(seconds(r)) - s.slowdown(r.Concurrency)
	}
	level := logs[0]
	for range 4 {
		var sum, weights float64
		loss = 0
		for i, r := range rungs {
			variance, off := r.Doubt*r.Doubt+misfit*misfit, logs[i]-level
			weight := 1 / (freedom*variance + off*off)
			sum, weights, loss = sum+weight*logs[i], weights+weight, loss+math.Log1p(off*off/(freedom*variance))
		}
		level = sum / weights
	}
	s.Seconds = math.Exp(level)
	return loss
}
