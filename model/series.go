package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/tuning"
	"github.com/perfkit/perfkit/internal/units"
)

// series is a cleaned curve in log-log space.
type series struct {
	setup  datasets.Setup
	points []clean.Point
	sites  []site // one a point
	known
	y          []float64 // log seconds
	freedom    int       // runs beyond the first of each size: what the noise is known from
	usualNoise float64   // the median of the sites'
	scale      float64   // how far a point typically lies from the line through its neighbours
	scattered  bool      // size does not explain time
}

// known is what is taken out of a series' log times, because it is taken to hold.
type known struct {
	settled  []Alignment
	borrowed *detail // from another target; nil for none
	ragged   *detail // the log of how ragged the other targets are, each against its own average
	rate     float64 // of exponential growth, in log time for each unit of size; 0 for none
}

// The least relative noise and roughness believed of any measurement, and the least step in log size.
const leastNoise, leastScale, leastGap = 2e-4, 2e-3, 1e-9

// fewestForShape is the fewest sizes that can show a step or an odd size.
const fewestForShape = 5

func newSeries(points []clean.Point, setup datasets.Setup, k known) *series {
	s := &series{setup: setup, points: points, known: k, sites: make([]site, len(points)), y: make([]float64, len(points))}
	for i, p := range points {
		s.y[i], s.freedom = math.Log(p.Seconds)-k.borrowed.at(p.Size), s.freedom+p.Runs-1
		for _, a := range k.settled {
			s.y[i] -= a.Strength * a.shape(p.Size)
		}
		expected := math.Exp(k.ragged.at(p.Size))
		s.sites[i] = site{size: p.Size, x: s.x(p.Size), measured: true, expected: expected, rough: square(expected)}
		if i > 0 { // neighbouring sizes near 2^53 have the same log
			s.sites[i].x = max(s.sites[i].x, s.sites[i-1].x+leastGap)
		}
	}
	s.hearNoise()
	s.measureScale()
	link(s.sites)
	return s
}

func (s *series) clone() *series {
	c := *s
	c.sites = slices.Clone(s.sites)
	return &c
}

func (s *series) without(a Alignment) *series {
	k := s.known
	k.settled = append(slices.Clone(k.settled), a)
	return newSeries(s.points, s.setup, k)
}

// hearNoise sets each site's noise. A few repeats say little, and less of sizes far from theirs: one unlucky pair of
// runs must not widen a whole curve. What they leave unknown is learnt from the scatter of the points.
func (s *series) hearNoise() {
	distances, last := make([]float64, len(s.sites)), math.Inf(-1)
	for i, p := range s.points {
		if p.Runs > 1 {
			last = s.sites[i].x
		}
		distances[i] = s.sites[i].x - last
	}
	last = math.Inf(1)
	for i, p := range slices.Backward(s.points) {
		at := &s.sites[i]
		if p.Runs > 1 {
			last = at.x
		}
		support := square(float64(s.freedom) * math.Exp(-min(distances[i], last-at.x)/tuning.NoiseReach))
		at.heard = support / (support + 2)
		at.noise = s.meanNoise(i, p.Runs)
	}
	s.usualNoise = list.Median(list.Map(s.sites, func(at site) float64 { return at.noise }))
}

// meanNoise returns the variance of a point's log time after so many runs. If there are slow runs, a few runs may all
// have been slow, and then pass for usual ones.
func (s *series) meanNoise(i, runs int) float64 {
	p := &s.points[i]
	variance := square(s.noise(i))/float64(runs) + square(p.Burst) + square(p.Doubt) + square(leastNoise)
	for _, mode := range p.Slow {
		if mode.Share > 0 {
			variance += math.Pow(mode.Share, float64(runs)) * square(math.Log(mode.Factor))
		}
	}
	return variance
}

// noise returns the part of a point's noise that is believed. With no repeats it is only what cleaning has added.
func (s *series) noise(i int) float64 {
	if s.freedom == 0 {
		return s.points[i].Noise
	}
	return s.points[i].Noise * math.Sqrt(s.sites[i].heard)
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

// measureScale sets the scale, with a usual one standing in while there are too few points to tell.
func (s *series) measureScale() {
	count := 8 / square(float64(len(s.y)))
	sum := count * tuning.UsualScale
	for i := 1; i+1 < len(s.y); i++ {
		t := (s.sites[i].x - s.sites[i-1].x) / (s.sites[i+1].x - s.sites[i-1].x)
		sum, count = sum+math.Abs(s.y[i]-lerp(s.y[i-1], s.y[i+1], t)), count+1
	}
	s.scale = max(leastScale, sum/count)
}

func rms(values []float64) float64 { return floats.Norm(values, 2) / math.Sqrt(float64(len(values))) }
