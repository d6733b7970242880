package mapping

import (
	"math"
	"slices"
)

// Branch and bound cannot finish with many more tasks than this, or many more different ones.
const mostTasksToProve, mostKindsToProve = 2000, 64

// prover goes through all assignments of independent tasks that could beat the best schedule.
// With few tasks a machine the other bounds are weak, and this closes the gap.
type prover struct {
	*searcher
	budget  phase
	supply  supply
	order   []int     // dearest first
	rest    []float64 // the least cost of the tasks from each place in the order on
	twins   []int     // by place in the order: how many from there on are alike
	machine []int     // by task
	free    []float64 // by machine
	nodes   int
}

// prove raises the bound to the best makespan, which it may improve, if it gets through in time.
func (s *searcher) prove(budget phase) {
	if s.done() || len(s.Tasks) > mostTasksToProve || len(s.twins(s.topological)) > mostKindsToProve {
		return
	}
	p := prover{
		searcher: s, budget: budget, supply: s.newSupply(s.prices), order: descending(s.cost),
		rest: make([]float64, len(s.Tasks)+1), machine: make([]int, len(s.Tasks)), free: slices.Clone(s.release),
	}
	for at, t := range slices.Backward(p.order) {
		p.rest[at] = p.rest[at+1] + s.cost[t]
	}
	for _, run := range s.twins(p.order) {
		for i := range run {
			p.twins = append(p.twins, len(run)-i)
		}
	}
	if p.branch(0, 0, 0) {
		s.floor = s.makespan
	}
}

// branch places the task at one place in the order, given the cost and makespan so far. It returns false if time ran out.
func (p *prover) branch(at int, cost, makespan float64) bool {
	if at == len(p.order) {
		p.consider(p.newReplay().schedule(plan{p.topological, p.machine}))
		return true
	}
	p.budget.spend(40 + 8*len(p.free))
	if p.nodes++; p.nodes%256 == 0 && p.budget.over() {
		return false
	}
	t, lowest := p.order[at], 0
	if at > 0 && p.twins[at-1] > 1 {
		lowest = p.machine[p.order[at-1]] // twins in another order would give the same schedule
	}
	worth := p.supply.until(p.makespan)
	for m, highest := lowest, p.lastWithRoom(t, p.twins[at]); m <= highest; m++ {
		c, free := p.clusterOf[m], p.free[m]
		seconds := p.seconds(t, c)
		end, newCost := later(makespan, free+seconds), cost+seconds*p.prices[c]
		if !before(end, p.makespan) || before(worth, newCost+p.rest[at+1]) || m > max(lowest, p.first[c]) && free == p.free[m-1] {
			continue
		}
		p.machine[t], p.free[m] = m, free+seconds
		inTime := p.branch(at+1, newCost, end)
		if p.free[m] = free; !inTime {
			return false
		}
	}
	return true
}

// lastWithRoom returns the last machine that, with those after it, has time for count twins of task t, or -1.
func (p *prover) lastWithRoom(t, count int) int {
	m := len(p.free) - 1
	for room := 0.0; m >= 0; m-- {
		if left := p.makespan*(1-rounding) - p.free[m]; left > 0 {
			if room += math.Floor(left / p.secondsOn(t, m)); room >= float64(count) {
				break
			}
		}
	}
	return m
}
