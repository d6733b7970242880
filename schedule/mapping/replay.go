package mapping

import (
	"cmp"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
)

// sequence is a schedule without its times: each machine runs its tasks in this order, each as soon as it can.
type sequence struct {
	order   []int // all tasks, parents first
	machine []int // by task
}

func (p sequence) clone() sequence { return sequence{slices.Clone(p.order), slices.Clone(p.machine)} }

func (in *instance) sequenceOf(s Schedule) sequence {
	// The sort is stable, so a task that takes no time stays ahead of its children.
	order := slices.Clone(in.topological)
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(s[a].Start, s[b].Start), cmp.Compare(s[a].End, s[b].End))
	})
	return sequence{order, list.Map(s, func(a Assignment) int { return a.Machine })}
}

// replay works out the times of sequences. Its slices are by task and hold the last sequence's.
type replay struct {
	*instance
	taken       []float64 // how long each task runs
	start, end  []float64
	tail        []float64 // the longest path from the task's end to the makespan
	machineTail []float64 // the longest such path that starts with the next task of its machine
	onMachine   []float64 // scratch space by machine
}

func (in *instance) newReplay() *replay {
	byTask := func() []float64 { return make([]float64, len(in.Tasks)) }
	return &replay{in, byTask(), byTask(), byTask(), byTask(), byTask(), make([]float64, in.machines())}
}

// expect sets every task to take its expected time.
func (r *replay) expect(p sequence) {
	for t, m := range p.machine {
		r.taken[t] = r.secondsOn(t, m)
	}
}

// forward sets start and end, and returns the makespan.
func (r *replay) forward(p sequence) float64 {
	free, makespan := r.onMachine, 0.0
	for _, m := range p.machine {
		free[m] = r.release[m]
	}
	for _, t := range p.order {
		m := p.machine[t]
		r.start[t] = r.readyAt(free[m], r.parents[t], m, p.machine, r.end)
		r.end[t] = r.start[t] + r.taken[t]
		free[m], makespan = r.end[t], later(makespan, r.end[t])
	}
	return makespan
}

// readyAt is when machine m, free from the given time, has the data of all the links.
func (in *instance) readyAt(at float64, links []link, m int, machine []int, end []float64) float64 {
	for _, l := range links {
		if end[l.task]+l.far > at {
			at = later(at, end[l.task]+in.transfer(l, machine[l.task], m))
		}
	}
	return at
}

// backward sets tail, following both the edges and the order on each machine.
func (r *replay) backward(p sequence) {
	next := r.onMachine
	for _, m := range p.machine {
		next[m] = 0
	}
	for _, t := range slices.Backward(p.order) {
		m := p.machine[t]
		tail := next[m]
		for _, l := range r.children[t] {
			tail = later(tail, r.transfer(l, m, p.machine[l.task])+r.taken[l.task]+r.tail[l.task])
		}
		r.tail[t], r.machineTail[t], next[m] = tail, next[m], tail+r.taken[t]
	}
}

// measure replays a sequence both ways at the expected times, and returns its makespan.
func (r *replay) measure(p sequence) float64 {
	r.expect(p)
	r.backward(p)
	return r.forward(p)
}

// slack is how much longer task t can take, alone, without delaying the sequence last measured.
func (r *replay) slack(t int, makespan float64) float64 {
	if path := r.end[t] + r.tail[t]; before(path, makespan) {
		return makespan - path
	}
	return 0
}

func (r *replay) schedule(p sequence) Schedule {
	r.expect(p)
	r.forward(p)
	return tabulate(len(p.machine), func(t int) Assignment { return Assignment{p.machine[t], r.start[t], r.end[t]} })
}

// passEffort is the work of one pass over a sequence.
func (in *instance) passEffort() int { return 6*len(in.Tasks) + 2*len(in.Edges) }

// window is the range of places in the order that task t may take, given where each task is.
func (g *graph) window(t int, position []int) (first, last int) {
	first, last = 0, len(position)-1
	for _, l := range g.parents[t] {
		first = max(first, position[l.task]+1)
	}
	for _, l := range g.children[t] {
		last = min(last, position[l.task]-1)
	}
	return first, last
}

// shift moves the task at one place in the order to another, and keeps position up to date.
func shift(order, position []int, from, to int) {
	t := order[from]
	if from < to {
		copy(order[from:], order[from+1:to+1])
	} else {
		copy(order[to+1:], order[to:from])
	}
	order[to] = t
	for at := min(from, to); at <= max(from, to); at++ {
		position[order[at]] = at
	}
}

func positions(order []int) []int {
	position := make([]int, len(order))
	for at, t := range order {
		position[t] = at
	}
	return position
}
