package mapping

import "math"

// gap is idle time between two tasks of a machine, or before its first.
type gap struct {
	from, to float64
	machine  int32 // within its cluster
}

func (g gap) before(other gap) bool {
	return g.from < other.from || g.from == other.from && g.machine < other.machine
}

// width errs on the long side, so that rounding never hides a gap that a task just fills.
func (g gap) width() float64 { return g.to - g.from + g.to*rounding }

// room sums up some gaps.
type room struct {
	widest  float64 // the length of the longest
	lastGap float64 // the end of the last
}

// mayFit is false if no gap holds a task of the given length that starts at ready or later. If the gaps
// all begin by then, or all later, true means that one does.
func (o *room) mayFit(ready, seconds float64) bool {
	return o.widest >= seconds && o.lastGap >= ready+seconds
}

// gapTree holds all gaps of a cluster in order of their beginning, as a treap. In that order [room.mayFit] is
// exact for every subtree off one path, so a search that finds nothing takes logarithmic time.
type gapTree struct {
	nodes []gapNode // the first stands for no node
	root  int32
	spare []int32
}

type gapNode struct {
	gap
	room              // of its subtree
	lowest      int32 // machine of its subtree
	left, right int32
}

var noGaps = gapNode{room: room{widest: -1}, lowest: math.MaxInt32}

// priority shapes the treap as chance would, and never changes a result.
func priority(node int32) uint32 {
	x := uint32(node) * 0x9e3779b1
	return (x ^ x>>15) * 0x85ebca77
}

func (t *gapTree) room() room {
	if t.root == 0 {
		return noGaps.room
	}
	return t.nodes[t.root].room
}

func (t *gapTree) add(g gap) {
	if t.nodes == nil {
		t.nodes = append(make([]gapNode, 0, 8), noGaps)
	}
	node := int32(len(t.nodes))
	if last := len(t.spare) - 1; last >= 0 {
		node, t.spare = t.spare[last], t.spare[:last]
	} else {
		t.nodes = append(t.nodes, gapNode{})
	}
	t.nodes[node].gap = g
	t.root = t.insert(t.root, node)
}

func (t *gapTree) insert(at, node int32) int32 {
	n, fresh := &t.nodes[at], &t.nodes[node]
	switch {
	case at == 0 || priority(node) > priority(at):
		fresh.left, fresh.right = t.split(at, fresh.gap)
		return t.sumUp(node)
	case fresh.before(n.gap):
		n.left = t.insert(n.left, node)
	default:
		n.right = t.insert(n.right, node)
	}
	return t.sumUp(at)
}

// split parts a subtree into the gaps before g and the rest.
func (t *gapTree) split(at int32, g gap) (left, right int32) {
	n := &t.nodes[at]
	switch {
	case at == 0:
		return 0, 0
	case n.before(g):
		n.right, right = t.split(n.right, g)
		return t.sumUp(at), right
	}
	left, n.left = t.split(n.left, g)
	return left, t.sumUp(at)
}

func (t *gapTree) remove(g gap) { t.root = t.without(t.root, g) }

func (t *gapTree) without(at int32, g gap) int32 {
	n := &t.nodes[at]
	switch {
	case n.gap == g:
		t.spare = append(t.spare, at)
		return t.merge(n.left, n.right)
	case g.before(n.gap):
		n.left = t.without(n.left, g)
	default:
		n.right = t.without(n.right, g)
	}
	return t.sumUp(at)
}

func (t *gapTree) merge(left, right int32) int32 {
	switch {
	case left == 0 || right == 0:
		return left + right
	case priority(left) > priority(right):
		t.nodes[left].right = t.merge(t.nodes[left].right, right)
		return t.sumUp(left)
	}
	t.nodes[right].left = t.merge(left, t.nodes[right].left)
	return t.sumUp(right)
}

func (t *gapTree) sumUp(at int32) int32 {
	n := &t.nodes[at]
	left, right := &t.nodes[n.left], &t.nodes[n.right]
	n.widest = later(n.width(), later(left.widest, right.widest))
	n.lastGap = later(n.to, later(left.lastGap, right.lastGap))
	n.lowest = min(n.machine, left.lowest, right.lowest)
	return at
}

// gapSearch looks for the earliest start of a task, and of equal ones the lowest machine.
type gapSearch struct {
	nodes          []gapNode
	ready, seconds float64
	start          float64 // with machine, the place to beat
	machine        int32
	visited        int
}

func (s *gapSearch) isBeatenBy(start float64, machine int32) bool {
	return start < s.start || start == s.start && machine < s.machine
}

// search goes through a subtree, none of whose gaps can start the task before soonest.
func (s *gapSearch) search(at int32, soonest float64) {
	for n := &s.nodes[at]; n.mayFit(s.ready, s.seconds) && s.isBeatenBy(soonest, n.lowest); n = &s.nodes[at] {
		s.visited++
		start := later(s.ready, n.from)
		if start+s.seconds <= n.to && s.isBeatenBy(start, n.machine) {
			s.start, s.machine = start, n.machine
		}
		switch {
		case start > s.start:
			at = n.left
		case start == soonest && s.nodes[n.right].lowest < s.nodes[n.left].lowest:
			s.search(n.right, start)
			at = n.left
		default:
			s.search(n.left, soonest)
			at, soonest = n.right, start
		}
	}
}
