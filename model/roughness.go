package model

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/tuning"
)

// Real curves are calm over some sizes and ragged over others, and now and then they jump. So the variances of
// the process differ from site to site, and are estimated from the fit itself (empirical Bayes).

// residuals returns what the trend and the effects leave of the log times.
func (f *flexible) residuals() []float64 {
	values := make([]float64, len(f.sites))
	for i := range f.sites {
		values[i] = f.y[i] - f.trend(&f.sites[i]) - f.aligned(f.sites[i].size)
	}
	return values
}

// adapted returns the fit with the roughness, the steps and the odd sizes that its residuals show.
func (f *flexible) adapted() *flexible {
	s := f.clone()
	values, filter := f.residuals(), newFilter(s.sites)
	filter.prepare(f.posterior.kernel)
	estimates := filter.smooth(values)
	if s.allowOutliers(estimates) {
		filter.prepare(f.posterior.kernel)
		estimates = filter.smooth(values)
	}
	s.followRoughness(estimates, f.posterior.kernel)
	return &flexible{s, f.hypotheses, f.posterior}
}

// allowOutliers gives the process heavy tails. A step between two sizes, or the offset of one size, gets a variance of
// its own if the other points put it far from 0. With an estimate h of variance v that is h² - z²v, the rule of
// sparse Bayesian learning (Tipping and Faul, 2003), where z² grows as the log of the number of sizes, so that
// noise makes about as few outliers among many sizes as among few. Of rival explanations only the likeliest is taken.
func (s *series) allowOutliers(estimates []estimate) (changed bool) {
	type outlier struct {
		allowed       *float64
		excess, score float64
	}
	n := len(s.sites)
	outliers := make([]outlier, 0, 2*n)
	judge := func(d disturbance, allowed *float64, bar float64) {
		height, bar := d.looResidual(), bar*math.Log(float64(n))*max(0, 1/d.precision-*allowed)
		if height < 0 {
			bar *= tuning.Fall
		}
		outliers = append(outliers, outlier{allowed, square(height) - bar, square(height) / bar})
	}
	for i := 0; n >= fewestForShape && i+1 < n; i++ {
		if i > 0 {
			judge(estimates[i].own, &s.sites[i].odd, tuning.Odd)
		}
		judge(estimates[i].step, &s.sites[i].jump, tuning.Step)
	}
	for i, o := range outliers {
		beaten := slices.ContainsFunc(outliers[max(0, i-2):min(len(outliers), i+3)],
			func(rival outlier) bool { return rival.score > o.score })
		if !(o.score > 1) || beaten && *o.allowed == 0 {
			o.excess = 0
		}
		changed, *o.allowed = changed || o.excess != *o.allowed, o.excess
	}
	return changed
}

// followRoughness scales the variances at each site by MacKay's rule ("Bayesian Interpolation", 1992): the squares
// that the fit gives the disturbances nearby, over their degrees of freedom. What the noise of the runs
// explains has few of those, and so counts little. Deviations are averaged, as variances would follow the largest.
func (s *series) followRoughness(estimates []estimate, k kernel) {
	n := len(s.sites)
	seen, freedom := make([]float64, n), make([]float64, n)
	allSeen, allFreedom := 1.0, 1.0 // the scale of the series counts as one point
	for i := range s.sites {
		at, squares := &s.sites[i], 0.0
		add := func(variance float64, d disturbance) {
			squares, freedom[i] = squares+variance*square(d.weight), freedom[i]+variance*d.precision
		}
		add(k.jitter*at.rough, estimates[i].own)
		for gap := max(0, i-1); gap <= i && gap+1 < n; gap++ { // each of its ends has half
			add((k.walk*s.sites[gap].width+k.bend*s.sites[gap].level)/2, estimates[gap].step)
		}
		seen[i] = math.Sqrt(max(0, at.rough*squares*freedom[i])) / meanAbsolute / at.expected
		allSeen, allFreedom = allSeen+seen[i], allFreedom+freedom[i]
	}
	decay := math.Exp(-4 / (tuning.Reach * math.Sqrt(float64(n))))
	seen, freedom = blur(seen, decay), blur(freedom, decay)
	for i := range s.sites {
		local := (seen[i] + tuning.Evenness*allSeen/allFreedom) / (freedom[i] + tuning.Evenness)
		s.sites[i].rough = square(s.sites[i].expected * local)
	}
	link(s.sites)
}

// meanAbsolute is the mean absolute value of a standard normal variable.
var meanAbsolute = math.Sqrt(2 / math.Pi)

// blur returns at each index the sum of all values, each weighted by decay to the power of its distance.
func blur(values []float64, decay float64) []float64 {
	sums := make([]float64, len(values))
	var before, after float64
	for i, value := range values {
		before = decay*before + value
		sums[i] = before
	}
	for i, value := range slices.Backward(values) {
		sums[i] += after
		after = decay * (after + value)
	}
	return sums
}
