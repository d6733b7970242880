package mapping

import "math"

// The search for workflows: list scheduling in many orders, then annealing of the best plan.

func (s *searcher) searchWorkflow(passEffort int, budget phase) {
	s.tryHeuristics(budget)
	budget = s.needed(budget, 2e5)
	share := 0.25
	if s.stretch() > longestUsefulStretch {
		share = 0.9
	}
	s.reorder(passEffort, budget.part(share))
	heat := 1.0
	for _, share := range []float64{0.15, 0.2, 0.4, 1} {
		was := s.makespan
		if round := budget.part(share); !s.done() && !round.over() {
			s.newShifter().anneal(heat, round)
		}
		// A long plan that did not get back to where it started had too few steps for its temperature.
		if s.makespan == was && s.stretch() < len(s.Tasks) {
			heat /= 4
		}
	}
}

// reorder is list scheduling over and over. From the current schedule it goes backwards
// and forwards through the workflow, each time in the order that the pass before
// suggests, which packs the tasks that hold up the end closer together. When that
// stops paying it starts afresh from perturbed ranks, with another thrift.
//
// Thrift is the weight of a task's time against its start. HEFT's is 1. With more,
// a task waits for a machine that suits it, which leaves machine time for the rest.
func (s *searcher) reorder(passEffort int, budget phase) {
	back, mean := s.reversed(), s.meanSeconds()
	thrift, bestThrift := 1.0, 1.0
	pass := func(in *instance, order []int, keep Schedule) Schedule {
		b := in.newInsertingBoard()
		if keep == nil {
			b.placeAll(order, rule{start: 1, time: thrift})
		} else {
			b.placeAgain(order, keep)
		}
		budget.spend(b.effort() + 100*len(order))
		if in != back && s.consider(b.schedule) {
			bestThrift = thrift
		}
		return b.schedule
	}
	turn := func(in *instance, last Schedule, keepMachines bool) Schedule {
		order := in.orderBy(func(t int) float64 { return -last[t].End })
		if !keepMachines {
			last = nil
		}
		return pass(in, order, last)
	}
	affordable := func() bool { return !s.done() && budget.left() > float64(2*passEffort) }
	for current := s.best; affordable(); {
		for misses := 0; misses < 2 && affordable(); misses++ {
			backwards := turn(back, current, misses > 0)
			if next := turn(s.instance, backwards, misses > 0 || s.random.IntN(2) == 0); next.Makespan() < current.Makespan()*(1-closeEnough) {
				current, misses = next, -1
			}
		}
		if affordable() {
			thrift = max(bestThrift*math.Exp(0.5*s.random.NormFloat64()), 1)
			current = pass(s.instance, s.perturbedOrder(mean), nil)
		}
	}
}

// perturbedOrder ranks the tasks by noisy times: their mean, their least, or those in the best schedule.
func (s *searcher) perturbedOrder(mean []float64) []int {
	kind, noise := s.random.IntN(3), 0.5*s.random.Float64()*s.random.Float64()
	return s.rankOrder(tabulate(len(mean), func(t int) float64 {
		times := [...]float64{mean[t], s.fastest[t], s.best[t].End - s.best[t].Start}
		return times[kind] * math.Exp(noise*s.random.NormFloat64())
	}))
}

// placeAgain places the tasks in a new order on the machines that they had.
func (b *board) placeAgain(order []int, had Schedule) {
	for _, t := range order {
		a := b.arrival(t)
		b.place(t, b.offer(had[t].Machine, t, &a, earliestEnd).Assignment)
	}
}
