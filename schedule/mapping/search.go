package mapping

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// gapTolerance is the share above the lower bound at which a search stops.
const gapTolerance = 1e-5

// searcher holds the best schedule so far, and the bound that it is trying to reach.
type searcher struct {
	*relaxation
	random   *rand.Rand
	best     Schedule
	makespan float64
	lower    float64
}

// consider keeps the schedule if it is the shortest so far, and reports whether it is.
func (s *searcher) consider(schedule Schedule) bool {
	makespan := schedule.Makespan()
	if makespan >= s.makespan {
		return false
	}
	s.best, s.makespan = schedule, makespan
	return true
}

func (s *searcher) done() bool { return s.makespan <= s.lower*(1+gapTolerance) }

// search starts from the heuristics and improves on them. It returns the schedule
// and a lower bound, which it raises if it proves the schedule the shortest.
func (m *relaxation) search(lower float64, random *rand.Rand, budget phase) (Schedule, float64) {
	s := &searcher{relaxation: m, random: random, makespan: never, lower: lower}
	heft := m.newPartialWithGaps()
	s.consider(heft.placeAll(m.rankOrder(m.meanSeconds()), earliestEnd))
	budget.spend(m.effort + heft.effort())
	switch {
	case s.done():
	case m.independent():
		s.searchIndependent(budget)
	default:
		s.searchWorkflow(heft.effort(), budget)
	}
	return s.best, s.lower
}

// tryHeuristics runs those textbook heuristics that take a small part of the budget.
func (s *searcher) tryHeuristics(budget phase) {
	effort := 0
	for _, level := range s.levels() {
		effort += len(level) * (len(s.identical(level))*(10+s.clusters()/2) + 400 + 4*s.clusters())
	}
	effort += 30 * s.machines()
	for _, heuristic := range []func() Schedule{s.minMin, s.sufferage, s.maxMin} {
		if !s.done() && float64(effort) < budget.left()/50 {
			s.consider(heuristic())
			budget.spend(effort)
		}
	}
}

// threshold draws the rise in energy that a step may cause. A rise Δ then passes with probability exp(−Δ/T), the
// Metropolis rule of Kirkpatrick, Gelatt and Vecchi, "Optimization by Simulated Annealing" (1983).
func (s *searcher) threshold(temperature float64) float64 { return temperature * s.random.ExpFloat64() }

// geometric is the cooling schedule: from·(to/from)^progress, as progress goes from 0 to 1.
func geometric(from, to, progress float64) float64 { return from * math.Pow(to/from, progress) }

// randomBits cuts several small random numbers from one draw.
type randomBits uint64

func (d *randomBits) intN(n int) int {
	pick, rest := bits.Mul64(uint64(*d), uint64(n))
	*d = randomBits(rest)
	return int(pick)
}
