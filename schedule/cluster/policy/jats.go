package policy

import "github.com/perfkit/perfkit/schedule/cluster"

// JATS is job-aware task scheduling, by Nanduri et al.: [FCFS], with [Scheduler.AvoidOverload] as its test of
// whether a task is compatible with those that a machine runs.
//
// Departure: this is the heuristic variant. The other learns the same test with a naive Bayes classifier,
// which has nothing to learn here, since overload follows exactly from the tasks' vectors.
func JATS(c *cluster.Cluster) *Scheduler { return FCFS(c).AvoidOverload() }

// AvoidOverload keeps a task off a machine on which it and the others would ask too much of a shared resource.
func (p *Scheduler) AvoidOverload() *Scheduler {
	if c := p.cluster; c.Has(cluster.Sharing) {
		p.Wants = func(s *cluster.Stage, m int) float64 { return allowedIf(!overloads(c, s.Profile().Demand(), m)) }
	}
	return p
}

// overloads is false on an empty machine, or a task that is too much for any would never run.
func overloads(c *cluster.Cluster, demand cluster.Amounts, m int) bool {
	const roundoff = 1e-9
	used, capacity := c.Used(m), &c.Spec().Machines[c.Kind(m)].Capacity
	for r, resource := range c.Spec().Resources {
		if resource.Shared && demand[r] > 0 && used[r]+demand[r] > capacity[r]*(1+roundoff) {
			return len(c.RunsOn(m)) > 0
		}
	}
	return false
}

// allowedIf is a score that only allows or forbids.
func allowedIf(allowed bool) float64 {
	if allowed {
		return 0
	}
	return never
}
