package mapping

import (
	"math"
	"slices"
)

// Branch and bound cannot finish with many more tasks than this, or many more different ones.
const mostTasksToProve, mostKindsToProve = 2000, 64

// branchAndBound is a depth-first branch and bound over the assignments of independent tasks. It prunes where
// their cost at the dual prices exceeds the supply up to the best makespan.
// With few tasks a machine the other bounds are weak, and this closes the gap.
type branchAndBound struct {
	*searcher
	budget    phase
	supply    supply
	order     []int     // costliest first
	rest      []float64 // the least cost of the tasks from each place in the order on
	identical []int     // by place in the order: how many from there on are alike
	machine   []int     // by task
	free      []float64 // by machine
	nodes     int
}

// prove raises the bound to the best makespan, which it may improve, if it gets through in time.
func (s *searcher) prove(budget phase) {
	if s.done() || len(s.Tasks) > mostTasksToProve || len(s.identical(s.topological)) > mostKindsToProve {
		return
	}
	p := branchAndBound{
		searcher: s, budget: budget, supply: s.newSupply(s.prices), order: descending(s.cost),
		rest: make([]float64, len(s.Tasks)+1), machine: make([]int, len(s.Tasks)), free: slices.Clone(s.release),
	}
	for at, t := range slices.Backward(p.order) {
		p.rest[at] = p.rest[at+1] + s.cost[t]
	}
	for _, run := range s.identical(p.order) {
		for i := range run {
			p.identical = append(p.identical, len(run)-i)
		}
	}
	if p.branch(0, 0, 0) {
		s.lower = s.makespan
	}
}

// branch places one task of the order, given the cost and makespan so far. It returns false if time ran out.
func (p *branchAndBound) branch(at int, cost, makespan float64) bool {
	if at == len(p.order) {
		p.consider(p.newReplay().schedule(sequence{p.topological, p.machine}))
		return true
	}
	p.budget.spend(40 + 8*len(p.free))
	p.nodes++
	if p.nodes%256 == 0 && p.budget.over() {
		return false
	}
	t, lowest := p.order[at], 0
	if at > 0 && p.identical[at-1] > 1 {
		lowest = p.machine[p.order[at-1]] // identical tasks in another order would give the same schedule
	}
	value := p.supply.until(p.makespan)
	for m, highest := lowest, p.lastWithRoom(t, p.identical[at]); m <= highest; m++ {
		c, free := p.clusterOf[m], p.free[m]
		seconds := p.seconds(t, c)
		end, newCost := later(makespan, free+seconds), cost+seconds*p.prices[c]
		symmetric := m > max(lowest, p.first[c]) && free == p.free[m-1]
		if !before(end, p.makespan) || before(value, newCost+p.rest[at+1]) || symmetric {
			continue
		}
		p.machine[t], p.free[m] = m, free+seconds
		inTime := p.branch(at+1, newCost, end)
		p.free[m] = free
		if !inTime {
			return false
		}
	}
	return true
}

// lastWithRoom returns the last machine that, with those after it, has time for count tasks like t, or -1.
func (p *branchAndBound) lastWithRoom(t, count int) int {
	room := 0.0
	for m, free := range slices.Backward(p.free) {
		if left := p.makespan*(1-rounding) - free; left > 0 {
			room += math.Floor(left / p.secondsOn(t, m))
		}
		if room >= float64(count) {
			return m
		}
	}
	return -1
}
