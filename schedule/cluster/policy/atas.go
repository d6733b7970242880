package policy

import (
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// ATAS is the adaptive task allocation scheduler, by Yang and Chen. It works out a task's approximate end time a
// phase at a time, and backs up those that end last. Machines that are slower than the mean get a backup only
// when no quick one is free.
//
// Departures: the survey's formula mixes units, so here the present phase goes on at its own rate, and each later
// one takes the mean time of those so far. A backup must be expected to end first.
func ATAS(c *cluster.Cluster) *Scheduler {
	left := func(r *cluster.Run) float64 {
		phase, done := c.Progress(r)
		elapsed, began := c.Elapsed(r), 0.0
		if done == 0 {
			return timeLeft(c, r, score(c, r))
		} else if phase > 0 {
			began = r.PhaseEnds()[phase-1]
		}
		phaseEnd := began + (elapsed-began)/done
		return phaseEnd*float64(r.Stage().Profile().Phases())/float64(phase+1) - elapsed
	}
	mean := func(sorted []float64) float64 { return stat.Mean(sorted, nil) }
	return FCFS(c).Speculate(Speculation{TimeLeft: left, SlowAbove: mean, UseSlow: true})
}
