package mapping

import (
	"math"
	"slices"
)

// partial is a schedule under construction. Tasks are placed after their parents.
type partial struct {
	*instance
	schedule     Schedule
	timelines    []timeline
	availability []availability // of each timeline, side by side for speed
	narrowest    float64        // of the gaps worth keeping
	withGaps     []int          // scratch space of choose
}

// newPartial starts a schedule in which each task goes after the last one of its machine.
func (in *instance) newPartial() *partial {
	b := &partial{instance: in, schedule: make(Schedule, len(in.Tasks)), narrowest: never}
	for c := range in.clusters() {
		b.timelines = append(b.timelines, newTimeline(in.release[in.first[c]:in.first[c+1]]))
		b.availability = append(b.availability, b.timelines[c].availability())
	}
	return b
}

// newPartialWithGaps starts a schedule in which a task may also fill a gap between earlier ones.
func (in *instance) newPartialWithGaps() *partial {
	b := in.newPartial()
	b.narrowest = max(slices.Min(in.fastest)/2, math.SmallestNonzeroFloat64)
	return b
}

// arrival is when a task's data can be on each machine. There are only three
// answers, because only the machine or cluster that holds the last data to
// arrive gains from having it close.
type arrival struct {
	cluster, machine                int // -1 if none gains
	elsewhere, inCluster, onMachine float64
}

// noData is the arrival of a task without parents.
var noData = arrival{cluster: -1, machine: -1}

func (b *partial) arrival(t int) arrival {
	a := noData
	for _, l := range b.parents[t] {
		if parent := &b.schedule[l.task]; parent.End+l.far > a.elsewhere {
			a.elsewhere, a.cluster = parent.End+l.far, b.clusterOf[parent.Machine]
		}
	}
	for _, l := range b.parents[t] {
		parent := &b.schedule[l.task]
		at, machine := parent.End+l.far, -1
		if b.clusterOf[parent.Machine] == a.cluster {
			at, machine = parent.End+l.near, parent.Machine
		}
		if at > a.inCluster {
			a.inCluster, a.machine = at, machine
		}
	}
	if a.machine >= 0 {
		for _, l := range b.parents[t] {
			parent := &b.schedule[l.task]
			a.onMachine = later(a.onMachine, parent.End+b.transfer(l, parent.Machine, a.machine))
		}
	}
	return a
}

func (a *arrival) in(cluster int) float64 {
	if cluster == a.cluster {
		return a.inCluster
	}
	return a.elsewhere
}

// rule ranks the places for a task by start × its start + time × its time, then
// by tie × its time, then by the lowest machine.
type rule struct{ start, time, tie float64 }

var (
	earliestEnd   = rule{start: 1, time: 1}
	earliestStart = rule{start: 1, tie: 1}
	firstIdle     = rule{start: 1}
	leastTime     = rule{time: 1}
)

// choice is a place for a task, with its rank under some rule.
type choice struct {
	Assignment
	key, tie float64
}

func (r rule) rate(machine int, start, seconds float64) choice {
	return choice{Assignment{machine, start, start + seconds}, r.start*start + r.time*seconds, r.tie * seconds}
}

func (c *choice) keepBetter(other choice) {
	if other.key < c.key || other.key == c.key && (other.tie < c.tie || other.tie == c.tie && other.Machine < c.Machine) {
		*c = other
	}
}

// choose returns the best place for task t.
func (b *partial) choose(t int, a *arrival, r rule) Assignment {
	best, bestKey, bestTie := -1, never, never
	b.withGaps = b.withGaps[:0]
	work, row := b.work[t], b.rows[b.row[t]]
	for c, open := 0, b.availability[:len(row)]; c < len(row); c++ {
		ready, seconds := a.in(c), float64(work*row[c])
		if !(r.start*ready+r.time*seconds <= bestKey) || seconds == never {
			continue
		}
		key := r.start*later(ready, open[c].free) + r.time*seconds
		if key < bestKey || key == bestKey && r.tie*seconds < bestTie {
			best, bestKey, bestTie = c, key, r.tie*seconds
		}
		if open[c].mayFit(ready, seconds) {
			b.withGaps = append(b.withGaps, c)
		}
	}
	chosen := b.chooseIn(best, t, a, r)
	for _, c := range b.withGaps {
		bound := r.rate(b.first[c], a.in(c), b.seconds(t, c))
		if c != best && (bound.key < chosen.key || bound.key == chosen.key && bound.tie <= chosen.tie) {
			b.tryGaps(&chosen, c, a.in(c), b.seconds(t, c), r)
		}
	}
	if a.machine >= 0 && a.cluster != best && row[a.cluster] != never && r.start > 0 {
		chosen.keepBetter(b.earliestOn(a.machine, t, a, r))
	}
	return chosen.Assignment
}

// tryGaps improves a choice with the gaps of cluster c, of which only those that begin early enough can count.
func (b *partial) tryGaps(chosen *choice, c int, ready, seconds float64, r rule) {
	tooLate := (chosen.key*(1+rounding) - r.time*seconds) / r.start
	if k, start := b.timelines[c].inGap(ready, seconds, MaxMachines, tooLate); k < MaxMachines {
		chosen.keepBetter(r.rate(b.first[c]+k, start, seconds))
	}
}

// chooseIn returns the place in cluster c where task t starts soonest.
func (b *partial) chooseIn(c, t int, a *arrival, r rule) choice {
	seconds := b.seconds(t, c)
	k, start := b.timelines[c].earliest(a.in(c), seconds)
	chosen := r.rate(b.first[c]+k, start, seconds)
	if a.machine >= 0 && a.cluster == c {
		home := b.earliestOn(a.machine, t, a, r)
		if home.Start < start || home.Start == start && home.Machine < chosen.Machine {
			return home
		}
	}
	return chosen
}

// earliestOn returns the earliest time for task t on machine m.
func (b *partial) earliestOn(m, t int, a *arrival, r rule) choice {
	c := b.clusterOf[m]
	ready, seconds := a.in(c), b.seconds(t, c)
	if m == a.machine {
		ready = a.onMachine
	}
	return r.rate(m, b.timelines[c].startOn(m-b.first[c], ready, seconds), seconds)
}

func (b *partial) place(t int, at Assignment) {
	c := b.clusterOf[at.Machine]
	b.schedule[t] = at
	b.timelines[c].book(at.Machine-b.first[c], at.Start, at.End, b.narrowest)
	b.availability[c] = b.timelines[c].availability()
}

func (b *partial) placeBest(t int, r rule) {
	a := b.arrival(t)
	b.place(t, b.choose(t, &a, r))
}

func (b *partial) placeAll(order []int, r rule) Schedule {
	for _, t := range order {
		b.placeBest(t, r)
	}
	return b.schedule
}

// effort estimates the work that placing the tasks took.
func (b *partial) effort() int {
	total := len(b.Tasks)*(200+2*b.clusters()) + 15*len(b.Edges) + 30*b.machines()
	for c := range b.timelines {
		total += 4 * b.timelines[c].visited
	}
	return total
}
