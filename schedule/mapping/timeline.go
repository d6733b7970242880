package mapping

import (
	"math/bits"
	"slices"
	"sort"
)

// availability sums up where a cluster has room.
type availability struct {
	free float64 // the earliest time after which a machine has nothing to do
	room
}

// later is max for times, which are never NaN; the built-in pays for handling that.
func later(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

// timeline is the booked time of one cluster. Two trees find the earliest start without looking at each machine.
type timeline struct {
	free    []float64 // a segment tree of the least: the root is at 1, and machine k at len(gaps)+k
	gaps    [][]gap   // by machine, in order of time
	allGaps gapTree
	visited int // nodes and gaps looked at, as a measure of work
}

func newTimeline(release []float64) timeline {
	leaves := 1 << bits.Len(uint(len(release)-1))
	c := timeline{free: slices.Repeat([]float64{never}, 2*leaves), gaps: make([][]gap, leaves)}
	copy(c.free[leaves:], release)
	for node := leaves - 1; node > 0; node-- {
		c.free[node] = min(c.free[2*node], c.free[2*node+1])
	}
	return c
}

func (c *timeline) availability() availability { return availability{c.free[1], c.allGaps.room()} }

// freeAt is when machine k has nothing more to do.
func (c *timeline) freeAt(k int) float64 { return c.free[len(c.gaps)+k] }

func (c *timeline) setFree(k int, free float64) {
	c.free[len(c.gaps)+k] = free
	for node := (len(c.gaps) + k) / 2; node > 0; node /= 2 {
		c.free[node] = min(c.free[2*node], c.free[2*node+1])
	}
}

// secondFree is when a second machine is free.
func (c *timeline) secondFree() float64 {
	second := never
	for node := 2; node < len(c.free); node *= 2 {
		if c.free[node+1] < c.free[node] {
			node++
		}
		second = min(second, c.free[node^1])
	}
	return second
}

// earliest returns the first machine that can start a task soonest, and when.
func (c *timeline) earliest(ready, seconds float64) (k int, start float64) {
	node := 1
	for start = later(ready, c.free[1]); node < len(c.gaps); c.visited++ {
		node *= 2
		if c.free[node] > start {
			node++
		}
	}
	return c.inGap(ready, seconds, node-len(c.gaps), start)
}

// inGap returns the best place in a gap that beats a start on machine k, or else that start.
func (c *timeline) inGap(ready, seconds float64, k int, start float64) (int, float64) {
	c.visited++
	if c.allGaps.root == 0 {
		return k, start
	}
	s := gapSearch{nodes: c.allGaps.nodes, ready: ready, seconds: seconds, start: start, machine: int32(k)}
	s.search(c.allGaps.root, ready)
	c.visited += s.visited
	return int(s.machine), s.start
}

// startOn returns the earliest start of a task on machine k.
func (c *timeline) startOn(k int, ready, seconds float64) float64 {
	if o := c.allGaps.room(); o.mayFit(ready, seconds) {
		for _, g := range c.gaps[k][c.firstGapUntil(k, ready+seconds):] {
			c.visited++
			if start := later(ready, g.from); start+seconds <= g.to {
				return start
			}
		}
	}
	return later(ready, c.freeAt(k))
}

// firstGapUntil returns the index of machine k's first gap that lasts until end.
func (c *timeline) firstGapUntil(k int, end float64) int {
	gaps := c.gaps[k]
	return sort.Search(len(gaps), func(i int) bool { return gaps[i].to >= end })
}

// book takes a time that was offered. It keeps the gaps that are at least narrowest long.
func (c *timeline) book(k int, start, end, narrowest float64) {
	gaps, machine := c.gaps[k], int32(k)
	from, to, left := len(gaps), len(gaps), [2]gap{{c.freeAt(k), start, machine}}
	if start >= c.freeAt(k) {
		c.setFree(k, end)
	} else {
		from = c.firstGapUntil(k, end)
		to, left = from+1, [2]gap{{gaps[from].from, start, machine}, {end, gaps[from].to, machine}}
		c.allGaps.remove(gaps[from])
	}
	kept := slices.DeleteFunc(left[:], func(g gap) bool { return g.to-g.from < narrowest })
	for _, g := range kept {
		c.allGaps.add(g)
	}
	if to > from || len(kept) > 0 {
		c.gaps[k] = slices.Replace(gaps, from, to, kept...)
		c.visited += bits.Len(uint(len(c.allGaps.nodes)))
	}
}
