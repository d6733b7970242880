package sampling

import (
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// open repeats the anchor, the smallest size that works, to show the warm-up and the noise cheaply.
func (c *track[K]) open() []K {
	const share = 0.1 // of the budget, at most
	if len(c.working) == 0 {
		return nil
	}
	anchor := c.working[0]
	cheap := anchor.repeatWall()*float64(anchor.tries+1) <= share*c.BudgetSeconds
	// A restart in the opening begins it again, once. And as many calls must follow a warm-up as it took.
	short := c.longestSession() < max(openingRuns, 2*min(c.warmupFit.calls, openingRuns)) && anchor.tries < 2*openingRuns
	if cheap && short {
		return []K{anchor.at}
	}
	return nil
}

// session returns the calls since the last start.
func (c *track[K]) session() []datasets.Sample { return c.samples[c.starts[len(c.starts)-1]:] }

func (c *track[K]) longestSession() int {
	longest := len(c.session())
	for i := 1; i < len(c.starts); i++ {
		longest = max(longest, c.starts[i]-c.starts[i-1])
	}
	return longest
}

// warmUp returns the calls that get a cold function through its warm-up, after a restart too.
func (c *track[K]) warmUp() []K {
	if len(c.working) == 0 || !c.cold {
		return nil
	}
	calls := c.warmupFit.calls - len(c.session())
	if calls <= 0 { // the warm-up was given as a time
		calls = 1 + len(c.session())/8
	}
	return slices.Repeat([]K{c.working[0].at}, calls)
}

// soak keeps calling the cheap sizes of a function that stays up and has been seen to warm up. A compiler works
// in tiers, with level stretches between them: the JVM's last one begins after 5,000 to 15,000 calls.
// It waits for that before any costly size is run, and until the function has been steady for twice as long as it
// was not.
func (c *track[K]) soak() []K {
	const (
		lastTier                  = 20_000 // calls
		shortSeconds, longSeconds = 0.3, 5 // to wait for it if only the first few calls were slow, and otherwise
		share                     = 0.25   // of the budget, at most; twice that while the function still speeds up
	)
	if !c.Resident || c.Warmup != nil || c.warmupFit.calls == 0 || len(c.working) == 0 {
		return nil
	}
	if next := c.kind.climb(); len(next) > 0 && c.isCheap(next[0]) {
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

func (c *track[K]) cheapSizes() []*site[K] {
	return c.upTo(max(cheapShare*c.unitCost(), c.kind.costAt(c.working[0].at)))
}

// exercise returns a round over the cheap sizes that adds a quarter to the calls, or takes about the seconds left.
// Each size gets the same time, but the cheapest only so many more calls than the dearest.
func (c *track[K]) exercise(left float64) []K {
	const mostPasses = 32
	if left <= 0 {
		return nil
	}
	cheap := c.cheapSizes()
	dearest := c.kind.costAt(cheap[len(cheap)-1].at)
	var round []K
	var cost float64
	for _, p := range cheap {
		passes := int(min(max(dearest/c.kind.costAt(p.at), 1), mostPasses))
		round, cost = append(round, slices.Repeat([]K{p.at}, passes)...), cost+float64(passes)*c.kind.costAt(p.at)
	}
	passes := max(1, min(c.longestSession()/4/len(round), int(left/cost)))
	return c.interleaved(round, passes)
}

// warming reports whether a long warm-up has yet to be followed by twice as many steady calls.
func (c *track[K]) warming() bool {
	if c.Warmup != nil {
		return c.cold && len(c.working) > 0 && !slices.ContainsFunc(c.working, func(p *site[K]) bool { return p.runs > 0 })
	}
	return c.warmupFit.calls > openingRuns && c.longestSession() < 3*c.warmupFit.calls
}

func wallOf(sample datasets.Sample) float64 {
	if sample.Detail != nil && sample.Detail.WallSeconds > 0 {
		return sample.Detail.WallSeconds
	}
	return sample.Seconds
}
