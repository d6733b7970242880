package model

import (
	"math"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/internal/units"
)

// meanError returns the mean relative error to expect of the expected time, over the log of the sizes that work.
// At a size that is √(2/π) σ, where σ² is the doubt squared plus the variance of what slow runs add: the share
// of slow runs is pooled, so every size has the same error from it and no fit can average that away.
func (m *Model) meanError() float64 {
	runs := m.runs()
	deviation := func(k Knot) float64 {
		return meanAbsolute * math.Sqrt(square(k.Doubt)+clean.Point{Slow: k.Slow}.Variance()/runs)
	}
	var sum, width float64
	for i := 1; i < len(m.Table); i++ {
		a, b := m.Table[i-1], m.Table[i]
		if m.Evidence(a.Size) == Works && m.Evidence(b.Size) == Works {
			w := units.LogRatio(b.Size, a.Size)
			sum, width = sum+w*(deviation(a)+deviation(b))/2, width+w
		}
	}
	if width == 0 {
		return deviation(m.at(m.Points[0].Size, 1).Knot)
	}
	return sum / width
}

func (m *Model) runs() (runs float64) {
	for _, p := range m.Points {
		runs += float64(p.Runs)
	}
	for i := 0; m.Surface != nil && i < len(m.Surface.Sites); i++ {
		runs += float64(m.Surface.Sites[i].Runs)
	}
	return runs
}
