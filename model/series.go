package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// series is a cleaned curve in log-log space.
type series struct {
	setup  datasets.Setup
	points []clean.Point
	sites  []site // one a point
	known
	y         []float64 // log seconds
	freedom   int       // runs beyond the first of each size: what the noise is known from
	scale     float64   // how far a point typically lies from the line through its neighbours
	cliffs    []Cliff
	scattered bool // size does not explain time
}

// known is what is taken out of a series' log times, because it is taken to hold.
type known struct {
	settled  []Alignment
	borrowed *detail // from another target; nil for none
	rate     float64 // of exponential growth, in log time for each unit of size; 0 for none
}

// The least relative noise and roughness believed of any measurement, and the least step in log size.
const leastNoise, leastScale, leastGap = 2e-4, 2e-3, 1e-9

func newSeries(points []clean.Point, setup datasets.Setup, k known) *series {
	s := &series{setup: setup, points: points, known: k, sites: make([]site, len(points)), y: make([]float64, len(points))}
	for i, p := range points {
		s.y[i], s.freedom = math.Log(p.Seconds)-k.borrowed.at(p.Size), s.freedom+p.Runs-1
		for _, a := range k.settled {
			s.y[i] -= a.Strength * a.shape(p.Size)
		}
		s.sites[i] = site{size: p.Size, x: s.x(p.Size), measured: true,
			noise: square(p.Noise)/float64(p.Runs) + square(p.Doubt) + square(leastNoise)}
		if i > 0 { // neighbouring sizes near 2^53 have the same log
			s.sites[i].x = max(s.sites[i].x, s.sites[i-1].x+leastGap)
		}
	}
	s.cliffs = s.findCliffs()
	s.measureRoughness()
	return s
}

func (s *series) without(a Alignment) *series {
	return newSeries(s.points, s.setup, known{append(slices.Clone(s.settled), a), s.borrowed, s.rate})
}

// pointNoise returns the typical standard error of a point's log.
func (s *series) pointNoise() float64 {
	var sum float64
	for i := range s.sites {
		sum += s.sites[i].noise
	}
	return math.Sqrt(sum / float64(len(s.sites)))
}

// x returns the log of a size, counted from the first point's.
func (s *series) x(size int64) float64 { return units.LogRatio(size, s.points[0].Size) }

func (s *series) slope(a, b int) float64 { return (s.y[b] - s.y[a]) / (s.sites[b].x - s.sites[a].x) }

// offLine returns how far each value lies above the line through its neighbours; 0 for the first and the last.
func offLine(sites []site, y []float64) []float64 {
	off := make([]float64, len(y))
	for i := 1; i+1 < len(y); i++ {
		t := (sites[i].x - sites[i-1].x) / (sites[i+1].x - sites[i-1].x)
		off[i] = y[i] - lerp(y[i-1], y[i+1], t)
	}
	return off
}

// offLine returns how far each point lies from the line through its neighbours.
func (s *series) offLine() []float64 {
	off := offLine(s.sites, s.y)
	for i := range off {
		off[i] = math.Abs(off[i])
	}
	return off
}

// measureRoughness sets the scale, and each site's roughness relative to it. Real curves are
// calm over some sizes and ragged over others, and the interval should follow.
func (s *series) measureRoughness() {
	const (
		usualScale = 0.1 // stands in while there are too few points to tell
		evenness   = 0.3 // the weight, in points, of the prior that roughness is the same everywhere
		trust      = 1.3 // the power of the local scale that variances follow; 2 would believe it fully
	)
	n := float64(len(s.sites))
	off, counts := s.offLine(), make([]float64, len(s.sites))
	for i := 1; i+1 < len(off); i++ {
		counts[i] = 1
		if s.sites[i-1].jump+s.sites[i].jump > 0 {
			off[i], counts[i] = 0, 0
		}
	}
	pseudocount := 8 / (n * n)
	s.scale = max(leastScale, (floats.Sum(off)+pseudocount*usualScale)/(floats.Sum(counts)+pseudocount))
	decay := math.Exp(-1 / math.Sqrt(max(1, n/16)))
	off, counts = blur(off, decay), blur(counts, decay)
	for i := range s.sites {
		s.sites[i].rough = math.Pow((off[i]/s.scale+evenness)/(counts[i]+evenness), trust)
	}
	for i := range len(s.sites) - 1 {
		s.sites[i].link(&s.sites[i+1])
	}
}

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

func rms(values []float64) float64 { return floats.Norm(values, 2) / math.Sqrt(float64(len(values))) }
