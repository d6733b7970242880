package balance

import (
	"math"
	"slices"
)

// machine is a machine type's place in the forest.
type machine struct {
	root   bool
	piece  piece // where a root's load is free to move
	split  []int // the split task types that it has a share of
	tree   int   // its root
	parent int
	via    int // the task type that it shares with its parent; -1 at the top
}

// change is how fast a flow moves during a pivot. With a task of -1 it is a machine's load.
type change struct {
	task, machine int
	rate          float64
}

func (s *Solver) growForest() {
	for j := range s.machines {
		if s.machines[j].root {
			s.growTree(j, s.machines[j].piece.slope)
		}
	}
}

// growTree hangs a tree from top, and prices it so that no split task prefers one of its machines.
func (s *Solver) growTree(top int, price float64) {
	s.machines[top].tree, s.machines[top].via, s.Prices[top] = top, -1, price
	s.stack = append(s.stack[:0], top)
	for len(s.stack) > 0 {
		parent := s.stack[len(s.stack)-1]
		s.stack = s.stack[:len(s.stack)-1]
		for _, i := range s.machines[parent].split {
			if i == s.machines[parent].via {
				continue
			}
			for _, share := range s.Shares[i] {
				if j := share.Machine; j != parent {
					child := &s.machines[j]
					child.tree, child.parent, child.via = top, parent, i
					s.Prices[j] = s.Prices[parent] * s.seconds[i][parent] / s.seconds[i][j]
					s.stack = append(s.stack, j)
				}
			}
		}
	}
}

// passUp keeps j's load as it is when extra arrives, by shifting split tasks towards
// the top of its tree. It returns the change in the load there.
func (s *Solver) passUp(j int, extra float64) change {
	for m := &s.machines[j]; m.via >= 0; m = &s.machines[j] {
		flow := extra / s.seconds[m.via][j]
		s.changes = append(s.changes, change{m.via, j, -flow}, change{m.via, m.parent, flow})
		j, extra = m.parent, flow*s.seconds[m.via][m.parent]
	}
	return change{-1, j, extra}
}

// pivotOnMachine raises or lowers a held load, at the expense of its root.
func (s *Solver) pivotOnMachine(j int, direction float64) {
	m := &s.machines[j]
	m.root, m.piece = true, s.costs[j].above(s.Loads[j])
	if direction < 0 {
		m.piece = s.costs[j].below(s.Loads[j])
	}
	s.changes = append(s.changes[:0], change{-1, j, direction})
	root := s.passUp(j, -direction)
	s.changes = append(s.changes, root)
	s.advance()
}

// pivotOnTask moves task i to machine type j.
func (s *Solver) pivotOnTask(i, j int) {
	from := s.Shares[i][0].Machine
	cycle := s.machines[from].tree == s.machines[j].tree
	if cycle {
		s.growTree(j, 1)
	}
	if s.machines[from].via == i {
		from = s.machines[from].parent
	}
	s.changes = append(s.changes[:0], change{i, j, 1}, change{i, from, -1})
	relieved, burdened := s.passUp(from, -s.seconds[i][from]), s.passUp(j, s.seconds[i][j])
	s.join(i, j)
	if !cycle {
		s.changes = append(s.changes, relieved, burdened)
		s.advance()
		return
	}
	// Going round the cycle lowers j's load and no other, which never costs more.
	// So it is followed until a flow runs out, and the forest stays a forest.
	s.Loads[j] += s.advance() * (relieved.rate + burdened.rate)
	s.machines[j].piece = s.costs[j].below(s.Loads[j])
}

// advance follows the changes until a flow runs out or a root reaches the end of its piece.
func (s *Solver) advance() (step float64) {
	step = math.Inf(1)
	var blocker change
	for _, c := range s.changes {
		if room := s.room(c); room < step {
			step, blocker = room, c
		}
	}
	for _, c := range s.changes {
		if c.task < 0 {
			s.Loads[c.machine] += step * c.rate
		} else {
			flow := s.flow(c.task, c.machine)
			*flow = max(0, *flow+step*c.rate)
		}
	}
	switch m := &s.machines[blocker.machine]; {
	case blocker.task >= 0:
		s.leave(blocker.task, blocker.machine)
	case blocker.rate > 0:
		m.root, s.Loads[blocker.machine] = false, m.piece.to
	default:
		m.root, s.Loads[blocker.machine] = false, m.piece.from
	}
	return step
}

// room is how far a change can go.
func (s *Solver) room(c change) float64 {
	switch {
	case c.task >= 0 && c.rate < 0:
		return *s.flow(c.task, c.machine) / -c.rate
	case c.task < 0 && c.rate > 0:
		return max(0, s.machines[c.machine].piece.to-s.Loads[c.machine]) / c.rate
	case c.task < 0 && c.rate < 0:
		return max(0, s.Loads[c.machine]-s.machines[c.machine].piece.from) / -c.rate
	}
	return math.Inf(1)
}

func (s *Solver) flow(i, j int) *float64 {
	at := slices.IndexFunc(s.Shares[i], func(share Share) bool { return share.Machine == j })
	return &s.Shares[i][at].Flow
}

func (s *Solver) join(i, j int) {
	if len(s.Shares[i]) == 1 {
		first := &s.machines[s.Shares[i][0].Machine]
		first.split = append(first.split, i)
	}
	s.Shares[i] = append(s.Shares[i], Share{Machine: j})
	s.machines[j].split = append(s.machines[j].split, i)
}

func (s *Solver) leave(i, j int) {
	unlink := func(m *machine) { m.split = slices.DeleteFunc(m.split, func(task int) bool { return task == i }) }
	s.Shares[i] = slices.DeleteFunc(s.Shares[i], func(share Share) bool { return share.Machine == j })
	unlink(&s.machines[j])
	if len(s.Shares[i]) == 1 {
		s.Shares[i][0].Flow = s.demand[i]
		unlink(&s.machines[s.Shares[i][0].Machine])
	}
}
