package model

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model/surface"
)

// fitSurfaces makes the models of one function of several parameters.
func fitSurfaces(curves []datasets.Curve, models []*Model) error {
	observed := make([][]surface.Observation, len(curves))
	parallel.For(len(curves), func(i int) { models[i], observed[i] = cleanedSurface(curves[i]) })
	working := list.Where(models, func(m *Model) bool { return m.Surface.Points > 0 })
	if len(working) == 0 {
		return nil
	}
	observed = list.Where(observed, func(o []surface.Observation) bool { return len(o) > 0 })
	fitted, err := surface.Fit(len(curves[0].Setup.Params), observed...)
	if err != nil {
		return fmt.Errorf("fitting %s: %w", curves[0].Function, err)
	}
	parallel.For(len(working), func(i int) { working[i].adoptSurface(fitted[i]) })
	return nil
}

func cleanedSurface(curve datasets.Curve) (*Model, []surface.Observation) {
	c := clean.NewSurface(curve.Samples, curve.Setup.Params)
	m, s := newModel(curve, c.Result), &Surface{Border: c.Border, Points: len(c.Points)}
	m.Surface, m.Points, m.Failures, m.MinSize, m.MaxSize = s, nil, nil, 0, 0
	observed := make([]surface.Observation, len(c.Points))
	for i, p := range c.Points {
		at := c.At[i]
		observed[i] = surface.Observation{At: at, Value: p.Seconds, Variance: p.Variance()/float64(p.Runs) + square(p.Burst)}
		if i*MaxSites/len(c.Points) != (i+1)*MaxSites/len(c.Points) {
			s.Sites = append(s.Sites, Site{at, bounded(rounded(p.Seconds, timeDigits)), p.Runs})
		}
		s.Box = s.With(at)
	}
	slices.SortFunc(s.Sites, func(a, b Site) int { return a.compare(b.At) })
	s.Bands, s.cloud = bands(c.Result), newCloud(s.Sites, len(curve.Setup.Params))
	return m, observed
}

// bands keeps a point for each doubling of time, and both sides of each change of the failure rate.
func bands(c clean.Result) (bands []Band) {
	var doubt, seen, longest float64
	for i, p := range c.Points {
		doubt, seen, longest = doubt+p.Doubt, seen+1, max(longest, p.Seconds)
		failures := clean.FailuresAt(c.Failures, p.Size)
		atEnd := i == 0 || i+1 == len(c.Points) || p.Size == failures.Min || p.Size == failures.Max
		if atEnd || longest > 2*bands[len(bands)-1].Runs.Seconds {
			bands = append(bands, Band{Knot{p.Size, longest, doubt / seen, p.Noise, p.Slow}.rounded(), failures})
			doubt, seen = 0, 0
		}
	}
	return bands
}

func (m *Model) adoptSurface(fitted *surface.Model) {
	const forCalm, forError, forDominance = 24, 32, 256 // points
	s, names := m.Surface, m.Setup.Params.Names()
	s.Seconds, m.Family, m.Formula = fitted, TrendAndProcess, fitted.Formula.Text(names, units.Coefficient)
	var doubts []float64
	for i := 0; i < len(s.Sites) && m.Noise == 0; i += 1 + len(s.Sites)/forCalm {
		_, doubt := fitted.At(s.Sites[i].At)
		doubts = append(doubts, doubt)
	}
	if doubts != nil {
		slices.Sort(doubts)
		s.Calm = rounded(doubts[len(doubts)/4], spreadDigits)
	}
	points := s.Fill(forDominance)
	points = list.Where(points, func(p datasets.Point) bool { return !s.Border.Explains(p) })
	m.Growth = fitted.Formula.Dominance(names, s.Box, points)
	points = append(points[:min(len(points), forError)], s.Sites[0].At)
	for _, p := range points {
		m.Error += meanAbsolute * m.At(p).Doubt() / float64(len(points))
	}
	m.Error = rounded(m.Error, spreadDigits)
	m.Warnings = append(m.Warnings, m.warnings()...)
}

// CheckParams refuses measurements from which a function of several parameters cannot be learnt: one of them never
// varies, or there are too few points. [Fit] does not, so that a profile in progress has a model.
func CheckParams(curves []datasets.Curve) error {
	for _, function := range list.GroupBy(curves, func(c datasets.Curve) string { return c.Function }) {
		params, points := function[0].Setup.Params, map[datasets.Point]bool{}
		enough := len(params) + 2
		var first, varies datasets.Point
		for _, c := range function {
			for i := 0; i < len(c.Samples) && params != nil; i++ {
				p := c.Samples[i].Point()
				if len(points) == 0 {
					first = p
				}
				if len(points) < enough {
					points[p] = true
				}
				for axis := range p {
					varies[axis] |= p[axis] ^ first[axis]
				}
			}
		}
		if still := slices.Index(varies[:len(params)], 0); still >= 0 && len(points) > 1 {
			return input.Errorf("%s: the parameter %s is %s in every run: measure other values, or leave it out",
				function[0].Function, params[still].Name, units.Size(first[still]))
		}
		if params != nil && len(points) < enough {
			return input.Errorf("%s was measured at %d of its points, and %d parameters need at least %d: measure about %d",
				function[0].Function, len(points), len(params), enough, pointsPerParam*len(params))
		}
	}
	return nil
}

// pointsPerParam is the usual rule for how many points a process needs (Loeppky, Sacks and Welch, 2009).
const pointsPerParam = 10

// warnings says what a surface's points leave open.
func (s *Surface) warnings(params datasets.Params) (warnings []string) {
	if 2*s.Points < pointsPerParam*len(params) {
		warnings = append(warnings, fmt.Sprintf("with %d of its points measured, the shape between them is a guess and "+
			"the interval is wide: measure %d or more", s.Points, pointsPerParam*len(params)))
	}
	logs := make([][]float64, len(params))
	for axis := range params {
		logs[axis] = list.Map(s.Sites, func(site Site) float64 { return math.Log(float64(site.At[axis])) })
		for other := range axis {
			if s.Points > 2 && math.Abs(stat.Correlation(logs[axis], logs[other], nil)) > 0.99 {
				warnings = append(warnings, fmt.Sprintf("%s and %s change together in every run, so points at which they do "+
					"not are unmeasured: measure some at which only one of them changes", params[other].Name, params[axis].Name))
			}
		}
	}
	return warnings
}
