package model

import (
	"math"
	"slices"
)

// Size may not explain time, as with mixed pictures measured by their bytes. Then what one input took says
// little about another of about its size, and the model must not pass through its points.

// isScattered reports whether many sizes lie far from the line through their neighbours, beyond their own
// noise, and on either side as if by lot. A bend or a wave keeps neighbours on one side, and a cliff moves only two.
func (f *flexible) isScattered() bool {
	const (
		fewest, fewestFar, farShare = 10, 5, 0.25
		far, overNoise              = 0.35, 4 // in log time, and in standard errors
	)
	n := len(f.y)
	if n < fewest || f.rate > 0 || f.sites[n-1].size-f.sites[0].size < int64(2*n)*max(1, f.setup.Step) {
		return false // where most sizes were measured, each speaks for itself
	}
	y := make([]float64, n)
	for i := range y {
		y[i] = f.y[i] - f.aligned(f.sites[i].size)
	}
	off := offLine(f.sites, y)[1 : n-1]
	var turns, farOff int
	for i := range off {
		if i+1 < len(off) && off[i]*off[i+1] < 0 {
			turns++
		}
		if math.Abs(off[i]) > max(far, overNoise*math.Sqrt(f.sites[i+1].noise)) {
			farOff++
		}
	}
	return 2*turns >= len(off)-1 && float64(farOff) >= max(fewestFar, farShare*float64(len(off)))
}

// asScatter fits the series again with the same scatter at every size. A few neighbours that agree by luck are not
// calm.
func (f *flexible) asScatter() *flexible {
	s := *f.series
	s.scattered, s.cliffs, s.sites = true, nil, slices.Clone(s.sites)
	for i := range s.sites {
		s.sites[i].rough, s.sites[i].jump = 1, 0
	}
	for i := range len(s.sites) - 1 {
		s.sites[i].link(&s.sites[i+1])
	}
	var kernels []kernel
	for _, jitter := range []float64{0.7, 1, 1.4} {
		t := s.kernel(0, 0, 0)
		t.jitter, t.walk = square(jitter*s.scale), t.walk/4
		kernels = append(kernels, t)
	}
	return f.reinfer(&s, kernels)
}
