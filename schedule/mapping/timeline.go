package mapping

import (
	"math"
	"math/bits"
	"slices"
	"sort"
)

// gap is idle time between two tasks of a machine, or before its first.
type gap struct{ from, to float64 }

// availability sums up where a machine, or a set of them, has room.
type availability struct {
	free    float64 // the earliest time after which a machine has nothing to do
	widest  float64 // the length of the longest gap
	lastGap float64 // the end of the last gap
}

var unavailable = availability{free: never, widest: -1}

// mayFit is false if no gap holds a task of the given length that starts at ready or later.
func (o *availability) mayFit(ready, seconds float64) bool {
	return o.widest >= seconds && o.lastGap >= ready+seconds
}

// later is max for times, which are never NaN; the built-in pays for handling that.
func later(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

// timeline is the booked time of one cluster. A segment tree of availability over its
// machines finds the earliest start without looking at each of them.
type timeline struct {
	tree    []availability // the root is at 1, and machine k at len(gaps)+k
	gaps    [][]gap        // by machine, in order of time
	visited int            // nodes and gaps looked at, as a measure of work
}

func newTimeline(release []float64) timeline {
	leaves := 1 << bits.Len(uint(len(release)-1))
	c := timeline{tree: slices.Repeat([]availability{unavailable}, 2*leaves), gaps: make([][]gap, leaves)}
	for k, at := range release {
		c.machine(k).free = at
	}
	for node := leaves - 1; node > 0; node-- {
		c.join(node)
	}
	return c
}

func (c *timeline) machine(k int) *availability { return &c.tree[len(c.gaps)+k] }

func (c *timeline) join(node int) {
	a, b := &c.tree[2*node], &c.tree[2*node+1]
	c.tree[node] = availability{min(a.free, b.free), later(a.widest, b.widest), later(a.lastGap, b.lastGap)}
}

func (c *timeline) setFree(k int, free float64) {
	c.machine(k).free = free
	for node := (len(c.gaps) + k) / 2; node > 0; node /= 2 {
		c.join(node)
	}
}

// secondFree is when a second machine is free.
func (c *timeline) secondFree() float64 {
	second := never
	for node := 2; node < len(c.tree); node *= 2 {
		if c.tree[node+1].free < c.tree[node].free {
			node++
		}
		second = min(second, c.tree[node^1].free)
	}
	return second
}

// earliest returns the first machine that can start a task soonest, and when.
func (c *timeline) earliest(ready, seconds float64) (k int, start float64) {
	start = math.Nextafter(later(ready, c.tree[1].free), never)
	for node := 1; node > 0 && start > ready; {
		c.visited++
		if o := &c.tree[node]; o.free < start || o.mayFit(ready, seconds) {
			if node < len(c.gaps) {
				node *= 2
				continue
			}
			if at := c.startOn(node-len(c.gaps), ready, seconds); at < start {
				k, start = node-len(c.gaps), at
			}
		}
		// Climb out of right children, then step to the right sibling. Leaving the root ends the walk.
		node >>= bits.TrailingZeros(^uint(node))
		if node > 0 {
			node++
		}
	}
	return k, start
}

// startOn returns the earliest start of a task on machine k.
func (c *timeline) startOn(k int, ready, seconds float64) float64 {
	o := c.machine(k)
	if o.mayFit(ready, seconds) {
		for _, g := range c.gaps[k][c.firstGapUntil(k, ready+seconds):] {
			c.visited++
			if start := later(ready, g.from); start+seconds <= g.to {
				return start
			}
		}
	}
	return later(ready, o.free)
}

// firstGapUntil returns the index of machine k's first gap that lasts until end.
func (c *timeline) firstGapUntil(k int, end float64) int {
	gaps := c.gaps[k]
	return sort.Search(len(gaps), func(i int) bool { return gaps[i].to >= end })
}

// book takes a time that startOn offered. It keeps the gaps that are at least narrowest long.
func (c *timeline) book(k int, start, end, narrowest float64) {
	o, gaps := c.machine(k), c.gaps[k]
	tooNarrow := func(g gap) bool { return g.to-g.from < narrowest }
	if start >= o.free {
		if g := (gap{o.free, start}); !tooNarrow(g) {
			c.gaps[k], o.widest, o.lastGap = append(gaps, g), later(o.widest, g.width()), g.to
		}
		c.setFree(k, end)
		return
	}
	at := c.firstGapUntil(k, end)
	used := gaps[at]
	gaps = slices.Replace(gaps, at, at+1, slices.DeleteFunc([]gap{{used.from, start}, {end, used.to}}, tooNarrow)...)
	if used.width() == o.widest {
		o.widest = unavailable.widest
		for _, g := range gaps {
			o.widest = later(o.widest, g.width())
		}
		c.visited += len(gaps)
	}
	c.gaps[k] = gaps
	if len(gaps) > 0 {
		o.lastGap = gaps[len(gaps)-1].to
	}
	c.setFree(k, o.free)
}

// width errs on the long side, so that rounding never hides a gap that a task just fills.
func (g gap) width() float64 { return g.to - g.from + g.to*rounding }
