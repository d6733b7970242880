package policy

import "github.com/perfkit/perfkit/schedule/cluster"

// FCFS is Hadoop's first scheduler, FIFO: jobs are served by priority and then in order of submission,
// and the first takes every free slot that it can use.
//
// Departure: a job that fits no open machine does not hold back those behind it, unless it is a gang.
func FCFS(c *cluster.Cluster) *Scheduler {
	p := New(c)
	p.JobOrder = byPriority
	return p
}

func byPriority(s *cluster.Stage) float64 { return -float64(s.Job().Priority()) }
