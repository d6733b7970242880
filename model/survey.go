package model

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
)

// Survey is the model of a curve that is still being measured. It says what one more run would be worth.
// It is not safe for concurrent use.
type Survey struct {
	*Model
	fit     *flexible
	misses  []float64 // as in a curve
	kernel  kernel
	*filter // over each point, and the quarters of the gap above it
	zeros   []float64
	doubt   float64 // what meanDoubt gives with no more runs
}

const quarters = 4

// NewSurvey fits a cleaned curve, which must have a point.
func NewSurvey(cleaned clean.Result, setup datasets.Setup) *Survey {
	own := cleaned
	own.Points = slices.Clone(cleaned.Points) // a model rounds its points
	s := &Survey{Model: newModel(datasets.Curve{Setup: setup}, own)}
	first := firstFit(newSeries(cleaned.Points, setup, known{}))
	s.fit = first.refine(first.hypotheses)
	s.choose(first.series, s.fit)
	s.kernel = s.fit.posterior.kernel
	var sites []site
	hidden := 0.0
	if !s.fit.scattered {
		// What looks particular to a size may be a wave that closer sizes would show, so it counts as a walk of the same
		// variance in the middle of each gap.
		hidden, s.kernel.jitter = 4*s.kernel.jitter, 0
	}
	for i, e := range s.fit.estimates() {
		s.misses, sites = append(s.misses, e.own.looResidual()), append(sites, s.fit.sites[i])
		if i+1 == len(s.fit.sites) {
			break
		}
		a, b := &s.fit.sites[i], &s.fit.sites[i+1]
		jump := (a.jump + hidden*a.between) / quarters
		sites[len(sites)-1].jump = jump
		for q := 1.0; q < quarters; q++ {
			sites = append(sites, site{x: lerp(a.x, b.x, q/quarters), rough: lerp(a.rough, b.rough, q/quarters), jump: jump})
		}
	}
	link(sites)
	s.filter, s.zeros = newFilter(sites), make([]float64, len(sites))
	s.doubt = s.meanDoubt(0)
	return s
}

// point returns the index of the last point that is not above a size, or of the first.
func (s *Survey) point(size int64) int {
	return max(0, sort.Search(len(s.Points), func(i int) bool { return s.Points[i].Size > size })-1)
}

// Surprise returns by how much the log time at a measured size is above what the other sizes suggest.
func (s *Survey) Surprise(size int64) float64 { return s.misses[s.point(size)] }

// Gain returns how much one more run would lower the model's Error. A new size counts as the middle of its gap.
// The variance that a Gaussian process has left does not depend on how the run turns out.
func (s *Survey) Gain(size int64) float64 {
	i := s.point(size)
	p, at := s.fit.points[i], &s.sites[quarters*i]
	if size > p.Size && i+1 < len(s.Points) {
		at = &s.sites[quarters*i+quarters/2]
	}
	before := *at
	if at.measured {
		at.noise = s.fit.meanNoise(i, p.Runs+1)
	} else {
		at.measured, at.noise = true, (s.fit.meanNoise(i, 1)+s.fit.meanNoise(i+1, 1))/2
	}
	after := s.meanDoubt(1)
	*at = before
	return s.Error * max(0, 1-after/s.doubt)
}

// meanDoubt is [Model.meanError] from the sites alone, up to a factor, with so many more runs to count slow ones by.
func (s *Survey) meanDoubt(more float64) (sum float64) {
	s.prepare(s.kernel)
	estimates, runs := s.smooth(s.zeros), s.runs()+more
	for i, p := range s.Points {
		slow := clean.Point{Slow: p.Slow}.Variance() / runs
		deviation := func(quarter int) float64 {
			at, e := &s.sites[quarters*i+quarter], estimates[quarters*i+quarter]
			if at.measured {
				return math.Sqrt(slow + at.noise*max(0, 1-at.noise*e.own.precision))
			}
			return math.Sqrt(slow + e.variance + s.kernel.jitter*at.rough)
		}
		if i+1 == len(s.Points) {
			return cmp.Or(sum, deviation(0), leastNoise)
		}
		unseen := max(0, 1-float64(max(1, s.Setup.Step))/float64(s.Points[i+1].Size-p.Size)) // the share of the gap's sizes
		width := s.fit.sites[i+1].x - s.fit.sites[i].x
		sum += width * lerp(deviation(0)+deviation(quarters), deviation(1)+deviation(quarters-1), unseen)
	}
	return sum
}
