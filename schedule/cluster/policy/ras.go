package policy

import "github.com/perfkit/perfkit/schedule/cluster"

// RAS is resource-aware adaptive scheduling, by Polo et al. A job's utility is the share that it holds of the slots
// that it needs to meet its soft deadline, which are never more than it has tasks to run. The job with the least
// gets the next slot, jobs that have enough share the rest, and no task goes where it would overload a resource.
//
// Departure: slots are placed one at a time as they come free, not all together in each control cycle.
func RAS(c *cluster.Cluster) *Scheduler {
	p := New(c).AvoidOverload()
	need := slotsNeeded(p, typicalSeconds(c))
	p.JobOrder = func(s *cluster.Stage) float64 {
		held := float64(s.Job().Running())
		if needed := min(need(s.Job()), float64(s.Tasks()-s.Done())); held < needed {
			return held / needed
		}
		return 1 + held
	}
	return p
}

// typicalSeconds returns a function that gives the time of a unit of work on the cluster's mean slot.
func typicalSeconds(c *cluster.Cluster) func(*cluster.Profile) float64 {
	spec := c.Spec()
	slots := kinds(c, func(kind int) float64 { return float64(spec.Machines[kind].Count * spec.Width(kind)) })
	return func(profile *cluster.Profile) float64 {
		count, rate := 0.0, 0.0
		for kind, n := range slots {
			if profile.RunsOn(kind) {
				count, rate = count+n, rate+n/profile.Seconds(kind)
			}
		}
		return count / rate
	}
}
