// Package balance solves the one linear program behind routing and fleet sizing:
// share out divisible task types among machine types so that the loads cost least.
//
//	minimise   sum_j cost_j(load_j),   load_j = sum_i flow_ij seconds_ij
//	subject to sum_j flow_ij = demand_i,   flow >= 0
//
// Each cost is convex and piecewise linear, so every sharing is feasible and a
// [Solver] can go on from its last answer after the costs change.
//
// The method is the primal simplex on a generalised network (Ahuja, Magnanti and
// Orlin, "Network Flows", 1993, chapter 15). The few task types that are split
// join machine types into a forest. In each tree one machine type,
// the root, has a free load and sets the price of a second of its time; the others
// hold their loads, and their prices follow from the split tasks being indifferent.
// A pivot walks at most two paths, where a dense simplex would update a matrix
// with a row for every task type. Prices are only ever multiplied and divided, so
// times may differ by many orders of magnitude.
//
// Callers need not trust the result: any prices give a bound through [Solver.DualValue],
// and any flows can be loaded and checked.
package balance

import (
	"math"
	"slices"
)

// Cost is the cost of a machine type's load: nothing up to Free, Price for each
// unit from there to Limit, and Penalty, which is at least Price, for each unit above.
type Cost struct {
	Free, Limit    float64
	Price, Penalty float64
}

// piece is a stretch of loads over which a cost is linear.
type piece struct{ from, to, slope float64 }

// above returns the piece that a rising load enters.
func (c Cost) above(load float64) piece {
	switch {
	case load < c.Free:
		return piece{math.Inf(-1), c.Free, 0}
	case load < c.Limit:
		return piece{c.Free, c.Limit, c.Price}
	}
	return piece{c.Limit, math.Inf(1), c.Penalty}
}

// below returns the piece that a falling load enters.
func (c Cost) below(load float64) piece {
	switch {
	case load > c.Limit:
		return piece{c.Limit, math.Inf(1), c.Penalty}
	case load > c.Free:
		return piece{c.Free, c.Limit, c.Price}
	}
	return piece{math.Inf(-1), c.Free, 0}
}

// tolerance is the least relative gain that is worth a pivot.
const tolerance = 1e-12

// Share is the part of a task type's demand that one machine type takes.
type Share struct {
	Machine int
	Flow    float64
}

// Solver holds a sharing and improves it. Its exported fields are for reading.
type Solver struct {
	Shares [][]Share // by task type
	Loads  []float64 // by machine type
	Prices []float64 // dual prices: what one more unit of load would cost, by machine type

	seconds  [][]float64
	demand   []float64
	costs    []Cost
	machines []machine
	next     int      // the task type at which the search for a better machine goes on
	stack    []int    // scratch for walking a tree
	changes  []change // scratch for a pivot
}

// New starts with each task type on the machine type where it is cheapest at the
// given prices. Every row of seconds needs a finite cell; +Inf cannot run.
func New(seconds [][]float64, demand, prices []float64) *Solver {
	s := &Solver{
		Shares: make([][]Share, len(seconds)), Loads: make([]float64, len(prices)), Prices: slices.Clone(prices),
		seconds: seconds, demand: demand, machines: make([]machine, len(prices)),
	}
	for j := range s.machines {
		s.machines[j].root = true
	}
	for i, row := range seconds {
		j, _ := cheapest(row, prices)
		s.Shares[i] = []Share{{j, demand[i]}}
	}
	s.Recount()
	return s
}

// cheapest returns where a task costs least. Zero times +Inf is NaN, which is never less.
func cheapest(row, prices []float64) (machine int, cost float64) {
	cost = math.Inf(1)
	for j, price := range prices[:len(row)] {
		if c := price * row[j]; c < cost {
			machine, cost = j, c
		}
	}
	return machine, cost
}

// DualValue is the least that the demand costs at the current prices. Whatever the
// prices, loads that serve the demand have sum_j price_j load_j >= DualValue.
func (s *Solver) DualValue() (value float64) {
	for i, row := range s.seconds {
		_, cost := cheapest(row, s.Prices)
		value += s.demand[i] * cost
	}
	return value
}

// Recount clears the rounding that pivots leave: each task type's flows add up to
// its demand again, and the loads are those of the flows.
func (s *Solver) Recount() {
	clear(s.Loads)
	for i, shares := range s.Shares {
		total := 0.0
		for _, share := range shares {
			total += share.Flow
		}
		for k := range shares {
			shares[k].Flow = shares[k].Flow / total * s.demand[i]
			s.Loads[shares[k].Machine] += shares[k].Flow * s.seconds[i][shares[k].Machine]
		}
	}
}

// Solve minimises the given costs. It gives up after far more pivots than a
// problem of this size takes, which leaves valid flows and prices that prove less.
func (s *Solver) Solve(costs []Cost) {
	s.costs = costs
	for j := range s.machines {
		if s.machines[j].root {
			s.machines[j].piece = costs[j].below(s.Loads[j])
		}
	}
	for range 200 * (len(s.seconds) + 10) * len(costs) {
		s.growForest()
		if !s.releaseMachine() && !s.moveTask() {
			return
		}
	}
	s.growForest()
}

// releaseMachine lets go of the held load whose own cost is furthest from its price.
func (s *Solver) releaseMachine() bool {
	best, bestGain, direction := -1, tolerance, 0.0
	for j, cost := range s.costs {
		if s.machines[j].root {
			continue
		}
		price := s.Prices[j]
		if slope := cost.above(s.Loads[j]).slope; price-slope > bestGain*price {
			best, bestGain, direction = j, 1-slope/price, 1
		} else if slope := cost.below(s.Loads[j]).slope; slope-price > bestGain*slope {
			best, bestGain, direction = j, 1-price/slope, -1
		}
	}
	if best >= 0 {
		s.pivotOnMachine(best, direction)
	}
	return best >= 0
}

// moveTask finds a task type with a cheaper machine type than its own, and moves it.
// It takes the best of the next few, because one pass over all costs many pivots.
func (s *Solver) moveTask() bool {
	const candidates = 4
	task, to, bestRatio, found := -1, 0, 1.0, 0
	for range s.seconds {
		i := s.next
		s.next = (i + 1) % len(s.seconds)
		at := s.Shares[i][0].Machine
		now := s.Prices[at] * s.seconds[i][at]
		j, cost := cheapest(s.seconds[i], s.Prices)
		if cost >= now*(1-tolerance) {
			continue
		}
		if ratio := cost / now; ratio < bestRatio {
			task, to, bestRatio = i, j, ratio
		}
		found++
		if found == candidates {
			break
		}
	}
	if task >= 0 {
		s.pivotOnTask(task, to)
	}
	return task >= 0
}
