package sampling

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
)

// summary is what a target's samples say, input by input. Every list ascends by size.
type summary[K comparable] struct {
	points  []*site[K] // every input tried
	working []*site[K]
	timed   []*site[K] // those that have a time to model
	warmupFit
	warm    []datasets.Sample // all of them, with the warm-up marked and the size of their site
	cleaned clean.Result
}

// site is one input.
type site[K comparable] struct {
	at K
	// size is the input itself on a curve. On a surface it is a place in the order of time, so that
	// cleaning pools the noise and the slow runs of points that take about as long.
	size int64
	calls
	works    bool
	runs     int     // warm runs that gave a time
	kept     int     // of them, those that cleaning kept
	seconds  float64 // expected; the fastest call when none was kept
	variance float64 // of one run, relative to its expected time
	slowest  float64 // of the warm runs
	quickest float64
}

func (c *track[K]) summarise() summary[K] {
	samples, warmupFit := c.marked()
	s := summary[K]{warmupFit: warmupFit, warm: samples}
	points := make(map[K]*site[K], len(c.calls))
	for at, of := range c.calls {
		points[at] = &site[K]{at: at, calls: *of, seconds: of.fastest, quickest: math.Inf(1), works: of.tries > of.failures}
		s.points = append(s.points, points[at])
	}
	c.kind.line(s.points)
	for _, p := range s.points {
		if p.works {
			s.working = append(s.working, p)
		}
	}
	for i := range samples {
		sample := &samples[i]
		p := points[c.kind.inputOf(sample)]
		sample.Size = p.size
		if sample.Status == datasets.OK && sample.Seconds > 0 {
			p.runs, p.slowest, p.quickest = p.runs+1, max(p.slowest, sample.Seconds), min(p.quickest, sample.Seconds)
		}
	}
	const quietest = 0.002 // a few equal readings are a coarse clock, not certainty
	s.cleaned = clean.Curve(samples)
	for _, cleaned := range s.cleaned.Points {
		at, _ := find(s.working, cleaned.Size) // past clean.MaxSizes, a point stands for several near sizes
		p := s.working[min(at, len(s.working)-1)]
		if len(s.timed) > 0 && s.timed[len(s.timed)-1] == p {
			continue
		}
		p.kept, p.seconds, p.variance = cleaned.Runs, cleaned.Seconds, max(cleaned.Variance(), square(quietest))
		s.timed = append(s.timed, p)
	}
	return s
}

// repeatWall is the wall time of one more run of the size.
func (p *site[K]) repeatWall() float64 {
	if p.tries > 1 {
		return p.laterSpent / float64(p.tries-1)
	}
	return cmp.Or(p.callSeconds, p.firstSpent)
}

// firstWall is what a new size near this one would take, with its preparation.
func (p *site[K]) firstWall() float64 {
	if p.failures > 0 {
		return p.callSeconds
	}
	return p.firstSpent
}

func (p *site[K]) callWall() float64 { return p.callSeconds }

func (p *site[K]) time() float64 { return p.seconds }

func find[K comparable](points []*site[K], size int64) (at int, found bool) {
	return slices.BinarySearchFunc(points, size, func(p *site[K], size int64) int { return cmp.Compare(p.size, size) })
}

// upTo returns the working sizes that cost no more than the given seconds a run.
func (c *track[K]) upTo(cost float64) []*site[K] {
	return slices.DeleteFunc(slices.Clone(c.working), func(p *site[K]) bool { return c.kind.costAt(p.at) > cost })
}

// costSoFar returns about what all the runs of the points have cost.
func (c *track[K]) costSoFar(points []*site[K]) (seconds float64) {
	for _, p := range points {
		seconds += float64(p.tries) * c.kind.costAt(p.at)
	}
	return seconds
}

func (c *track[K]) affords(at K) bool { return !c.kind.excludes(at) && !c.overruns(at) }

func (c *track[K]) overruns(at K) bool {
	const margin = 1.1
	return c.spent+margin*c.kind.wallAt(at) > c.BudgetSeconds
}

func square(x float64) float64 { return x * x }

// inputsOf returns the inputs of the sites that have the sizes which cleaning named.
func (s *summary[K]) inputsOf(sizes []int64) (inputs []K) {
	for _, size := range sizes {
		if at, found := find(s.points, size); found {
			inputs = append(inputs, s.points[at].at)
		}
	}
	return inputs
}
