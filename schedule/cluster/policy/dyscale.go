package policy

import (
	"cmp"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// DyScale (Yan et al.) keeps fast machines for interactive jobs and slow ones for batch jobs, each pool with
// its own queue. A job is interactive if its priority is above 0, or is 0 and it has at most
// Settings.InteractiveTasks tasks, by default 10.
//
// Departures: the pools are machine types, split halfway between the fastest and the slowest, and not the cores
// of one chip. Each queue is first in, first out, and no pool lends to the other.
func DyScale(c *cluster.Cluster) *Scheduler {
	const defaultInteractive = 10
	most := cmp.Or(c.Options().Settings.InteractiveTasks, defaultInteractive)
	return confine(FCFS(c), grades(c), func(s *cluster.Stage) int {
		if job := s.Job(); job.Priority() > 0 || job.Priority() == 0 && job.Tasks() <= most {
			return upperPool
		}
		return lowerPool
	})
}

const (
	anyPool = iota
	lowerPool
	upperPool
)

// confine splits the machine types at the middle of the range of some figure, and keeps each stage to its pool
// unless nothing there can run it.
func confine(p *Scheduler, figures []float64, poolOf func(*cluster.Stage) int) *Scheduler {
	least, most := never, 0.0
	for kind, m := range p.cluster.Spec().Machines {
		if m.Count > 0 {
			least, most = min(least, figures[kind]), max(most, figures[kind])
		}
	}
	inPool := func(kind, pool int) bool {
		return pool == anyPool || figures[kind] > (least+most)/2 == (pool == upperPool)
	}
	p.Line = func(s *cluster.Stage) int {
		pool := poolOf(s)
		for kind := range figures {
			if inPool(kind, pool) && s.Profile().RunsOn(kind) {
				return pool
			}
		}
		return anyPool
	}
	p.Suits = func(s *cluster.Stage, kind int) float64 { return allowedIf(inPool(kind, p.Line(s))) }
	return p
}
