package policy

import "github.com/perfkit/perfkit/schedule/cluster"

// Medley (Lee et al.) counts what slots do for a job and not how many they are. A free slot goes to the user,
// and then the job, with the lowest progress share, and a new task takes the open machine that runs it fastest.
//
// Departures: speeds come from the profile, and it does not wait for locality.
func Medley(c *cluster.Cluster) *Scheduler {
	p := New(c)
	p.UserOrder = c.ProgressShare
	p.JobOrder = func(s *cluster.Stage) float64 { return s.Job().ProgressShare() }
	p.Suits = func(s *cluster.Stage, kind int) float64 { return s.Profile().Seconds(kind) }
	return p
}
