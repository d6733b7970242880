package sampling

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// summary is what a target's samples say, size by size. Every list ascends.
type summary struct {
	points  []*point // every size tried
	working []*point
	timed   []*point // those that have a time to model
	warmupFit
	warm    []datasets.Sample // all of them, with the warm-up marked
	cleaned clean.Result
}

// point is one size.
type point struct {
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

func (c *curve) summarise() summary {
	samples, warmupFit := c.marked()
	s := summary{warmupFit: warmupFit, warm: samples}
	points := make(map[int64]*point, len(c.calls))
	for _, size := range slices.Sorted(maps.Keys(c.calls)) {
		of := c.calls[size]
		p := &point{size: size, calls: *of, seconds: of.fastest, quickest: math.Inf(1), works: of.tries > of.failures}
		s.points, points[size] = append(s.points, p), p
		if p.works {
			s.working = append(s.working, p)
		}
	}
	for _, sample := range samples {
		if sample.Status == datasets.OK && sample.Seconds > 0 {
			p := points[sample.Size]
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
func (p *point) repeatWall() float64 {
	if p.tries > 1 {
		return p.laterSpent / float64(p.tries-1)
	}
	return cmp.Or(p.callSeconds, p.firstSpent)
}

// firstWall is what a new size near this one would take, with its preparation.
func (p *point) firstWall() float64 {
	if p.failures > 0 {
		return p.callSeconds
	}
	return p.firstSpent
}

func (p *point) callWall() float64 { return p.callSeconds }

func (p *point) time() float64 { return p.seconds }

func find(points []*point, size int64) (at int, found bool) {
	return slices.BinarySearchFunc(points, size, func(p *point, size int64) int { return cmp.Compare(p.size, size) })
}

// predict carries a time of the working sizes to another size, along straight lines in log-log space.
// Past the largest it grows as it last did, and at least as the size to the power leastSlope.
func (s *summary) predict(size int64, time func(*point) float64, leastSlope float64) float64 {
	const shortest, exponential, longestRise = 1e-12, 4, 100 // seconds, a power of the size, and log time
	at, _ := find(s.working, size)
	switch {
	case len(s.working) == 0:
		return 0
	case at == 0:
		return time(s.working[0])
	}
	slope := func(a, b *point) float64 {
		return math.Log(max(time(b), shortest)/max(time(a), shortest)) / units.LogRatio(b.size, a.size)
	}
	from, power := s.working[at-1], leastSlope
	if at < len(s.working) {
		power = slope(from, s.working[at])
	} else if earlier, _ := find(s.working, from.size*3/4+1); earlier > 0 {
		// The slope is taken from a quarter below: over a shorter way, noise would pass for slope.
		last := slope(s.working[earlier-1], from)
		power = max(power, last)
		if last > exponential { // assume the worse: a call that is far too long is lost, and one that is too short is cheap
			rate := last * units.LogRatio(from.size, s.working[earlier-1].size) / float64(from.size-s.working[earlier-1].size)
			power = min(rate*float64(size-from.size), longestRise) / units.LogRatio(size, from.size)
		}
	}
	return max(time(from), shortest) * math.Exp(power*units.LogRatio(size, from.size))
}

// wallAt is the wall time to expect of a run.
func (c *curve) wallAt(size int64) float64 {
	if at, found := find(c.points, size); found {
		if p := c.points[at]; !p.works {
			return p.failureSpent
		}
		return c.points[at].repeatWall()
	}
	// A range can be climbed in shorter steps, so it assumes that work will dominate.
	// A listed size would be lost, so it is judged only by the growth seen.
	var leastSlope float64
	if len(c.Sizes) == 0 {
		leastSlope = cmp.Or(c.Work.Power, 1)
	}
	wall := c.predict(size, (*point).firstWall, leastSlope)
	if c.TimeoutSeconds > 0 && wall > c.TimeoutSeconds {
		return c.TimeoutSeconds // preparing its input may add to that
	}
	return wall
}

// costAt is what a run costs for choosing among runs: the larger of its wall time and its reported time.
func (c *curve) costAt(size int64) float64 {
	const cheapest = 1e-6
	return max(c.wallAt(size), c.predict(size, (*point).time, 0), cheapest)
}

// upTo returns the working sizes that cost no more than the given seconds a run.
func (c *curve) upTo(cost float64) []*point {
	return slices.DeleteFunc(slices.Clone(c.working), func(p *point) bool { return c.costAt(p.size) > cost })
}

// costSoFar returns about what all the runs of the points have cost.
func (c *curve) costSoFar(points []*point) (seconds float64) {
	for _, p := range points {
		seconds += float64(p.tries) * c.costAt(p.size)
	}
	return seconds
}

func (c *curve) affords(size int64) bool { return !c.excludes(size) && !c.overruns(size) }

func (c *curve) overruns(size int64) bool {
	const margin = 1.1
	return c.spent+margin*c.wallAt(size) > c.BudgetSeconds
}

func square(x float64) float64 { return x * x }

func lowMedian(values []float64) float64 {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
