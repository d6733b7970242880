package sampling

import (
	"math"
	"slices"
	"strconv"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

const (
	boundaryReach  = 0.04 // a run this near a boundary, in log size, counts as on it
	mostBoundaries = 4    // for one target: near-equal targets cross again and again, and it matters little where
)

// boundaries is the sizes at which the plan changes target, for each target that decides one.
type boundaries struct {
	sizes         map[*curve][]int64
	runs, settled int // of all targets, when the plan was made
}

// boundarySize returns a size at a boundary of the plan where c has had too few runs.
func (s *Sampler) boundarySize(c *curve) (size int64, ok bool) {
	if c.ObjectiveSeconds == 0 || c.Method == Slate || len(c.Sizes) > 0 ||
		c.boundaryRuns >= mostBoundaries*c.runsAtBoundary() {
		return 0, false
	}
	var runs, done int
	for _, other := range s.curves {
		if other.stage == exploring && len(other.samples) > 0 {
			return 0, false
		}
		runs += len(other.samples)
		if other.stage >= settled {
			done++
		}
	}
	if done != s.plan.settled || runs > s.plan.runs+s.plan.runs/8 {
		s.plan = boundaries{s.findBoundaries(), runs, done}
	}
	c.atBoundary = 0
	for _, boundary := range s.plan.sizes[c] {
		if size, runs := c.nearest(boundary); runs < c.runsAtBoundary() && c.canRun(size) {
			c.atBoundary = size
			return size, true
		}
	}
	return 0, false
}

// runsAtBoundary is how many runs a boundary gets: more where they are cheap, and enough to show slow runs.
func (c *curve) runsAtBoundary() int {
	const ifCheap = 10
	affordable := int(min(c.unitCost()/c.ObjectiveSeconds, ifCheap))
	return max(leastRuns, affordable, c.runsToSeeSlow())
}

// nearest returns a measured size on a boundary, or else the boundary, and the runs made on it.
func (c *curve) nearest(boundary int64) (size int64, runs int) {
	size = boundary
	for _, p := range c.points {
		if math.Abs(units.LogRatio(boundary, p.size)) <= boundaryReach {
			size, runs = p.size, runs+c.calls[p.size].tries
		}
	}
	return size, runs
}

// findBoundaries makes the plan that the samples so far would give. If there is none, nothing needs refining.
func (s *Sampler) findBoundaries() map[*curve][]int64 {
	priced := !slices.ContainsFunc(s.curves, func(c *curve) bool { return c.USDPerHour == nil })
	named := map[string]*curve{}
	var curves []datasets.Curve
	for i, c := range s.curves {
		measured := datasets.Curve{Target: strconv.Itoa(i), Setup: datasets.Setup{Step: c.Step, Work: c.Work},
			Samples: s.Samples(i)}
		if priced {
			measured.Setup.USDPerHour = c.USDPerHour
		}
		curves, named[measured.Target] = append(curves, measured), c
	}
	set, err := model.Fit(curves, model.Options{})
	if err != nil {
		return nil
	}
	plan, err := segment.Make(set.Models,
		segment.Options{ObjectiveSeconds: s.opts.ObjectiveSeconds, Percentile: s.opts.Percentile})
	if err != nil {
		return nil
	}
	sizes := map[*curve][]int64{}
	segments := plan.Functions[0].Segments
	for i, below := range segments[:len(segments)-1] {
		c, above := named[below.Target], named[segments[i+1].Target]
		switch {
		case c == nil:
			sizes[above] = append(sizes[above], segments[i+1].Min)
		case !c.canRun(segments[i+1].Min): // the edge of its failures, which is already narrow
		case below.High > 0.9*c.ObjectiveSeconds: // it stops meeting the objective, which matters most
			sizes[c] = slices.Insert(sizes[c], 0, below.Max)
		default:
			sizes[c], sizes[above] = append(sizes[c], below.Max), append(sizes[above], below.Max)
		}
	}
	return sizes
}
