package model

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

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

// quantile inverts the distribution of a run: log-normal, or a mixture of such where there are slow modes.
func (k Knot) quantile(q float64) float64 {
	const rarest = 1e-9
	q = min(max(q, rarest), 1-rarest)
	z := distuv.UnitNormal.Quantile(q)
	usual := distuv.Normal{Mu: -square(k.Noise) / 2, Sigma: max(math.Hypot(k.Doubt, k.Noise), 1e-12)}
	log := usual.Mu + z*usual.Sigma
	if k.Slow.Share() > 0 {
		low, high := log, log // the mixture's quantile lies between those of its parts
		slow := [len(k.Slow)]distuv.Normal{usual, usual}
		for i, mode := range k.Slow {
			if mode.Share > 0 {
				slow[i].Mu = math.Log(mode.Factor) - square(max(k.Noise, mode.Spread))/2
				slow[i].Sigma = max(usual.Sigma, k.slowSpread(mode))
				low, high = min(low, slow[i].Mu+z*slow[i].Sigma), max(high, slow[i].Mu+z*slow[i].Sigma)
			}
		}
		log = bisect(low, high, func(x float64) bool {
			below := (1 - k.Slow.Share()) * usual.CDF(x)
			for i, mode := range k.Slow {
				if mode.Share > 0 {
					below += mode.Share * slow[i].CDF(x)
				}
			}
			return below < q
		})
	}
	return bounded(k.Seconds / k.Slow.Lift() * math.Exp(log))
}

func (k Knot) slowSpread(mode clean.SlowMode) float64 {
	return math.Hypot(k.Doubt, max(k.Noise, mode.Spread))
}
