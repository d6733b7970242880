package sampling

import (
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// open repeats the anchor, the smallest size that works, to show the warm-up and the noise cheaply.
func (c *curve) open() []int64 {
	const share = 0.1 // of the budget, at most
	if len(c.working) == 0 {
		return nil
	}
	anchor := c.working[0]
	cheap := anchor.repeatWall()*float64(anchor.tries+1) <= share*c.BudgetSeconds
	// A restart in the opening begins it again, once. And as many calls must follow a warm-up as it took.
	short := c.longestSession() < max(openingRuns, 2*min(c.warmupFit.calls, openingRuns)) && anchor.tries < 2*openingRuns
	if cheap && short {
		return []int64{anchor.size}
	}
	return nil
}

// session returns the calls since the last start.
func (c *curve) session() []datasets.Sample { return c.samples[c.starts[len(c.starts)-1]:] }

func (c *curve) longestSession() int {
	longest := len(c.session())
	for i := 1; i < len(c.starts); i++ {
		longest = max(longest, c.starts[i]-c.starts[i-1])
	}
	return longest
}

// warmUp returns the calls that get a cold function through its warm-up, after a restart too.
func (c *curve) warmUp() []int64 {
	if len(c.working) == 0 || !c.cold {
		return nil
	}
	calls := c.warmupFit.calls - len(c.session())
	if calls <= 0 { // the warm-up was given as a time
		calls = 1 + len(c.session())/8
	}
	return slices.Repeat([]int64{c.working[0].size}, calls)
}

// soak keeps calling the cheap sizes of a function that stays up and has been seen to warm up. A compiler works
// in tiers, with level stretches between them: the JVM's last one begins after 5,000 to 15,000 calls.
// It waits for that before any costly size is run, and until the function has been steady for twice as long as it
// was not.
func (c *curve) soak() []int64 {
	const (
		lastTier                  = 20_000 // calls
		shortSeconds, longSeconds = 0.3, 5 // to wait for it if only the first few calls were slow, and otherwise
		share                     = 0.25   // of the budget, at most; twice that while the function still speeds up
	)
	if !c.Resident || c.Warmup != nil || c.warmupFit.calls == 0 || len(c.working) == 0 {
		return nil
	}
	if next := c.climb(); len(next) > 0 && c.isCheap(next[0]) {
		return nil
	}
	patience := shortSeconds
	if c.warmupFit.calls > openingRuns {
		patience = longSeconds
	}
	left := min(patience, share*c.BudgetSeconds) - c.costSoFar(c.cheapSizes())
	if c.warming() {
		left = max(left, 2*share*c.BudgetSeconds-c.spent)
	} else if c.longestSession() >= lastTier {
		return nil
	}
	return c.exercise(left)
}

func (c *curve) cheapSizes() []*point {
	return c.upTo(max(cheapShare*c.unitCost(), c.costAt(c.working[0].size)))
}

// exercise returns a round over the cheap sizes that adds a quarter to the calls, or takes about the seconds left.
// Each size gets the same time, but the cheapest only so many more calls than the dearest.
func (c *curve) exercise(left float64) []int64 {
	const mostPasses = 32
	if left <= 0 {
		return nil
	}
	cheap := c.cheapSizes()
	dearest := c.costAt(cheap[len(cheap)-1].size)
	var round []int64
	var cost float64
	for _, p := range cheap {
		passes := int(min(max(dearest/c.costAt(p.size), 1), mostPasses))
		round, cost = append(round, slices.Repeat([]int64{p.size}, passes)...), cost+float64(passes)*c.costAt(p.size)
	}
	passes := max(1, min(c.longestSession()/4/len(round), int(left/cost)))
	return c.interleaved(round, passes)
}

// warming reports whether a long warm-up has yet to be followed by twice as many steady calls.
func (c *curve) warming() bool {
	if c.Warmup != nil {
		return c.cold && len(c.working) > 0 && !slices.ContainsFunc(c.working, func(p *point) bool { return p.runs > 0 })
	}
	return c.warmupFit.calls > openingRuns && c.longestSession() < 3*c.warmupFit.calls
}

func wallOf(sample datasets.Sample) float64 {
	if sample.Detail != nil && sample.Detail.WallSeconds > 0 {
		return sample.Detail.WallSeconds
	}
	return sample.Seconds
}
