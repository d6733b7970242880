package eet

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/eet/internal/balance"
)

// Routing is the best way to send task types to machine types.
type Routing struct {
	Throughput  float64     // tasks a second; 0 when some task type of the mix can run nowhere in the fleet
	Shares      [][]float64 // the part of each task type that goes to each machine type; all 0 for a type outside the mix
	Utilization []float64   // the part of the time that each machine type is busy at that throughput
}

// Route finds the highest throughput T with flows x_ij >= 0, in tasks a second, such that
//
//	sum_j x_ij = T w_i  for each task type,    sum_i x_ij e_ij <= n_j  for each machine type.
//
// The answer is checked: the shares reach the throughput, and dual prices of machine time
// prove that no others reach a millionth more. It is an error if that proof fails.
func (s System) Route() (Routing, error) {
	routing := Routing{Shares: grid(len(s.Mix), len(s.Fleet)), Utilization: make([]float64, len(s.Fleet))}
	if len(s.Stranded()) > 0 {
		return routing, nil
	}
	tasks, machines := positive(s.Mix), positive(s.Fleet)
	// A pool of n machines is one machine that is n times as fast.
	pooled, demand := grid(len(tasks), len(machines)), pick(s.Mix, tasks)
	for a, i := range tasks {
		for b, j := range machines {
			pooled[a][b] = s.Matrix.Seconds[i][j] / float64(s.Fleet[j])
		}
	}
	solver, err := minimizeMaxLoad(pooled, demand)
	if err != nil {
		return routing, err
	}
	routing.Throughput = 1 / floats.Max(solver.Loads)
	for b, j := range machines {
		routing.Utilization[j] = solver.Loads[b] * routing.Throughput
	}
	for a, i := range tasks {
		for _, share := range solver.Shares[a] {
			routing.Shares[i][machines[share.Machine]] = share.Flow / demand[a]
		}
	}
	return routing, nil
}

// minimizeMaxLoad makes the highest load as low as it can be, by Newton's method on that load. Any dual prices p
// prove the floor sum_i d_i min_j(p_j e_ij) / sum_j p_j. Minimising the load above the floor
// gives prices that prove a higher one, until no load is above it.
func minimizeMaxLoad(seconds [][]float64, demand []float64) (*balance.Solver, error) {
	const mostRounds, exact, acceptable = 100, 1e-12, 1e-6
	penalties := typicalSpeeds(seconds)
	solver := balance.New(seconds, demand, penalties)
	costs := make([]balance.Cost, len(penalties))
	floor := 0.0
	for range mostRounds {
		if proven := solver.DualValue() / floats.Sum(solver.Prices); proven > floor { // NaN if all prices are 0
			floor = proven
		}
		if floats.Max(solver.Loads) <= floor*(1+exact) {
			break
		}
		// Without the margin, a rounding error's worth of a task could spill onto a machine a billion times slower.
		limit := floor * (1 + exact/10)
		for j := range costs {
			costs[j] = balance.Cost{Free: limit, Limit: limit, Penalty: penalties[j]}
		}
		solver.Solve(costs)
		solver.Recount()
	}
	if highest := floats.Max(solver.Loads); !(highest <= floor*(1+acceptable)) {
		return nil, fmt.Errorf("routing did not converge: the best throughput is between %g and %g a second",
			1/highest, 1/floor)
	}
	return solver, nil
}

// typicalSpeeds gives each machine type's mean speed relative to each task's best machine.
func typicalSpeeds(seconds [][]float64) []float64 {
	speeds := make([]float64, len(seconds[0]))
	for _, row := range seconds {
		best := floats.Min(row)
		for j, cell := range row {
			if CanRun(cell) {
				speeds[j] += best / cell
			}
		}
	}
	for j, speed := range speeds {
		speeds[j] = max(speed, math.SmallestNonzeroFloat32) // it may be able to run nothing
	}
	return speeds
}

// positive returns the indexes of the values above 0.
func positive[T int | float64](values []T) (indexes []int) {
	for at, value := range values {
		if value > 0 {
			indexes = append(indexes, at)
		}
	}
	return indexes
}

// grid returns rows of zeros that lie together in memory.
func grid(rows, columns int) [][]float64 {
	cells, all := make([]float64, rows*columns), make([][]float64, rows)
	for i := range all {
		all[i] = cells[i*columns : (i+1)*columns : (i+1)*columns]
	}
	return all
}
