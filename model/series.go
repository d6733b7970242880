package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
)

// series is a cleaned curve in log-log space.
type series struct {
	setup   datasets.Setup
	points  []clean.Point
	sites   []site      // one a point
	settled []Alignment // known to hold, and taken out of y
	y       []float64   // log seconds
	freedom int         // runs beyond the first of each size: what the noise is known from
	scale   float64     // how far a point typically lies from the line through its neighbours
	cliffs  []Cliff
}

// The least relative noise and roughness believed of any measurement.
const leastNoise, leastScale = 2e-4, 2e-3

func newSeries(points []clean.Point, setup datasets.Setup, settled []Alignment) *series {
	s := &series{setup: setup, points: points, settled: settled, sites: make([]site, len(points)), y: make([]float64, len(points))}
	for i, p := range points {
		s.y[i], s.freedom = math.Log(p.Seconds), s.freedom+p.Runs-1
		for _, a := range settled {
			s.y[i] -= a.Strength * a.shape(p.Size)
		}
		s.sites[i] = site{size: p.Size, x: s.x(p.Size), measured: true, noise: square(p.Noise)/float64(p.Runs) + square(leastNoise)}
	}
	s.cliffs = s.findCliffs()
	s.measureRoughness(s.y)
	return s
}

func (s *series) without(a Alignment) *series {
	return newSeries(s.points, s.setup, append(slices.Clone(s.settled), a))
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
func (s *series) x(size int64) float64 { return logRatio(size, s.points[0].Size) }

func (s *series) slope(a, b int) float64 { return (s.y[b] - s.y[a]) / (s.sites[b].x - s.sites[a].x) }

// offLine returns how far each inner value lies from the line through its neighbours.
func (s *series) offLine(values []float64) []float64 {
	var off []float64
	for i := 1; i+1 < len(values); i++ {
		t := (s.sites[i].x - s.sites[i-1].x) / (s.sites[i+1].x - s.sites[i-1].x)
		off = append(off, math.Abs(values[i]-lerp(values[i-1], values[i+1], t)))
	}
	return off
}

var (
	roughReach = tune("roughReach", 1.5)
	roughPrior = tune("roughPrior", 0.3)
	roughPower = tune("roughPower", 1.1)
)

// measureRoughness sets the scale, and each site's roughness relative to it. Real curves are
// calm over some sizes and ragged over others, and the interval should follow.
func (s *series) measureRoughness(values []float64) {
	const unknownScale = 0.1
	off := s.offLine(values)
	for i := range off {
		if s.sites[i].jump+s.sites[i+1].jump > 0 {
			off[i] = math.NaN()
		}
	}
	sum, count := *scalePrior*unknownScale/float64(len(values)*len(values)), *scalePrior/float64(len(values)*len(values))
	for _, d := range off {
		if !math.IsNaN(d) {
			sum, count = sum+d, count+1
		}
	}
	s.scale = max(leastScale, sum/count)
	reach := *roughReach * math.Sqrt(max(1, float64(len(values))/16))
	decay := math.Exp(-1 / reach)
	local := make([]struct{ sum, weight float64 }, len(values))
	for _, forward := range []bool{true, false} {
		var sum, weight float64
		for k := range values {
			i := k
			if !forward {
				i = len(values) - 1 - k
			}
			own, ownWeight := 0.0, 0.0
			if i >= 1 && i <= len(off) && !math.IsNaN(off[i-1]) {
				own, ownWeight = off[i-1]/s.scale, 1
			}
			sum, weight = decay*sum+own, decay*weight+ownWeight
			local[i].sum += sum - own/2
			local[i].weight += weight - ownWeight/2
		}
	}
	for i, l := range local {
		s.sites[i].rough = math.Pow((l.sum+*roughPrior)/(l.weight+*roughPrior), *roughPower)
	}
	for i := range len(s.sites) - 1 {
		s.sites[i].link(&s.sites[i+1])
	}
}

var scalePrior = tune("scalePrior", 8)

func rms(values []float64) float64 { return floats.Norm(values, 2) / math.Sqrt(float64(len(values))) }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
