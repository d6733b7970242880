package model

import (
	"math"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/internal/units"
)

// Knot is a row of a model's table. Between two knots the log of Seconds and
// the other columns are straight lines in the log of the size.
type Knot struct {
	Size    int64
	Seconds float64 // expected
	Doubt   float64 // standard deviation of the log of Seconds: what more sizes and runs could remove
	Noise   float64 // standard deviation of the log of one usual run
	Slow    clean.SlowModes
}

func between(a, b Knot, size int64) Knot {
	t := units.LogRatio(size, a.Size) / units.LogRatio(b.Size, a.Size)
	inside := min(max(t, 0), 1)
	return Knot{
		Size:    size,
		Seconds: a.Seconds * math.Exp(t*math.Log(b.Seconds/a.Seconds)),
		Doubt:   max(lerp(a.Doubt, b.Doubt, t), lerp(a.Doubt, b.Doubt, inside)),
		Noise:   lerp(a.Noise, b.Noise, inside),
		Slow:    slowBetween(a.Slow, b.Slow, inside),
	}
}

// slowBetween interpolates the log of a mode's delay, so that a pause stays the same number of seconds.
// A mode that only one side has keeps its factor and fades by its share.
func slowBetween(from, to clean.SlowModes, t float64) (modes clean.SlowModes) {
	for i, a := range from {
		b := to[i]
		share := lerp(a.Share, b.Share, t)
		switch {
		case share <= 0:
			continue
		case a.Share == 0 || a.Factor == 1:
			a = b
		case b.Share == 0:
			b = a
		}
		factor := a.Factor
		if a.Factor != b.Factor {
			factor = 1 + (a.Factor-1)*math.Pow((b.Factor-1)/(a.Factor-1), t)
		}
		modes[i] = clean.SlowMode{Share: share, Factor: factor, Spread: lerp(a.Spread, b.Spread, t)}
	}
	return modes
}
