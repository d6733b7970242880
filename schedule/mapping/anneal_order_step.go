package mapping

import "math/bits"

// near draws a place in the block around another: mostly close by, sometimes anywhere.
func (s *orderAnnealer) near(at int, d *randomBits) int {
	reach := 2 << d.intN(bits.Len(uint(s.to-s.from)))
	first, last := max(at-reach, s.from), min(at+reach, s.to-1)
	return first + d.intN(last-first+1)
}

// anotherMachine draws the machine of a parent or child, of any task, or any at all.
func (s *orderAnnealer) anotherMachine(t int, d *randomBits) int {
	switch kind, parents, children := d.intN(6), s.parents[t], s.children[t]; {
	case kind == 0 && len(parents) > 0:
		return s.machine[parents[d.intN(len(parents))].task]
	case kind == 1 && len(children) > 0:
		return s.machine[children[d.intN(len(children))].task]
	case kind == 2:
		return s.machine[d.intN(len(s.machine))]
	}
	return d.intN(len(s.load))
}

// step tries one change, and keeps it if the makespan stays within limit.
func (s *orderAnnealer) step(limit float64) {
	s.spent += 50
	d := randomBits(s.random.Uint64())
	t := s.order[s.from+d.intN(s.to-s.from)]
	if d.intN(2) == 0 && len(s.critical) > 0 {
		t = s.critical[d.intN(len(s.critical))]
	}
	from, other := s.machine[t], t
	to, at := s.anotherMachine(t, &d), s.position[t]
	d = randomBits(s.random.Uint64())
	goal := s.near(at, &d)
	switch d.intN(4) {
	case 0:
		goal = at
	case 1, 2:
		other = s.order[goal]
		if s.machine[other] == from {
			return
		}
		to = s.machine[other]
	}
	if s.secondsOn(t, to) == never || s.secondsOn(other, from) == never {
		return
	}
	fromLoad, toLoad := s.load[from], s.load[to]
	s.reassign(t, to)
	if other != t {
		s.reassign(other, from)
	}
	// Most steps leave the makespan as it is. Counting the change in cost too gives them a direction.
	cost := s.prices[s.clusterOf[from]]*(s.load[from]-fromLoad) + s.prices[s.clusterOf[to]]*(s.load[to]-toLoad)
	limit -= costWeight * cost / s.allPrices
	if max(s.base[from]+s.load[from], s.base[to]+s.load[to]) > limit || !s.tryOrder(t, other, goal, limit) {
		s.reassign(other, to)
		s.reassign(t, from)
		s.load[from], s.load[to] = fromLoad, toLoad
	}
}

func (s *orderAnnealer) reassign(t, m int) {
	s.load[s.machine[t]] -= s.times.taken[t]
	s.machine[t], s.times.taken[t] = m, s.secondsOn(t, m)
	s.load[m] += s.times.taken[t]
	s.exit[t] = s.exitOf(t)
}

// tryOrder moves task t as near to goal as its edges allow, and other, unless it is t, as near to where t was.
func (s *orderAnnealer) tryOrder(t, other, goal int, limit float64) bool {
	moveTo := func(t, goal int) (from, to int) {
		first, last := s.window(t, s.position)
		from, to = s.position[t], min(max(goal, first), last)
		shift(s.order, s.position, from, to)
		s.spent += 2 * (max(from-to, to-from) + len(s.parents[t]) + len(s.children[t]))
		return from, to
	}
	from, to := moveTo(t, goal)
	otherFrom, otherTo := from, from
	if other != t {
		otherFrom, otherTo = moveTo(other, from)
	}
	if s.replayFrom(min(from, to, otherFrom, otherTo), limit) {
		return true
	}
	shift(s.order, s.position, otherTo, otherFrom)
	shift(s.order, s.position, to, from)
	return false
}

// replayFrom works out the ends from a place in the block on, and keeps them if its longest path stays within limit.
func (s *orderAnnealer) replayFrom(first int, limit float64) bool {
	free, left, ends, taken := s.times.onMachine, s.left, s.times.end, s.times.taken
	if len(s.load) < s.to-s.from {
		copy(free, s.base)
		copy(left, s.load)
	} else {
		for _, t := range s.order[s.from:s.to] {
			free[s.machine[t]], left[s.machine[t]] = s.base[s.machine[t]], s.load[s.machine[t]]
		}
		s.spent += 2 * (s.to - s.from)
	}
	longest := 0.0
	for _, t := range s.order[s.from:first] {
		m := s.machine[t]
		free[m], left[m] = ends[t], left[m]-taken[t]
		longest = later(longest, ends[t]+later(left[m], s.exit[t]))
	}
	s.spent += 2 * (first - s.from)
	changed := s.order[first:s.to]
	for at, t := range changed {
		m := s.machine[t]
		end := s.readyAt(free[m], s.parents[t], m, s.machine, s.trial) + taken[t]
		s.trial[t], free[m], left[m] = end, end, left[m]-taken[t]
		s.spent += 8 + 2*len(s.parents[t])
		longest = later(longest, end+later(left[m], s.exit[t]))
		if before(limit, longest) {
			for _, t := range changed[:at+1] {
				s.trial[t] = ends[t]
			}
			return false
		}
	}
	for _, t := range changed {
		ends[t] = s.trial[t]
	}
	s.current = longest
	return true
}
