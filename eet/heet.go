package eet

import "github.com/perfkit/perfkit/eet/internal/drain"

// Score is what a system delivers from one first-come-first-served queue of well-shuffled tasks.
//
// A free machine takes whatever task is next, so a machine type that cannot run the
// whole mix stays out of the queue. That is the limit of the formula as a cell grows:
// its machines are counted and deliver nothing. If no type is left the throughput is
// 0 and the times are +Inf.
type Score struct {
	Throughput   float64 // tasks a second: sum_j n_j / m_j, where m_j is the mean time on type j
	HEETSeconds  float64 // n / throughput: a task's time on as many equal machines with this throughput
	SHEETSeconds float64 // HEET / n, which compares fleets of different sizes
}

// Score computes HEET.
func (s System) Score() Score {
	throughput := s.Fleet.Rate(s.Matrix.MeanSeconds(s.Mix))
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
	return drain.Makespan(drain.Shared(s.Matrix.Seconds, s.Mix), s.Fleet, tasks)
}
