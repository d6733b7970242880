package policy

import (
	"cmp"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// LsPS shares slots among users in inverse proportion to the mean size of their finished jobs, in slot time.
// A user's jobs share fairly while their sizes vary much, with a standard deviation above the mean, and otherwise
// go first in, first out. A user with no finished job counts as the mean of all, and shares fairly.
//
// Departure: the statistics cover all finished jobs, not a recent window.
func LsPS(c *cluster.Cluster) *Scheduler {
	p := New(c)
	var all moments
	var users []moments
	var sizes []float64 // by job
	varies := func(user int) bool {
		m := at(&users, user)
		return m.count < 2 || m.squares/m.count > 2*m.mean()*m.mean()
	}
	p.UserOrder = func(user int) float64 {
		return float64(c.UserRunning(user)+1) * cmp.Or(at(&users, user).mean(), all.mean(), 1)
	}
	p.JobOrder = func(s *cluster.Stage) float64 {
		if varies(s.Job().User()) {
			return bySlotsHeld(s)
		}
		return byPriority(s)
	}
	p.OnEnd = append(p.OnEnd, func(r *cluster.Run) {
		size, user := at(&sizes, r.Stage().Job().ID()), r.Stage().Job().User()
		*size += c.Elapsed(r)
		if !r.EndsJob() {
			return
		}
		varied := varies(user)
		users[user].add(*size)
		all.add(*size)
		*size = 0
		if varies(user) != varied {
			p.Reorder(user)
		}
	})
	return p
}
