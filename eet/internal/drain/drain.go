// Package drain estimates how much longer a bag of tasks takes than its size over
// the throughput, because slow machines are still busy when the queue runs empty.
//
// At that moment a machine of type j has a time left that is the residual life
// of renewal theory, with the distribution
//
//	F_j(x) = sum_i w_i min(x, e_ij) / m_j,   with mean r_j = sum_i w_i e_ij^2 / (2 m_j).
//
// The bag ends with the longest of those times, the [Tail]. The work in them was
// already counted at full throughput, and is taken off again.
package drain

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/perfkit/perfkit/internal/list"
)

// Times is the distribution of the times of the tasks that one machine type takes.
// The zero value takes none.
type Times struct {
	Mean     float64 // m_j
	Residual float64 // r_j
	steps    []step  // by rising time
}

// step is a time, with the share of tasks that take it or longer and their part of the mean.
type step struct{ seconds, share, work float64 }

// NewTimes weighs the given times. It returns the zero value if one with a weight is +Inf.
func NewTimes(seconds, weights []float64) Times {
	var t Times
	total := 0.0
	for i, weight := range weights {
		if weight > 0 {
			t.steps, total = append(t.steps, step{seconds: seconds[i], share: weight}), total+weight
		}
	}
	slices.SortFunc(t.steps, func(a, b step) int { return cmp.Compare(a.seconds, b.seconds) })
	longer, squares := 0.0, 0.0
	for k, s := range slices.Backward(t.steps) {
		share := s.share / total
		longer, t.Mean, squares = longer+share, t.Mean+share*s.seconds, squares+share*s.seconds*s.seconds
		t.steps[k].share, t.steps[k].work = longer, t.Mean
	}
	if total == 0 || math.IsInf(t.Mean, 1) {
		return Times{}
	}
	t.Residual = squares / (2 * t.Mean)
	return t
}

// Shared returns the times of each machine type when all take the same mix.
// seconds has a row for each task type.
func Shared(seconds [][]float64, mix []float64) []Times {
	types, column := make([]Times, len(seconds[0])), make([]float64, len(seconds))
	for j := range types {
		for i, row := range seconds {
			column[i] = row[j]
		}
		types[j] = NewTimes(column, mix)
	}
	return types
}

// Rate is the tasks a second that one machine finishes.
func (t Times) Rate() float64 {
	if t.Mean == 0 {
		return 0
	}
	return 1 / t.Mean
}

// Seconds is the expected time from when the bag would end at full throughput to when it does:
// Tail - (sum_j n_j r_j / m_j) / (sum_j n_j / m_j).
func Seconds(types []Times, counts []int) float64 {
	var throughput, begun float64
	for j, t := range types {
		rate := float64(counts[j]) * t.Rate()
		throughput, begun = throughput+rate, begun+rate*t.Residual
	}
	return max(0, Tail(types, counts)-begun/throughput)
}

// Makespan is the expected time of a bag of tasks that machines take from one queue.
// It is +Inf if none can take them.
func Makespan(types []Times, counts []int, tasks int) float64 {
	counts, machines := fastest(types, counts, tasks)
	if machines == 0 {
		return math.Inf(1)
	}
	taken := list.Map(counts, func(count int) float64 { return float64(count) })
	if machines == tasks { // nothing waits
		return Longest(types, taken)
	}
	throughput := 0.0
	for j, t := range types {
		throughput += taken[j] * t.Rate()
	}
	for j, t := range types {
		taken[j] *= max(1, float64(tasks)*t.Rate()/throughput)
	}
	return max(float64(tasks)/throughput+Seconds(types, counts), Longest(types, taken))
}

// fastest keeps the machines that get one of so many tasks, and counts them.
func fastest(types []Times, counts []int, tasks int) (kept []int, machines int) {
	order := make([]int, 0, len(types))
	for j, t := range types {
		if t.Mean > 0 {
			order = append(order, j)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(types[a].Mean, types[b].Mean) })
	kept = make([]int, len(types))
	for _, j := range order {
		kept[j] = min(counts[j], tasks-machines)
		machines += kept[j]
	}
	return kept, machines
}

// negligible is the chance below which an integral's remainder is dropped.
const negligible = 1e-13

// Longest is the expected time of the longest task when each type takes so many. No bag ends sooner.
func Longest(types []Times, tasks []float64) float64 {
	expected := 0.0
	for s := newSweep(types, tasks); s.next(); {
		logAllShorter := 0.0
		for _, c := range s.begun {
			logAllShorter += c.count * math.Log1p(-min(c.above.share, 1))
		}
		if logAllShorter < math.Log(negligible) {
			return expected + s.high
		}
		expected += (s.high - s.low) * -math.Expm1(logAllShorter)
	}
	return expected
}

// Tail is the expected longest time left on any machine: the integral of 1 - prod_j F_j(x)^n_j.
// It grows with every count.
func Tail(types []Times, counts []int) float64 {
	var nodes, weights [5]float64
	quad.Legendre{}.FixedLocations(nodes[:], weights[:], 0, 1)
	expected := 0.0
	for s := newSweep(types, counts); s.next(); {
		// Many machines make the product fall steeply, so steps follow its slope.
		for x := s.high; x > s.low; {
			chance, slope := s.allDone(x)
			if chance < negligible {
				return expected + x
			}
			from := max(s.low, min(x-1/slope, x*(1-negligible)))
			for k, node := range nodes {
				chance, _ := s.allDone(from + node*(x-from))
				expected += weights[k] * (x - from) * (1 - chance)
			}
			x = from
		}
	}
	return expected
}
