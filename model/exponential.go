package model

import (
	"cmp"
	"fmt"
	"math"

	"github.com/perfkit/perfkit/internal/tuning"
	"github.com/perfkit/perfkit/internal/units"
)

// An exponential time, a·e^(rate·n), is a power law on the axis rate·n. So the same trends
// fit it, overhead and all, once the series has a rate.

// exponentialRate returns the rate at which the log time rises with the size at the top of the series, or 0
// unless it rises steeply there, and at a steady rate over three successive factors of e or more.
func (s *series) exponentialRate() float64 {
	var top float64
	to := len(s.y) - 1
	for i := range tuning.Stretches {
		from := to
		for from >= 0 && s.y[to]-s.y[from] < 1 {
			from--
		}
		if from < 0 {
			return 0
		}
		rate := (s.y[to] - s.y[from]) / float64(s.points[to].Size-s.points[from].Size)
		top = cmp.Or(top, rate)
		// A cliff can make one stretch steep, and an overhead can flatten the lowest.
		lowest, unsteady := i == tuning.Stretches-1, max(rate/top, top/rate)
		if !lowest && (s.slope(from, to) < tuning.Steep || unsteady > tuning.Steady) || unsteady > 1.5*tuning.Steady {
			return 0
		}
		to = from
	}
	return top
}

// exponentialFormulas fits overhead + scale × e^(rate·n).
func exponentialFormulas(s *series, _ float64) []formula {
	last := s.points[len(s.points)-1].Size
	work := func(rate float64) func(float64) float64 { // 1 at the largest size, so that it cannot overflow
		return func(size float64) float64 { return math.Exp(rate * (size - float64(last))) }
	}
	var formulas []formula
	for parameters := 2; parameters <= 3; parameters++ {
		fit := func(rate float64) law {
			plain, withOverhead := s.fitLaws(work(rate))
			return []law{plain, withOverhead}[parameters-2]
		}
		rate := s.rate * minimize(func(x []float64) float64 { return fit(s.rate * x[0]).misfit }, []float64{1}, 0.02)[0]
		if l := fit(rate); rate > 0 && l.scale > 0 && l.overhead >= 0 {
			formulas = append(formulas, formula{
				family: Exponential, parameters: parameters,
				seconds: func(size int64) float64 { return l.overhead + l.scale*work(rate)(float64(size)) },
				text: func() string {
					return lawText(l.overhead, l.scale*work(rate)(0), fmt.Sprintf("2^(n / %s)", number(math.Ln2/rate)))
				},
			})
		}
	}
	return formulas
}

// doubling says how fast an exponential model grows past its largest size.
func doubling(table []Knot, largest int64) string {
	m, step := Model{Table: table}, max(1, largest/50)
	sizes := float64(step) / math.Log2(m.at(largest+step, 1).Seconds/m.at(largest, 1).Seconds)
	if math.Abs(sizes-1) < 0.03 {
		return "grows exponentially: it doubles with each step of 1 in the size"
	}
	return "grows exponentially: it doubles each time the size grows by " + units.Amount(rounded(sizes, 2))
}

// exponentialGap is the widest gap between knots, in log size, at which straight lines follow an exponential.
const exponentialGap = 0.03

// exponentialFactors returns knots beyond the largest size, as factors on it, as far as times can be stored.
func (s *series) exponentialFactors() (factors []float64) {
	last := len(s.y) - 1
	rise := s.rate * float64(s.points[last].Size)
	for f := 1.0; s.y[last]+rise*(f-1) < math.Log(longestSeconds); {
		f *= math.Exp(min(exponentialGap, 1/rise))
		factors = append(factors, f)
	}
	return factors
}
