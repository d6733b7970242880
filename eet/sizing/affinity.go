package sizing

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/internal/balance"
)

// relaxation is the linear relaxation of affinity routing: machines can be rented in fractions.
type relaxation struct {
	*instance
	solver *balance.Solver
	costs  []balance.Cost
	err    error // the first failure to evaluate a fleet
}

// newRelaxation returns nil if some task type cannot run on any machine up to most.
func (m *instance) newRelaxation(most eet.Fleet) *relaxation {
	if len(m.system(most).Stranded()) > 0 {
		return nil
	}
	var seconds [][]float64
	var demand []float64
	for i, share := range m.Mix {
		if share > 0 {
			row := slices.Clone(m.Matrix.Seconds[i])
			for j, count := range most {
				if count == 0 {
					row[j] = math.Inf(1)
				}
			}
			seconds, demand = append(seconds, row), append(demand, share)
		}
	}
	return &relaxation{m, balance.New(seconds, demand, m.prices), make([]balance.Cost, len(most)), nil}
}

// dualBound is a proven bound on the cost of the fleets of a node, as a function of their throughput.
type dualBound struct{ slope, offset float64 }

func (l dualBound) at(throughput float64) float64 { return l.slope*throughput + l.offset }

// relax rents the cheapest fractions within a node for a throughput. The bound is Lagrangian: it holds
// for any dual prices of machine time, so it does not rest on the solver having found the best.
func (r *relaxation) relax(b *node, throughput float64) (point []float64, bound dualBound) {
	// Going over a node's limit is allowed, at a price that rarely pays. A higher one would cost precision.
	penalty := 1e4 * max(floats.Max(r.prices), 1)
	for j := range r.costs {
		free, limit := float64(b.least[j])/throughput, float64(b.most[j])/throughput
		r.costs[j] = balance.Cost{Free: free, Limit: limit, Price: r.prices[j], Penalty: penalty}
	}
	r.solver.Solve(r.costs)
	bound.slope, point = r.solver.DualValue(), make([]float64, len(r.costs))
	for j, price := range r.prices {
		least, most := float64(b.least[j]), float64(b.most[j])
		reducedCost := price - r.solver.Prices[j]
		if math.Abs(reducedCost) > 1e-11*price { // rounding times an unlimited count would ruin the bound
			bound.offset += min(reducedCost*least, reducedCost*most)
		}
		point[j] = min(max(r.solver.Loads[j]*throughput, least), most)
	}
	return point, bound
}

// tighten is reduced-cost fixing: it drops the counts at which a fleet would cost over the bound by more than slack.
func (r *relaxation) tighten(b *node, point []float64, slack float64) {
	for j, price := range r.prices {
		reducedCost := price - r.solver.Prices[j]
		room := slack / math.Abs(reducedCost)
		switch {
		case !(room < float64(b.most[j]-b.least[j])) || math.Abs(reducedCost) <= 1e-11*price:
		case reducedCost > 0:
			b.most[j] = b.least[j] + int(room)
		default:
			b.least[j] = b.most[j] - int(room)
		}
	}
	b.confine(point)
}

func (r *relaxation) route(fleet eet.Fleet) Choice {
	choice, err := r.evaluate(fleet)
	r.err = cmp.Or(r.err, err)
	return choice
}

// cheapest prepares the search for the cheapest fleet that has a throughput and is enough.
func (r *relaxation) cheapest(throughput float64, enough func(eet.Fleet) bool) *search {
	s := r.cheapestSearch(r.prices, enough)
	s.relax = func(b *node) []float64 {
		point, bound := r.relax(b, throughput)
		lowest := bound.at(throughput)
		b.bound = max(b.bound, lowest)
		if b.bound > min(s.cutoff(), r.cost(b.most)*(1+tolerance)) {
			return nil
		}
		r.tighten(b, point, s.cutoff()-lowest)
		s.consider(rounded(point, math.Ceil))
		if r.Routing != Affinity && !r.trim(b, throughput, s) {
			return nil
		}
		b.confine(point)
		return point
	}
	return s
}

