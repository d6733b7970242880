package sizing

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/internal/drain"
	"github.com/perfkit/perfkit/internal/list"
)

// bag is a number of tasks and the time allowed for them.
type bag struct {
	tasks   int
	seconds float64
}

// useful is the most machines of each type that a bag can keep busy.
func (m *instance) useful(b bag) eet.Fleet {
	return list.Map(m.most, func(count int) int { return min(count, b.tasks) })
}

// longestTask is the expected time of a bag's longest task if each ran on its best machine type up to most.
func (m *instance) longestTask(most eet.Fleet, tasks int) float64 {
	best := slices.Repeat([]float64{math.Inf(1)}, len(m.Mix))
	for i, row := range m.Matrix.Seconds {
		for j, count := range most {
			if count > 0 {
				best[i] = min(best[i], row[j])
			}
		}
	}
	times := drain.NewTimes(best, m.Mix)
	if times.Mean == 0 {
		return math.Inf(1)
	}
	return drain.Longest([]drain.Times{times}, []float64{float64(tasks)})
}

// cheapestQueuedBag rests on this: with the tail L of package drain, a makespan within τ means
//
//	sum_j n_j (τ - L + r_j) / m_j >= tasks.
//
// L grows with every count, so a node's smallest fleet bounds it, and leaves a knapsack.
func (m *instance) cheapestQueuedBag(ctx context.Context, b bag) (Choice, error) {
	types, most, limit := drain.Shared(m.Matrix.Seconds, m.Mix), m.useful(b), b.seconds*(1+tolerance)
	enough := func(fleet eet.Fleet) bool { return drain.Makespan(types, fleet, b.tasks) <= limit }
	s := m.cheapestSearch(list.Map(types, func(t drain.Times) float64 { return t.Residual }), enough)
	for j, t := range types {
		if t.Mean == 0 || t.Mean > limit {
			most[j] = 0
		}
	}
	coverWithTail := func(n *node, tail float64) (eet.Fleet, float64) {
		// A machine always finishes one task, which matters when each has only one.
		values := list.Map(types, func(t drain.Times) float64 { return max(1, (limit-max(0, tail-t.Residual))*t.Rate()) })
		return m.cover(ctx, values, n.least, n.most, float64(b.tasks))
	}
	s.relax = func(n *node) []float64 {
		if n.least.Machines() > b.tasks || drain.Longest(types, counts(n.least)) > limit ||
			m.longestTask(n.most, b.tasks) > limit {
			return nil
		}
		fleet, bound := coverWithTail(n, drain.Tail(types, n.least))
		n.bound = max(n.bound, bound)
		if fleet == nil || n.bound > s.cutoff() {
			return nil
		}
		// Allowing for this fleet's own tail usually gives one that does.
		if padded, _ := coverWithTail(n, drain.Tail(types, fleet)); padded != nil {
			s.consider(padded)
		}
		return counts(fleet)
	}
	found, err := s.run(ctx, most)
	m.dropFree(found.Fleet, enough)
	return found, err
}

// cheapestRoutedBag takes the throughput alone as its bound, since the drain depends on the routing.
func (m *instance) cheapestRoutedBag(ctx context.Context, b bag) (Choice, error) {
	most, limit := m.useful(b), b.seconds*(1+tolerance)
	r := m.newRelaxation(most)
	if r == nil {
		return Choice{}, ErrNoFleet
	}
	enough := func(fleet eet.Fleet) bool { return m.makespan(r.route(fleet), b.tasks) <= limit }
	least := float64(b.tasks) / limit
	s := r.cheapest(least, enough)
	r.aimHigher(ctx, s, most, least) // few fleets near the bound leave time for the drain
	found, err := s.run(ctx, most)
	m.dropFree(found.Fleet, enough)
	return found, cmp.Or(r.err, err)
}

func counts(fleet eet.Fleet) []float64 {
	return list.Map(fleet, func(count int) float64 { return float64(count) })
}

// within returns the names and times with every cell above limit unable to run.
func within(m *eet.Matrix, limit float64) *eet.Matrix {
	m = m.WithOverhead(0) // a copy
	for _, row := range m.Seconds {
		for j, seconds := range row {
			if seconds > limit {
				row[j] = math.Inf(1)
			}
		}
	}
	return m
}

// makespan is the expected time of a bag. With a routing table, each machine type works through its own share.
func (p Problem) makespan(c Choice, tasks int) float64 {
	if c.Table == nil {
		return p.system(c.Fleet).ExpectedMakespanSeconds(tasks)
	}
	return p.system(c.Fleet).RoutedMakespanSeconds(*c.Table, tasks)
}
