package policy

import "github.com/perfkit/perfkit/schedule/cluster"

// RoW (Yigitbasi et al.) runs reduces only on wimpy machines, and is otherwise [FCFS].
//
// Departures: a reduce is any stage that follows another, and wimpy machines are those in the lower half of the
// range of power.
func RoW(c *cluster.Cluster) *Scheduler {
	return confine(FCFS(c), c.Options().Watts, func(s *cluster.Stage) int {
		if s.IsFirst() {
			return anyPool
		}
		return lowerPool
	})
}
