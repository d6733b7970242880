package model

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// law is overhead + scale × work.
type law struct {
	overhead, scale float64
	work            datasets.Work
	misfit          float64 // root mean square relative residual
}

var commonWork = []datasets.Work{{}, {Log: true}, {Power: 2}, {Power: 3}}

// powerFormulas fits power laws with and without an overhead: in the declared work,
// in the common complexities, and with a free exponent.
func powerFormulas(s *series, bar float64) []formula {
	const promising = 2
	if len(s.points) == 1 {
		plain, _ := s.fitPowerLaws(s.setup.Work)
		return []formula{plain.formula(1)}
	}
	var formulas []formula
	offer := func(l law, parameters int) {
		if l.scale > 0 && l.overhead >= 0 && l.misfit < promising*bar {
			formulas = append(formulas, l.formula(parameters))
		}
	}
	works := commonWork
	if !slices.Contains(works, s.setup.Work) {
		works = append([]datasets.Work{s.setup.Work}, works...)
	}
	for _, work := range works {
		plain, withOverhead := s.fitPowerLaws(work)
		offer(plain, 1)
		offer(withOverhead, 2)
	}
	if power := s.regressedPower(); power > 0 {
		plain, _ := s.fitPowerLaws(datasets.Work{Power: power})
		offer(plain, 2)
	}
	if free, ok := s.freeLaw(promising * bar); ok {
		offer(free, 3)
	}
	return formulas
}

func (s *series) fitPowerLaws(work datasets.Work) (plain, withOverhead law) {
	plain, withOverhead = s.fitLaws(work.At)
	plain.work, withOverhead.work = work, work
	return plain, withOverhead
}

// fitLaws fits work by least squares on relative residuals, without an overhead and with one.
// A point counts less if it is noisier than most, but hardly more for being quieter: no law is exact.
func (s *series) fitLaws(work func(size float64) float64) (plain, withOverhead law) {
	var n, u, v, uu, uv, vv float64 // weighted sums over the columns 1/seconds and work/seconds, whose fit should be 1
	for i, p := range s.points {
		a, b, w := 1/p.Seconds, work(float64(p.Size))/p.Seconds, 1/(s.sites[i].noise+s.usualNoise)
		n, u, v, uu, uv, vv = n+w, u+w*a, v+w*b, uu+w*a*a, uv+w*a*b, vv+w*b*b
	}
	with := func(overhead, scale float64) law {
		misfit := math.Sqrt(max(0, 1-(overhead*u+scale*v)/n))
		unbiased := n / (overhead*u + scale*v) // relative least squares runs low by the variance
		return law{overhead: overhead * unbiased, scale: scale * unbiased, misfit: misfit}
	}
	determinant := uu*vv - uv*uv
	return with(0, v/vv), with((u*vv-v*uv)/determinant, (v*uu-u*uv)/determinant)
}

// The exponents that a law may have. They are rounded, so that the formula shown is the one used.
const lowestPower, highestPower = 0.05, 10

func roundPower(power float64) float64 {
	if !(power >= lowestPower && power <= highestPower) {
		return 0
	}
	return rounded(power, 3)
}

func (s *series) regressedPower() float64 {
	x, y := make([]float64, len(s.sites)), make([]float64, len(s.sites))
	for i, p := range s.points {
		x[i], y[i] = s.sites[i].x, math.Log(p.Seconds)
	}
	_, slope := stat.LinearRegression(x, y, nil, false)
	return roundPower(slope)
}

// freeLaw searches for the exponent, if the slope over the largest sizes gives a law that is within bar.
func (s *series) freeLaw(bar float64) (law, bool) {
	n := len(s.sites)
	fit := func(power float64) law {
		_, l := s.fitPowerLaws(datasets.Work{Power: power})
		return l
	}
	start := roundPower(s.slope(min(n-2, n*3/4), n-1))
	isCommon := math.Abs(start-math.Round(start)) < 0.03 || math.Abs(start-cmp.Or(s.setup.Work.Power, 1)) < 0.03
	if start == 0 || isCommon || !(fit(start).misfit < max(bar, 0.5*s.scale)) {
		return law{}, false
	}
	power := roundPower(minimize(func(x []float64) float64 { return fit(x[0]).misfit }, []float64{start}, 0.1)[0])
	return fit(power), power > 0
}

func (l law) formula(parameters int) formula {
	f := formula{family: PowerLaw, parameters: parameters, limit: l.work.String()}
	if l.overhead > 0 {
		f.family = OverheadPowerLaw
	}
	f.seconds = func(size int64) float64 { return l.overhead + l.scale*l.work.At(float64(size)) }
	f.text = func() string { return lawText(l.overhead, l.scale, strings.Replace(l.work.String(), "log", "log2", 1)) }
	return f
}

func lawText(overhead, scale float64, work string) string {
	term := units.Seconds(scale)
	if scale < 1e-12 {
		term = number(scale) + " s"
	}
	if overhead > 0 {
		term = units.Seconds(overhead) + " + " + term
	}
	return "time = " + term + " × " + work
}
