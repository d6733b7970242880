package eet

import (
	"math"

	"github.com/perfkit/perfkit/eet/internal/drain"
)

// ExpectedMakespanSeconds is the time that one shared queue takes over a shuffled bag of tasks:
// the paper's makespan plus the drain, while slow machines finish and the others are idle.
// It is never below the expected time of the bag's longest task. With more machines than
// tasks, the fastest take them. For a dispatch overhead, use [Matrix.WithOverhead].
func (s System) ExpectedMakespanSeconds(tasks int) float64 {
	return drain.Makespan(drain.Shared(s.Matrix.Seconds, s.Mix), s.Fleet, tasks)
}

// RoutedMakespanSeconds is the expected time of a bag when each machine type works
// through the tasks that the routing gives it.
func (s System) RoutedMakespanSeconds(routing Routing, tasks int) float64 {
	if routing.Throughput == 0 {
		return math.Inf(1)
	}
	types, taken := make([]drain.Times, len(s.Fleet)), make([]float64, len(s.Fleet))
	column, weights := make([]float64, len(s.Mix)), make([]float64, len(s.Mix))
	for _, j := range positive(s.Fleet) {
		for i, share := range s.Mix {
			column[i], weights[i] = s.Matrix.Seconds[i][j], share*routing.Shares[i][j]
			taken[j] += weights[i] * float64(tasks)
		}
		types[j] = drain.NewTimes(column, weights)
	}
	return max(float64(tasks)/routing.Throughput+drain.Seconds(types, s.Fleet), drain.Longest(types, taken))
}
