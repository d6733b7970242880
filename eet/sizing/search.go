package sizing

import (
	"container/heap"
	"context"
	"math"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/list"
)

// maxOpenCounts bounds the memory of the nodes that wait, to a few hundred megabytes.
const maxOpenCounts = 1 << 23

// node is a node of the search tree: all fleets whose counts lie between least and most.
type node struct {
	least, most eet.Fleet
	bound       float64 // none of them has a lower objective
	origin      branch
}

// branch is the cut that made a node.
type branch struct {
	count    int     // which was cut
	side     int     // 0 below the cut, 1 above
	distance float64 // by which it had to move; 0 if the cut was not at a fraction
}

// pseudocost is how much the bound has risen, on average, for each machine that a count was moved by.
type pseudocost struct{ rise, distance float64 }

// search is branch and bound over the counts of a fleet, for the lowest objective.
// It dives from the node with the lowest bound, so fleets come early and the bound keeps rising.
type search struct {
	// relax raises a node's bound, and returns the counts, whole or not, at which it is reached.
	// It may shrink the node, and offer fleets. It returns nil for a node that can be dropped.
	relax func(*node) []float64
	// objective evaluates a fleet, with +Inf for one that will not do.
	objective func(eet.Fleet) float64
	// gain is the least by which an objective can be beaten.
	gain func(objective float64) float64
	// weights say how much each count matters, for choosing which to branch on.
	weights []float64

	incumbent eet.Fleet // the best so far
	value     float64   // its objective
	open      nodes
	rises     [][2]pseudocost // by count and side
}

// cutoff is the highest objective that would be an improvement.
func (s *search) cutoff() float64 {
	if s.incumbent == nil {
		return math.MaxFloat64
	}
	return s.value - s.gain(s.value)
}

// consider keeps a fleet if it is the best so far.
func (s *search) consider(fleet eet.Fleet) {
	if value := s.objective(fleet); value < math.Inf(1) && (s.incumbent == nil || value < s.value) {
		s.incumbent, s.value = slices.Clone(fleet), value
	}
}

// run searches the fleets up to most. When its context ends it still finishes its first dive, unless it has a fleet.
func (s *search) run(ctx context.Context, most eet.Fleet) (Choice, error) {
	s.open = nodes{{least: make(eet.Fleet, len(most)), most: slices.Clone(most), bound: math.Inf(-1)}}
	s.rises = make([][2]pseudocost, len(most))
	exhausted := func() bool { return ctx.Err() != nil || len(s.open)*len(most) > maxOpenCounts }
	for first := true; len(s.open) > 0 && s.open[0].bound <= s.cutoff(); first = false {
		if !first && exhausted() {
			if s.incumbent == nil {
				return Choice{}, ErrUndecided
			}
			return Choice{Fleet: s.incumbent, Gap: relativeGap(s.value, s.open[0].bound)}, nil
		}
		for b := s.branchOn(heap.Pop(&s.open).(*node)); b != nil; b = s.branchOn(b) {
			if s.incumbent != nil && exhausted() {
				heap.Push(&s.open, b)
				break
			}
		}
	}
	if s.incumbent == nil {
		return Choice{}, ErrNoFleet
	}
	return Choice{Fleet: s.incumbent}, nil
}

// branchOn settles a node, or else cuts it in two, and returns the half to go on with.
func (s *search) branchOn(b *node) *node {
	before := b.bound
	point := s.relax(b)
	if rise := min(b.bound, s.cutoff()) - before; b.origin.distance > 0 && rise < math.Abs(before) {
		seen := &s.rises[b.origin.count][b.origin.side]
		seen.rise, seen.distance = seen.rise+rise, seen.distance+b.origin.distance
	}
	if point == nil || b.bound > s.cutoff() {
		return nil
	}
	j, cut, fraction := s.fractional(point)
	up := fraction > 0.5
	if j < 0 {
		fleet := rounded(point, math.Round)
		s.consider(fleet)
		if b.bound > s.cutoff() {
			return nil
		}
		j, cut = s.loosest(b, fleet)
		if j < 0 {
			return nil
		}
		up = fleet[j] >= cut
	}
	lower := &node{slices.Clone(b.least), slices.Clone(b.most), b.bound, branch{}}
	b.origin = branch{}
	if fraction > 0 {
		lower.origin, b.origin = branch{j, 0, fraction}, branch{j, 1, 1 - fraction}
	}
	lower.most[j], b.least[j] = cut-1, cut
	if !up {
		b, lower = lower, b
	}
	heap.Push(&s.open, lower)
	return b
}

// fractional picks the count that is not whole and promises to raise the bound most on both sides, or -1.
// This is pseudocost branching with the product score (Achterberg, "Constraint Integer Programming", 2007).
// The count is cut below cut. A count that was never cut goes first, to learn what it does.
func (s *search) fractional(point []float64) (at, cut int, fraction float64) {
	const whole, untried = 1e-7, 1e30
	at, highest := -1, -1.0
	for j, count := range point {
		below := count - math.Floor(count)
		score := 1.0
		for side, distance := range [2]float64{below, 1 - below} {
			if seen := s.rises[j][side]; seen.distance > 0 {
				score *= distance * seen.rise / seen.distance
			} else {
				score *= distance * s.weights[j] * untried
			}
		}
		if min(below, 1-below) > whole && score > highest {
			at, cut, fraction, highest = j, int(math.Ceil(count)), below, score
		}
	}
	return at, cut, fraction
}

// loosest picks where to cut a node whose bound is reached at a fleet that did not settle it:
// the count of which the node says least about that fleet. It returns -1 for a node of one fleet.
func (s *search) loosest(b *node, fleet eet.Fleet) (at, cut int) {
	at, highest := -1, -1.0
	for j, count := range fleet {
		least := b.least[j]
		score := s.weights[j] * (1/float64(least+1) - 1/float64(count+1))
		if least < b.most[j] && score > highest {
			at, cut, highest = j, least+max(1, (count-least+1)/2), score
		}
	}
	return at, cut
}

func rounded(point []float64, round func(float64) float64) eet.Fleet {
	return list.Map(point, func(count float64) int { return int(round(count)) })
}

// nodes is a heap with the lowest bound on top.
type nodes []*node

func (h nodes) Len() int           { return len(h) }
func (h nodes) Less(a, b int) bool { return h[a].bound < h[b].bound }
func (h nodes) Swap(a, b int)      { h[a], h[b] = h[b], h[a] }
func (h *nodes) Push(b any)        { *h = append(*h, b.(*node)) }

func (h *nodes) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
