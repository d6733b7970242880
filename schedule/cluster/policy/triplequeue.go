package policy

import (
	"slices"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// TripleQueue (Tian et al.) keeps a new stage in a waiting queue until one trial task has shown whether it is
// bound by the processor or by I/O. Each of those classes has a queue, and a machine takes from the one of which
// it runs fewer tasks. A job is classed again at each stage.
//
// Departures: the trial shows the class exactly, and a stage on trial may use slots that nothing else wants.
func TripleQueue(c *cluster.Cluster) *Scheduler {
	const untried, classed, onTrial = 0, 1, 2
	const waiting, cpuBound, ioBound = 0, 1, 2
	p, cpu := New(c), processor(c.Spec())
	p.JobOrder = func(s *cluster.Stage) float64 {
		if s.Done() > 0 {
			return classed
		} else if s.Running() > 0 {
			return onTrial
		}
		return untried
	}
	p.Line = func(s *cluster.Stage) int {
		if s.Done() == 0 {
			return waiting
		} else if isBoundBy(s.Profile(), cpu) {
			return cpuBound
		}
		return ioBound
	}
	p.Wants = func(s *cluster.Stage, m int) float64 {
		runs, queue, alike := c.RunsOn(m), p.Line(s), 0.0
		for _, r := range runs {
			if p.Line(r.Stage()) == queue {
				alike++
			}
		}
		return p.JobOrder(s) + alike/float64(len(runs)+1)
	}
	return p
}

// processor returns the index of the resource "cpu", or else of the first.
func processor(spec *cluster.Spec) int {
	return max(0, slices.IndexFunc(spec.Resources, func(r cluster.Resource) bool { return r.Name == "cpu" }))
}

// isBoundBy reports whether a resource takes at least half of a task's time.
func isBoundBy(profile *cluster.Profile, resource int) bool { return profile.Needs()[resource] >= 0.5 }
