package balance

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/internal/list"
)

// Sharing is the answer of [Level].
type Sharing struct {
	Shares [][]Share // by task type; its flows are parts of its demand, and add up to 1
	Loads  []float64 // by machine type

	prices []float64 // that prove the highest floor
}

// Level shares out the demand so that the highest load is as low as it can be. It fails unless dual prices prove that
// no other sharing is a millionth lower: any prices p prove the floor sum_i d_i min_j(p_j e_ij) / sum_j p_j.
func Level(seconds [][]float64, demand []float64) (Sharing, error) {
	const acceptable = 1e-6
	work := make([][]float64, len(seconds))
	for i, row := range seconds {
		work[i] = floats.ScaleTo(make([]float64, len(row)), demand[i], row)
	}
	best := level(work)
	if highest, floor := floats.Max(best.Loads), floorOf(work, best.prices); !(highest <= floor*(1+acceptable)) {
		return best, fmt.Errorf("routing did not converge: the best throughput is between %g and %g a second",
			1/highest, 1/floor)
	}
	return best, nil
}

// floorOf is NaN if all prices are 0.
func floorOf(work [][]float64, prices []float64) (floor float64) {
	for _, row := range work {
		_, cost := cheapest(row, prices)
		floor += cost
	}
	return floor / floats.Sum(prices)
}

// level keeps the simplex to few rows, because its time grows almost with their square. Many task types move in
// groups, each one row, and a group is split until all its members are where the prices want them. This is aggregation
// and iterative disaggregation. A sample's prices give the first groups.
func level(work [][]float64) Sharing {
	const rowsEach, stride = 100, 8 // up to so many rows for each machine type, groups gain nothing
	if len(work) <= rowsEach*len(work[0]) {
		return levelRows(work, nil)
	}
	var sample [][]float64
	for i := 0; i < len(work); i += stride {
		sample = append(sample, work[i])
	}
	best := level(sample)
	groups := firstGroups(work, best.prices)
	for before := 0; len(groups) > before; {
		best = levelRows(list.Map(groups, func(group []int) []float64 { return together(work, group) }), best.prices)
		before, groups = len(groups), best.split(work, groups)
	}
	shares := make([][]Share, len(work))
	for g, group := range groups {
		for _, i := range group {
			shares[i] = best.Shares[g]
		}
	}
	best.Shares = shares
	return best
}

func together(work [][]float64, group []int) []float64 {
	sum := make([]float64, len(work[0]))
	for _, i := range group {
		floats.Add(sum, work[i])
	}
	return sum
}

// firstGroups goes by each task type's cheapest machine type, and for the closest calls also by its next cheapest.
func firstGroups(work [][]float64, prices []float64) [][]int {
	type call struct {
		task, first, second int
		margin              float64
	}
	calls, others := make([]call, len(work)), slices.Clone(prices)
	for i, row := range work {
		first, cost := cheapest(row, prices)
		others[first] = math.Inf(1)
		second, next := cheapest(row, others)
		others[first], calls[i] = prices[first], call{i, first, second, next / cost}
	}
	// A sample's prices misplace about the square root of the cells.
	margins := slices.Sorted(slices.Values(list.Map(calls, func(c call) float64 { return c.margin })))
	near := margins[min(len(work)-1, int(4*math.Sqrt(float64(len(work)*len(prices)))))]
	return list.Map(list.GroupBy(calls, func(c call) [2]int {
		if c.margin <= near {
			return [2]int{c.first, c.second}
		}
		return [2]int{c.first, -1}
	}), func(group []call) []int { return list.Map(group, func(c call) int { return c.task }) })
}

// split parts each group's members by the machine type that they would rather have, if any.
func (s Sharing) split(work [][]float64, groups [][]int) (parts [][]int) {
	for g, group := range groups {
		parts = append(parts, list.GroupBy(group, func(i int) int {
			j, cost := cheapest(work[i], s.prices)
			for _, share := range s.Shares[g] {
				if s.prices[share.Machine]*work[i][share.Machine] > cost*(1+10*tolerance) {
					return j
				}
			}
			return -1
		})...)
	}
	return parts
}

// levelRows is Newton's method on the highest load: minimising the load above a floor gives prices that prove a
// higher one, until no load is above it. It starts from some prices, or from nil.
func levelRows(work [][]float64, start []float64) Sharing {
	const mostRounds, exact = 100, 1e-12
	penalties := TypicalSpeeds(work)
	if start == nil {
		start = penalties
	}
	solver, costs := New(work, slices.Repeat([]float64{1}, len(work)), start), make([]Cost, len(penalties))
	floor, prices := 0.0, start
	for range mostRounds {
		if proven := floorOf(work, solver.Prices); proven > floor {
			floor, prices = proven, slices.Clone(solver.Prices)
		}
		if floats.Max(solver.Loads) <= floor*(1+exact) {
			break
		}
		// Without the margin, a rounding error's worth of a task could spill onto a machine a billion times slower.
		limit := floor * (1 + exact/10)
		for j := range costs {
			costs[j] = Cost{Free: limit, Limit: limit, Penalty: penalties[j]}
		}
		solver.Solve(costs)
		solver.Recount()
	}
	return Sharing{solver.Shares, solver.Loads, prices}
}

// TypicalSpeeds gives each machine type's mean speed relative to each task's best machine.
func TypicalSpeeds(work [][]float64) []float64 {
	speeds := slices.Repeat([]float64{math.SmallestNonzeroFloat32}, len(work[0])) // one may be able to run nothing
	for _, row := range work {
		best := floats.Min(row)
		for j, cell := range row {
			speeds[j] += best / cell
		}
	}
	return speeds
}
