package model

import (
	"math"

	"github.com/perfkit/perfkit/internal/tuning"
)

// This file turns the process's variances into the doubt of a prediction.

// unheard returns the part of a site's jitter that may be noise which no repeats have shown. Noise is much the same
// at all sizes, so it is not far above the jitter of the calmest. a and b are the points on its two sides.
func (f *flexible) unheard(at, a, b *site, calmest float64) float64 {
	return (1 - (a.heard+b.heard)/2) * f.posterior.kernel.jitter * min(at.rough, tuning.NoiseOverCalm*calmest)
}

// atPoint returns what is particular to a measured size, in log time, and the variance that is left there.
func (f *flexible) atPoint(at *site, e estimate, runs int, unheard float64) (own, variance float64) {
	jitter := f.posterior.kernel.jitter * at.rough
	if f.scattered { // another input of this size would differ
		return 0, square(tuning.Widen) * (e.variance + jitter)
	}
	unheard /= float64(runs)
	if runs == 1 { // one run does not prove a size odd
		unheard += at.odd
	}
	noise := at.noise + unheard
	return (jitter + at.odd - unheard) * e.own.weight, noise*max(0, 1-noise*e.own.precision) + unheard
}

// offPoints returns the variance at a size between the points a and b, or beyond one, but for where a step lies.
func (f *flexible) offPoints(at, a, b *site, e estimate, unheard float64) float64 {
	variance := e.variance + f.posterior.kernel.jitter*at.rough + f.trendVariance(at, a, b)
	if a != b && len(f.sites) >= fewestForShape {
		ofStep := a.jump * (at.x - a.x) * (b.x - at.x) / square(b.x-a.x)
		variance = tuning.Unheard*unheard + tempered(variance-ofStep-unheard)
	}
	return square(tuning.Widen) * variance
}

// tempered allows for a variance being an estimate: a small one is more often too small, and a large one too large.
func tempered(variance float64) float64 {
	return tuning.UsualVariance * math.Pow(max(0, variance)/tuning.UsualVariance, tuning.Trust)
}

// extrapolationDoubt allows for a change of slope beyond the measured sizes, which no fit to them can see.
func (s *series) extrapolationDoubt(at *site) float64 {
	last := &s.sites[len(s.sites)-1]
	// An exponential's rate is less in doubt than a power, for each factor of e in time.
	return tuning.SlopeChange * max(0, -at.x, at.x-last.x, s.rate*float64(at.size-last.size)/2)
}
