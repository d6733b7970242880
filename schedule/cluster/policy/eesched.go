package policy

import (
	"slices"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// EESched (Yigitbasi et al.) has a free machine take the type of task at which it is most efficient, compared
// with the cluster's best. A new task takes the open machine that spends least on it.
//
// Departure: efficiency is joules a task, from the machine type's power, in place of records a joule.
func EESched(c *cluster.Cluster) *Scheduler {
	joules := func(profile *cluster.Profile) []float64 {
		return kinds(c, func(kind int) float64 {
			if !profile.RunsOn(kind) {
				return never
			}
			return profile.Seconds(kind) * c.Options().Watts[kind] / float64(c.Spec().Width(kind))
		})
	}
	waste := byKind(func(profile *cluster.Profile) []float64 {
		const nudge, free = 1e-13, 1e-100 // of equals the earlier type goes first; a machine may have 0 W
		spent := joules(profile)
		least := slices.Min(spent)
		return kinds(c, func(kind int) float64 {
			return (spent[kind] + free) / (least + free) * (1 + nudge*float64(profile.Type()))
		})
	})
	p := FCFS(c)
	p.Line, p.Suits = taskType, byKind(joules)
	p.Wants = func(s *cluster.Stage, m int) float64 { return waste(s, c.Kind(m)) }
	return p
}