// trim narrows a node of fleets behind one queue, for which the best routing is only a loose bound. It rests on this:
// no further machine lowers the throughput. It reports false if no fleet is left that is enough and cheaper.
func (r *relaxation) trim(b *node, throughput float64, s *search) bool {
	for j, price := range r.prices {
		if spare := (s.cutoff() - r.cost(b.least)) / price; spare < float64(b.most[j]-b.least[j]) {
			b.most[j] = b.least[j] + int(max(0, spare))
		}
	}
	if r.route(b.most).Throughput < throughput {
		return false
	}
	for j, most := range b.most {
		fleet := slices.Clone(b.most)
		b.least[j] += sort.Search(most-b.least[j], func(more int) bool {
			fleet[j] = b.least[j] + more
			return r.route(fleet).Throughput >= throughput
		})
	}
	b.bound = max(b.bound, r.cost(b.least))
	return true
}

// confine moves a point into the node.
func (b *node) confine(point []float64) {
	for j := range point {
		point[j] = min(max(point[j], float64(b.least[j])), float64(b.most[j]))
	}
}

// aimHigher looks for a first fleet among those that the relaxation gives for ever higher throughputs.
func (r *relaxation) aimHigher(ctx context.Context, s *search, most eet.Fleet, throughput float64) {
	for spare := 1.0 / 1024; s.incumbent == nil && spare < 16 && ctx.Err() == nil; spare *= 1.5 {
		point, _ := r.relax(&node{least: make(eet.Fleet, len(most)), most: most}, throughput*(1+spare))
		s.consider(rounded(point, math.Ceil))
	}
}

// cheapestRouted starts from a fleet that is known to do, if it is given one.
func (m *instance) cheapestRouted(ctx context.Context, throughput float64, known eet.Fleet) (Choice, error) {
	r := m.newRelaxation(m.most)
	need := throughput * (1 - tolerance)
	enough := func(fleet eet.Fleet) bool { return r.route(fleet).Throughput >= need }
	if r == nil {
		return Choice{}, ErrNoFleet
	}
	s := r.cheapest(need, enough)
	if known != nil {
		s.consider(known)
	}
	point, _ := r.relax(&node{least: make(eet.Fleet, len(m.most)), most: m.most}, throughput)
	s.consider(rounded(point, math.Ceil))
	if m.Routing != Affinity {
		r.aimHigher(ctx, s, m.most, throughput)
		if whole, err := m.cheapestQueued(ctx, throughput); err == nil {
			s.consider(whole.Fleet)
		}
	}
	if s.incumbent == nil {
		s.consider(m.most)
	}
	if s.incumbent == nil {
		return Choice{}, cmp.Or(r.err, ErrNoFleet)
	}
	found, err := s.run(ctx, m.most)
	m.dropFree(found.Fleet, enough)
	return found, cmp.Or(r.err, err)
}

func (m *instance) fastestRouted(ctx context.Context, budget float64) (Choice, error) {
	most := m.affordable(budget)
	r := m.newRelaxation(most)
	if r == nil {
		return Choice{}, ErrNoFleet
	}
	ceiling := r.route(most).Throughput
	// The objective is minus the throughput.
	s := &search{gain: func(value float64) float64 { return -value * tolerance }, weights: m.prices}
	s.objective = func(fleet eet.Fleet) float64 {
		if m.cost(fleet) <= budget {
			if throughput := r.route(fleet).Throughput; throughput > 0 {
				return -throughput
			}
		}
		return math.Inf(1)
	}
	s.relax = func(b *node) []float64 {
		if m.cost(b.least) > budget {
			return nil
		}
		// Newton's method: each dualBound proves a lower ceiling, until it is one that the budget pays for.
		for throughput := min(ceiling, -b.bound); ; {
			point, bound := r.relax(b, throughput)
			proven := min(throughput, (budget-bound.offset)/bound.slope)
			if !(bound.at(throughput) > budget) {
				proven = throughput
			}
			b.bound = -proven
			if b.bound > s.cutoff() || !(proven > ceiling*tolerance*tolerance) {
				return nil
			}
			if proven >= throughput*(1-tolerance/10) {
				if s.incumbent != nil {
					r.tighten(b, point, budget-bound.at(-s.cutoff()))
				}
				return point
			}
			throughput = proven
		}
	}
	found, err := s.run(ctx, most)
	if err := cmp.Or(r.err, err); err != nil || found.Gap > 0 {
		return found, err
	}
	cheapest, err := m.cheapestRouted(ctx, -s.value, found.Fleet)
	return Choice{Fleet: cheapest.Fleet}, err
}
