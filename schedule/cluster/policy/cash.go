package policy

import (
	"cmp"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// CASH is the context-aware scheduler for Hadoop. Machines are labelled by whether their processor or their I/O is
// further ahead of a baseline machine's, and tasks by which of the two bounds them. Like goes to like, and a
// machine with nothing like it takes the oldest task.
//
// Departures: the baseline is the cluster's mean machine, and labels come from the cluster's description in place
// of benchmarks and logs.
func CASH(c *cluster.Cluster) *Scheduler {
	p, spec, cpu := FCFS(c), c.Spec(), processor(c.Spec())
	var baseline cluster.Amounts
	for _, m := range spec.Machines {
		for r, speed := range m.Speeds {
			baseline[r] += float64(m.Count) * cmp.Or(speed, 1)
		}
	}
	labels := kinds(c, func(kind int) float64 {
		ahead := func(r int) float64 { return cmp.Or(spec.Machines[kind].Speeds[r], 1) / baseline[r] }
		for r := range spec.Resources {
			if spec.Paced(r) && ahead(r) > ahead(cpu) {
				return 1
			}
		}
		return 0
	})
	p.Line = func(s *cluster.Stage) int {
		if isBoundBy(s.Profile(), cpu) {
			return 0
		}
		return 1
	}
	p.Suits = func(s *cluster.Stage, kind int) float64 { return float64(p.Line(s) ^ int(labels[kind])) }
	p.Wants = func(s *cluster.Stage, m int) float64 { return p.Suits(s, c.Kind(m)) }
	return p
}
