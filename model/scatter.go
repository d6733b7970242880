package model

import (
	"math"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/tuning"
)

// Size may not explain time, as with mixed pictures measured by their bytes. Then what one input took says
// little about another of about its size, and the model must not pass through its points.

// isScattered reports whether what is particular to a size is large at most sizes, beyond their own noise.
func (f *flexible) isScattered() bool {
	n := len(f.y)
	if n < tuning.ScatterSizes || f.rate > 0 || f.sites[n-1].size-f.sites[0].size < int64(2*n)*max(1, f.setup.Step) {
		return false // where most sizes were measured, each speaks for itself
	}
	jitter := list.Median(list.Map(f.sites, func(at site) float64 {
		return f.posterior.kernel.jitter*at.rough + at.odd - at.noise
	}))
	return jitter > square(tuning.Scatter)
}

// asScatter fits the series again with the same scatter at every size. A few neighbours that agree by luck are not
// calm.
func (f *flexible) asScatter() *flexible {
	s := newSeries(f.points, f.setup, f.known)
	s.scattered = true
	var kernels []kernel
	for _, jitter := range []float64{1 / math.Sqrt2, 1, math.Sqrt2} {
		t := s.kernel(0, -2, -2)
		t.jitter = square(jitter * s.scale)
		kernels = append(kernels, t)
	}
	return f.reinfer(s, kernels)
}
