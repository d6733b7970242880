package eet

import (
	"math"

	"github.com/perfkit/perfkit/eet/internal/drain"
)

// Score is what a system delivers from one first-come-first-served queue of well-shuffled tasks.
//
// A free machine takes the oldest task that it can run. Where some can run only part of the mix, which the paper
// leaves open, the throughput is that of [System.Queue]. If a task type can run nowhere it is 0, and the times +Inf.
type Score struct {
	Throughput   float64 // tasks a second: sum_j n_j / m_j, where m_j is the mean time on type j
	HEETSeconds  float64 // n / throughput: a task's time on as many equal machines with this throughput
	SHEETSeconds float64 // HEET / n, which compares fleets of different sizes
}

// Score computes HEET.
func (s System) Score() Score {
	throughput := s.Fleet.Rate(s.Matrix.MeanSeconds(s.Mix))
	if s.Selective() != nil {
		throughput = s.Queue().Throughput
	}
	return Score{throughput, float64(s.Fleet.Machines()) / throughput, 1 / throughput}
}

// MakespanSeconds is the paper's time for a bag of tasks, which leaves out the drain.
func (s Score) MakespanSeconds(tasks int) float64 { return float64(tasks) / s.Throughput }

// PhasedThroughput is the tasks a second when the whole fleet runs one task type at a time:
// 1 / sum_i (w_i / sum_j n_j / e_ij). Machines that cannot run a type sit out its phase.
func (s System) PhasedThroughput() float64 {
	seconds := 0.0
	for i, row := range s.Matrix.Seconds {
		if s.Mix[i] > 0 {
			seconds += s.Mix[i] / s.Fleet.Rate(row)
		}
	}
	return 1 / seconds
}

// ExpectedMakespanSeconds is the time that one shared queue takes over a shuffled bag of tasks:
// the paper's makespan plus the drain, while slow machines finish and the others are idle.
// It is never below the expected time of the bag's longest task. With more machines than
// tasks, the fastest take them. For a dispatch overhead, use [Matrix.WithOverhead].
func (s System) ExpectedMakespanSeconds(tasks int) float64 {
	if s.Selective() != nil {
		return s.RoutedMakespanSeconds(s.Queue(), tasks)
	}
	return drain.Makespan(drain.Shared(s.Matrix.Seconds, s.Mix), s.Fleet, tasks)
}

// RoutedMakespanSeconds is the expected time of a bag when each machine type works through its shares of a routing.
func (s System) RoutedMakespanSeconds(r Routing, tasks int) float64 {
	if r.Throughput == 0 {
		return math.Inf(1)
	}
	types, taken := make([]drain.Times, len(s.Fleet)), make([]float64, len(s.Fleet))
	column, weights := make([]float64, len(s.Mix)), make([]float64, len(s.Mix))
	for _, j := range positive(s.Fleet) {
		for i, share := range s.Mix {
			column[i], weights[i] = s.Matrix.Seconds[i][j], share*r.Shares[i][j]
			taken[j] += weights[i] * float64(tasks)
		}
		types[j] = drain.NewTimes(column, weights)
	}
	return max(float64(tasks)/r.Throughput+drain.Seconds(types, s.Fleet), drain.Longest(types, taken))
}
