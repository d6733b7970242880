package policy

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// SAMR (Chen et al.) is [LATE] with the weights of a task's phases learnt by each machine from the tasks that it
// has finished. A task is slow if it is 20% slower than the mean, and so is a machine, but at most 30% of them are.
//
// Departures: a machine keeps one set of weights for each number of phases, in place of one for maps and one for
// reduces. The thresholds and the blend of history are ours, and a backup must be expected to end first.
func SAMR(c *cluster.Cluster) *Scheduler { return learnWeights(c, blended(c), cappedSlowness) }

// weights is a memory of the shares of tasks' times that their phases took.
type weights struct {
	learn func(r *cluster.Run, seen []float64)
	of    func(r *cluster.Run) []float64 // nil if nothing is known
}

func learnWeights(c *cluster.Cluster, memory weights, slowAbove func([]float64) float64) *Scheduler {
	p := FCFS(c)
	var seen []float64
	p.OnEnd = append(p.OnEnd, func(r *cluster.Run) {
		if whole := c.Elapsed(r); r.Finished() && len(r.PhaseEnds()) > 0 && whole > 0 {
			seen = append(append(seen[:0], r.PhaseEnds()...), whole)
			for i := len(seen) - 1; i > 0; i-- {
				seen[i] -= seen[i-1]
			}
			floats.Scale(1/whole, seen)
			memory.learn(r, seen)
		}
	})
	left := func(r *cluster.Run) float64 {
		if r.Stage().Profile().Phases() > 1 {
			if w := memory.of(r); w != nil {
				phase, done := c.Progress(r)
				return timeLeft(c, r, floats.Sum(w[:phase])+done*w[phase])
			}
		}
		return timeLeft(c, r, score(c, r))
	}
	return p.Speculate(Speculation{TimeLeft: left, Stragglers: slowerThanMean, SlowAbove: slowAbove})
}

// onMachine returns the index of a run's machine and number of phases.
func onMachine(c *cluster.Cluster, r *cluster.Run) int {
	return (r.Stage().Profile().Phases()-2)*c.Machines() + r.Machine()
}

// blended moves a machine's weights a fifth of the way to those of each task that it finishes.
func blended(c *cluster.Cluster) weights {
	const step = 0.2
	var known [][]float64
	return weights{
		of: func(r *cluster.Run) []float64 { return *at(&known, onMachine(c, r)) },
		learn: func(r *cluster.Run, seen []float64) {
			w := at(&known, onMachine(c, r))
			if *w == nil {
				*w = slices.Clone(seen)
			}
			moveTowards(*w, seen, step)
		},
	}
}

func moveTowards(w, target []float64, step float64) {
	for i := range w {
		w[i] += step * (target[i] - w[i])
	}
}

const clearlySlower = 1.2

// slowerThanMean compares with the running tasks' mean, or with the mean slot if they are all slower than that.
func slowerThanMean(all []Suspect) []Suspect {
	var slowness moments
	for _, one := range all {
		slowness.add(one.Slowness)
	}
	least := clearlySlower * min(slowness.mean(), 1)
	return slices.DeleteFunc(all, func(one Suspect) bool { return one.Slowness < least })
}

func clearlySlow(sorted []float64) float64 { return clearlySlower * stat.Mean(sorted, nil) }

func cappedSlowness(sorted []float64) float64 {
	const mostSlow = 0.3
	return max(clearlySlow(sorted), stat.Quantile(1-mostSlow, stat.Empirical, sorted, nil))
}
