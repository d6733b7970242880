package model

import (
	"math"
	"sort"

	"github.com/perfkit/perfkit/internal/tuning"
	"github.com/perfkit/perfkit/internal/units"
)

// Between two measured sizes, time may jump at a size that is not known. It is then near one side or the other,
// which a normal distribution of the same variance would overshoot on both.

// step is a jump as it is seen from one size.
type step struct {
	height float64 // in log time; 0 for none
	passed float64 // the chance that it lies below the size
}

func (s step) variance() float64 { return square(s.height) * s.passed * (1 - s.passed) }

// seenFrom takes the jump to be anywhere in the gap, evenly in the log of the size.
func (c *Cliff) seenFrom(size int64) step {
	if c == nil {
		return step{}
	}
	return step{math.Log(c.Factor), units.LogRatio(size, c.From) / units.LogRatio(c.To, c.From)}
}

// stepAround returns the step whose gap holds a size, or nil.
func (m *Model) stepAround(size int64) *Cliff {
	i := sort.Search(len(m.Steps), func(i int) bool { return m.Steps[i].To > size })
	if i < len(m.Steps) && m.Steps[i].From < size {
		return &m.Steps[i]
	}
	return nil
}

// withStep returns a knot whose doubt includes that of a step, as a table holds it, or with a sign of -1 the reverse.
func (k Knot) withStep(c *Cliff, sign float64) Knot {
	if c != nil {
		k.Doubt = math.Sqrt(max(0, square(k.Doubt)+sign*c.seenFrom(k.Size).variance()))
	}
	return k
}

// steps returns the gaps in which the fit jumps, and those of them that are plain enough to be called cliffs.
func (f *flexible) steps() (steps, cliffs []Cliff) {
	for i, e := range f.estimates() {
		at := &f.sites[i]
		if at.jump == 0 {
			continue
		}
		height, doubt := e.step.looResidual(), math.Sqrt(1/e.step.precision-at.jump)
		steps = append(steps, Cliff{at.size, f.sites[i+1].size, rounded(math.Exp(at.jump*e.step.weight), spreadDigits)})
		if math.Abs(height) > max(math.Log(tuning.CliffFactor), tuning.CliffDeviations*doubt) {
			cliffs = append(cliffs, Cliff{at.size, f.sites[i+1].size, rounded(math.Exp(height), spreadDigits)})
		}
	}
	return steps, cliffs
}
