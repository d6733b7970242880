package mapping

import (
	"cmp"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The annealing's settings. Temperatures are shares of the gap to the bound, or of a mean task if that is less.
const (
	hottestShift, coldestShift = 0.12, 0.004
	costWeight                 = 1.5
)

// shifter anneals a plan's makespan. A step moves a task to another machine or
// place in the order, or exchanges two tasks. Its allowance is drawn first, so
// that a hopeless step is dropped on the machines' loads alone or part way through its replay.
type shifter struct {
	*searcher
	plan
	times     *replay
	position  []int
	current   float64   // the plan's makespan
	load      []float64 // by machine
	left      []float64 // scratch space by machine
	trial     []float64 // each task's end in the step being tried
	critical  []int     // tasks without slack, when last looked at
	spent     int
	allPrices float64 // of all machines together
}

func (s *searcher) newShifter() *shifter {
	supply := s.newSupply(s.prices)
	return &shifter{
		searcher: s, plan: s.planOf(s.best), times: s.newReplay(), allPrices: supply[len(supply)-1].rate,
		load: make([]float64, s.machines()), left: make([]float64, s.machines()), trial: make([]float64, len(s.Tasks)),
	}
}

// tidy sorts the order by time, so that neighbours in it run at about the same moment, and finds the critical tasks.
func (s *shifter) tidy() {
	s.current = s.times.measure(s.plan)
	start, end := s.times.start, s.times.end
	slices.SortStableFunc(s.order, func(a, b int) int { return cmp.Compare(start[a]+end[a], start[b]+end[b]) })
	s.position, s.critical = positions(s.order), s.critical[:0]
	clear(s.load)
	for t, m := range s.machine {
		if s.load[m] += s.times.taken[t]; s.times.slack(t, s.current) <= s.current*rounding {
			s.critical = append(s.critical, t)
		}
	}
	copy(s.trial, end)
	s.spent += 2*s.passEffort() + 40*len(s.order) + s.machines()
}

func (s *shifter) anneal(budget phase) {
	record, shortest := s.plan.clone(), s.makespan
	scale := min(s.makespan-s.floor, floats.Sum(s.fastest)/float64(len(s.Tasks)))
	for progress := 0.0; progress < 1 && shortest > s.floor*(1+closeEnough); progress = budget.progress() {
		temperature := scale * between(hottestShift, coldestShift, progress)
		s.spent = 0
		s.tidy()
		for enough := 8 * s.spent; s.spent < enough; {
			if s.step(s.current + s.allowance(temperature)); s.current < shortest {
				shortest = s.current
				copy(record.order, s.order)
				copy(record.machine, s.machine)
			}
		}
		budget.spend(s.spent)
	}
	s.consider(s.times.schedule(record))
}

// near draws a place in the order around another: mostly close by, sometimes anywhere.
func (s *shifter) near(at int, d *dice) int {
	reach := min(2<<d.roll(bits.Len(uint(len(s.order)))), len(s.order))
	first, last := max(at-reach, 0), min(at+reach, len(s.order)-1)
	return first + d.roll(last-first+1)
}

// anotherMachine draws the machine of a parent or child, of any task, or any at all.
func (s *shifter) anotherMachine(t int, d *dice) int {
	switch kind, parents, children := d.roll(6), s.parents[t], s.children[t]; {
	case kind == 0 && len(parents) > 0:
		return s.machine[parents[d.roll(len(parents))].task]
	case kind == 1 && len(children) > 0:
		return s.machine[children[d.roll(len(children))].task]
	case kind == 2:
		return s.machine[d.roll(len(s.machine))]
	}
	return d.roll(len(s.load))
}

// step tries one change, and keeps it if the makespan stays within limit.
func (s *shifter) step(limit float64) {
	s.spent += 50
	d := dice(s.random.Uint64())
	t := d.roll(len(s.order))
	if d.roll(2) == 0 {
		t = s.critical[d.roll(len(s.critical))]
	}
	from, other := s.machine[t], t
	to, at := s.anotherMachine(t, &d), s.position[t]
	d = dice(s.random.Uint64())
	goal := s.near(at, &d)
	switch d.roll(4) {
	case 0:
		goal = at
	case 1, 2:
		if other = s.order[goal]; s.machine[other] == from {
			return
		}
		to = s.machine[other]
	}
	if s.secondsOn(t, to) == never || s.secondsOn(other, from) == never {
		return
	}
	fromLoad, toLoad := s.load[from], s.load[to]
	if s.reassign(t, to); other != t {
		s.reassign(other, from)
	}
	// Most steps leave the makespan as it is. Counting the change in cost too gives them a direction.
	limit -= costWeight * (s.prices[s.clusterOf[from]]*(s.load[from]-fromLoad) + s.prices[s.clusterOf[to]]*(s.load[to]-toLoad)) / s.allPrices
	if max(s.load[from], s.load[to]) > limit || !s.tryOrder(t, other, goal, limit) {
		s.reassign(other, to)
		s.reassign(t, from)
		s.load[from], s.load[to] = fromLoad, toLoad
	}
}

func (s *shifter) reassign(t, m int) {
	s.load[s.machine[t]] -= s.times.taken[t]
	s.machine[t], s.times.taken[t] = m, s.secondsOn(t, m)
	s.load[m] += s.times.taken[t]
}

// tryOrder moves task t as near to goal as its edges allow, and other, unless it is t, as near to where t was.
func (s *shifter) tryOrder(t, other, goal int, limit float64) bool {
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

// replayFrom works out the ends from a place in the order on, and keeps them if the makespan stays within limit.
func (s *shifter) replayFrom(first int, limit float64) bool {
	free, left, ends, taken := s.times.onMachine, s.left, s.times.end, s.times.taken
	used := s.machine
	if len(s.load) < len(used) {
		copy(free, s.release)
		copy(left, s.load)
		used = nil
	}
	for _, m := range used {
		free[m], left[m] = s.release[m], s.load[m]
	}
	makespan := 0.0
	for _, t := range s.order[:first] {
		m := s.machine[t]
		free[m], left[m], makespan = ends[t], left[m]-taken[t], later(makespan, ends[t])
	}
	s.spent += 2 * (len(used) + first)
	for at, t := range s.order[first:] {
		m := s.machine[t]
		end := s.readyAt(free[m], s.parents[t], m, s.machine, s.trial) + taken[t]
		s.trial[t], free[m], left[m], makespan = end, end, left[m]-taken[t], later(makespan, end)
		if s.spent += 8 + 2*len(s.parents[t]); end+later(left[m], s.tails[t]) > limit*(1+rounding) {
			for _, t := range s.order[first : first+at+1] {
				s.trial[t] = ends[t]
			}
			return false
		}
	}
	copy(ends, s.trial)
	s.current = makespan
	return true
}
