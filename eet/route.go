package eet

import (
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
	best, err := balance.Level(pooled, demand)
	if err != nil {
		return routing, err
	}
	routing.Throughput = 1 / floats.Max(best.Loads)
	for b, j := range machines {
		routing.Utilization[j] = best.Loads[b] * routing.Throughput
	}
	for a, i := range tasks {
		for _, share := range best.Shares[a] {
			routing.Shares[i][machines[share.Machine]] = share.Flow
		}
	}
	return routing, nil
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
