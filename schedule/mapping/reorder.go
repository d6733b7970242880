package mapping

import "math"

// The search for workflows: list scheduling in many orders, then annealing of the best sequence.

func (s *searcher) searchWorkflow(passEffort int, budget phase) {
	s.tryHeuristics(budget)
	budget = s.needed(budget, 2e5)
	share := 0.25
	if s.block() > longestUsefulBlock {
		share = 0.9
	}
	s.reorder(passEffort, budget.part(share))
	heat := 1.0
	for _, share := range []float64{0.15, 0.2, 0.4, 1} {
		was := s.makespan
		if round := budget.part(share); !s.done() && !round.over() {
			s.newOrderAnnealer().anneal(heat, round)
		}
		// A long sequence that did not get back to where it started had too few steps for its temperature.
		if s.makespan == was && s.block() < len(s.Tasks) {
			heat /= 4
		}
	}
}

// reorder is forward-backward improvement, after Li and Willis, "An iterative scheduling technique for
// resource-constrained project scheduling" (1992). Each pass list-schedules in the reverse order of the last one's
// ends, which packs the critical tasks closer together. When that stops paying it restarts from perturbed ranks.
//
// A task goes where start + weight·time is least. HEFT's weight is 1, and each restart tries another.
// With more, a task waits for a machine that suits it, which leaves machine time for the rest.
func (s *searcher) reorder(passEffort int, budget phase) {
	back, mean := s.reversed(), s.meanSeconds()
	weight, bestWeight := 1.0, 1.0
	pass := func(in *instance, order []int, keep Schedule) Schedule {
		b := in.newPartialWithGaps()
		if keep == nil {
			b.placeAll(order, rule{start: 1, time: weight})
		} else {
			b.placeAgain(order, keep)
		}
		budget.spend(b.effort() + 100*len(order))
		if in != back && s.consider(b.schedule) {
			bestWeight = weight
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
			next := turn(s.instance, backwards, misses > 0 || s.random.IntN(2) == 0)
			if next.Makespan() < current.Makespan()*(1-gapTolerance) {
				current, misses = next, -1
			}
		}
		if affordable() {
			weight = max(bestWeight*math.Exp(0.5*s.random.NormFloat64()), 1)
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
func (b *partial) placeAgain(order []int, had Schedule) {
	for _, t := range order {
		a := b.arrival(t)
		b.place(t, b.earliestOn(had[t].Machine, t, &a, earliestEnd).Assignment)
	}
}
