package model

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/optimize"

	"github.com/perfkit/perfkit/internal/tuning"
)

// formula is a family with its parameters fitted.
type formula struct {
	family     Family
	parameters int
	seconds    func(size int64) float64
	text       func() string
	limit      string // what the time comes to grow like, if the family says
}

// family fits formulas to a series. It may skip costly work on any whose root mean
// square log residual is plainly going to be above bar.
type family func(s *series, bar float64) []formula

var families = []family{constantFormulas, powerFormulas, paperFormulas}

// candidate is a formula with its log residuals.
type candidate struct {
	formula
	residuals []float64
	rms       float64
}

func (s *series) evaluate(f formula) candidate {
	c := candidate{formula: f, residuals: make([]float64, len(s.points))}
	for i, p := range s.points {
		c.residuals[i] = math.Log(p.Seconds / f.seconds(p.Size))
	}
	c.rms = rms(c.residuals)
	return c
}

// optimism is the factor from residuals to the errors of points left out, by generalised cross-validation:
// n / (n - p) for n points and p parameters (Craven and Wahba, 1979).
func (c candidate) optimism() float64 {
	return float64(len(c.residuals)) / float64(max(1, len(c.residuals)-c.parameters))
}

// shortFormula returns the best formula, if it predicts as well as the flexible curve and cannot be told from it.
func (s *series) shortFormula(flexible curve) (candidate, bool) {
	n, noise := float64(len(s.sites)), s.pointNoise()
	bar := max(tuning.ExactFormula, noise, min(rms(flexible.looResiduals), tuning.LoosestFormula))
	var best candidate
	bestScore := math.Inf(1)
	candidates := families
	if s.rate > 0 {
		candidates = []family{exponentialFormulas}
	}
	for _, fit := range candidates {
		for _, f := range fit(s, bar) {
			if f.parameters >= max(2, len(s.sites)) {
				continue
			}
			c := s.evaluate(f)
			score := n*math.Log(square(c.rms)+square(noise)/n+square(tuning.ExactFormula/10)) +
				tuning.ParameterPenalty*float64(f.parameters)
			if score < bestScore {
				best, bestScore = c, score
			}
		}
	}
	if best.seconds == nil || len(s.sites) <= 2 {
		return best, best.seconds != nil && best.rms <= max(tuning.ExactFormula, noise)
	}
	// A constant claims to have found nothing, and an exponential has had to prove itself already.
	predicts := best.family == Constant || best.family == Exponential || best.rms*best.optimism() <= bar
	return best, best.rms <= tuning.ExactFormula || predicts && best.distance(flexible, s) <= tuning.FormulaDistance
}

// distance returns the root mean square of how far the formula is from the flexible curve, in units of its doubt.
// Sizes a little past the largest count too, so that a formula does not stand for another growth.
func (c candidate) distance(flexible curve, s *series) float64 {
	const reach, leastDoubt = 4, 0.01
	var distances []float64
	points := s.points
	for _, k := range flexible.table {
		lone := false // there the flexible curve may follow the noise of one run
		if len(points) > 0 && points[0].Size == k.Size {
			lone, points = points[0].Runs == 1, points[1:]
		}
		if !lone && k.Size >= s.points[0].Size && k.Size/reach <= s.points[len(s.points)-1].Size {
			distances = append(distances, math.Log(c.seconds(k.Size)/k.Seconds)/max(k.Doubt, leastDoubt))
		}
	}
	return rms(distances)
}

// apply returns the flexible curve with the formula's times. Its doubt keeps the flexible
// one's shape, wider where sizes are sparse, and shrinks as far as the residuals warrant.
func (c candidate) apply(s *series, flexible curve) curve {
	freedom := float64(len(c.residuals) - c.parameters)
	trust := freedom * freedom * freedom / (freedom*freedom*freedom + 3)
	shrink := lerp(1, min(1, square(c.rms*c.optimism()/flexible.spread)), trust)
	misfit := max(0, square(c.rms*c.optimism())-square(s.pointNoise()))
	out := curve{limit: c.limit, smooth: make([]float64, len(s.points)), looResiduals: make([]float64, len(s.points))}
	for i, r := range c.residuals {
		out.smooth[i], out.looResiduals[i] = math.Log(s.points[i].Seconds)-r, r*c.optimism()
	}
	for i := range flexible.table {
		if k := &flexible.table[i]; k.Size >= s.points[0].Size && k.Size <= s.points[len(s.points)-1].Size {
			k.Doubt = math.Sqrt(max(shrink*square(k.Doubt), misfit))
		}
	}
	out.table = following(flexible.table, c.seconds)
	return out
}

// minimize returns the lowest point that Nelder and Mead's method finds near start.
func minimize(f func(x []float64) float64, start []float64, step float64) []float64 {
	problem := optimize.Problem{Func: func(x []float64) float64 {
		if value := f(x); value < math.MaxFloat64 {
			return value
		}
		return math.MaxFloat64 // also for NaN
	}}
	settings := &optimize.Settings{
		FuncEvaluations: 150 * len(start),
		Converger:       &optimize.FunctionConverge{Relative: 1e-5, Absolute: 1e-16, Iterations: 8 * len(start)},
	}
	// Running out of evaluations still leaves the best point so far.
	result, _ := optimize.Minimize(problem, start, settings, &optimize.NelderMead{SimplexSize: step})
	if result == nil {
		return start
	}
	return result.X
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', 4, 64) }
