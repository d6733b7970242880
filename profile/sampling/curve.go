package sampling

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// curve is the state of one target of a function with one size.
type curve struct {
	track[int64]
	rungs        []int64
	survey       *model.Survey // nil until refining has begun
	atBoundary   int64         // the size last asked for to refine the plan
	boundaryRuns int
}

// point is one size.
type point = site[int64]

func newCurve(opts Options, target Target, rungs []int64) *curve {
	c := &curve{rungs: rungs}
	c.track = newTrack(opts, target, c)
	return c
}

func (c *curve) inputOf(sample *datasets.Sample) int64 { return sample.Size }

func (c *curve) line(points []*point) {
	for _, p := range points {
		p.size = p.at
	}
	slices.SortFunc(points, func(a, b *point) int { return cmp.Compare(a.size, b.size) })
}

func (c *curve) top() int64 { return c.Max }

func (c *curve) uncovered() string {
	if top := c.points[len(c.points)-1]; top.works && top.size < c.Max {
		return "above " + units.Size(top.size)
	}
	return ""
}

// predict carries a time of the working sizes to another size, along straight lines in log-log space.
// Past the largest it grows as it last did, and at least as the size to the power leastSlope.
func (c *curve) predict(size int64, time func(*point) float64, leastSlope float64) float64 {
	const shortest, exponential, longestRise = 1e-12, 4, 100 // seconds, a power of the size, and log time
	at, _ := find(c.working, size)
	switch {
	case len(c.working) == 0:
		return 0
	case at == 0:
		return time(c.working[0])
	}
	slope := func(a, b *point) float64 {
		return math.Log(max(time(b), shortest)/max(time(a), shortest)) / units.LogRatio(b.size, a.size)
	}
	from, power := c.working[at-1], leastSlope
	if at < len(c.working) {
		power = slope(from, c.working[at])
	} else if earlier, _ := find(c.working, from.size*3/4+1); earlier > 0 {
		// The slope is taken from a quarter below: over a shorter way, noise would pass for slope.
		last := slope(c.working[earlier-1], from)
		power = max(power, last)
		if last > exponential { // assume the worse: a call that is far too long is lost, and one that is too short is cheap
			rate := last * units.LogRatio(from.size, c.working[earlier-1].size) / float64(from.size-c.working[earlier-1].size)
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
