package model

import (
	"math"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// slateFormula fits section 4.2 of the SLATE paper: both families by least squares on
// absolute throughput, the one with the lower error, and a constant from where it meets the
// saturated throughput. The paper leaves the polynomials' degree open; here it is up to two.
func slateFormula(points []clean.Point, work datasets.Work, tolerance float64) (formula, Saturation) {
	const highestDegree = 2
	r := newRamp(points, work, tolerance)
	if len(r.sizes) == 1 {
		return formula{
			family: ConstantThroughput, parameters: 1,
			seconds: func(size int64) float64 { return work.At(float64(size)) / r.level },
			text:    func() string { return "throughput = " + units.Amount(r.level) + "/s" },
		}, Saturation{points[0].Size, rounded(r.level, timeDigits)}
	}
	best := r.exponential([]float64{0})
	consider := func(f rampFit) {
		if f.loss < best.loss {
			best = f
		}
	}
	logStart, _ := r.logStart()
	for degree := 1; degree <= highestDegree && degree < len(r.sizes); degree++ {
		start := r.exponentialStart(degree).polynomial
		consider(r.exponential(minimize(func(x []float64) float64 { return r.exponential(x).loss }, start, 0.05)))
		if degree+1 < len(r.sizes) {
			consider(r.bestLog(logStart, degree))
		}
	}
	f, size := r.formula(best)
	return f, Saturation{int64(math.Round(size)), rounded(r.level, timeDigits)}
}

// slateResiduals fits again without every fourth inner point in turn, and returns by how much the log of each is
// missed.
func slateResiduals(s *series, whole formula, tolerance float64) []float64 {
	const folds = 4
	looResiduals := s.evaluate(whole).residuals
	last := len(s.points) - 1
	for fold := 1; fold <= folds && fold < last; fold++ {
		var kept []clean.Point
		for i, p := range s.points {
			if i == 0 || i == last || i%folds != fold%folds {
				kept = append(kept, p)
			}
		}
		f, _ := slateFormula(kept, s.setup.Work, tolerance)
		for i := fold; i < last; i += folds {
			looResiduals[i] = math.Log(s.points[i].Seconds / f.seconds(s.points[i].Size))
		}
	}
	return looResiduals
}

// fitSlate completes a model by the paper's method. As in its evaluation, the
// upper bound at a size comes from the worst error in that size's quartile.
func (m *Model) fitSlate(s *series, tolerance float64) {
	f, saturation := slateFormula(s.points, s.setup.Work, tolerance)
	c := curve{looResiduals: slateResiduals(s, f, tolerance)}
	quartiles := s.quartiles(c.looResiduals)
	sites := s.tableSites()
	s.forEach(sites, func(i, from, to int) {
		k, worst := s.knot(sites[i].size, from, to), 0.0
		for _, q := range quartiles {
			if q.Min <= s.points[to].Size && s.points[from].Size <= q.Max {
				worst = max(worst, q.Worst)
			}
		}
		k.Doubt = math.Hypot(math.Log1p(worst)/tailDeviations, s.extrapolationDoubt(&sites[i]))
		c.table = append(c.table, k)
	})
	c.table = following(c.table, f.seconds)
	for _, p := range s.points {
		c.smooth = append(c.smooth, math.Log(f.seconds(p.Size)))
	}
	m.Family, m.Formula = f.family, f.text()
	m.adopt(s, c)
	if saturation.Size < s.points[len(s.points)-1].Size {
		m.Saturation = &saturation
	}
}
