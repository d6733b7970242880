package policy

import (
	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// Capacity is Hadoop's capacity scheduler. Each user's queue is guaranteed a share of the slots, and whoever is
// furthest below theirs goes first. Spare slots are lent, first come first served, up to a queue's maximum,
// and come back as tasks end. Within a queue jobs go by priority.
//
// Departure: a queue is one user, so there are no limits on the users within one.
func Capacity(c *cluster.Cluster) *Scheduler {
	p, shares, slots := FCFS(c), c.Options().Capacity, float64(c.Spec().Slots())
	total := floats.Sum(shares)
	p.UserOrder = func(user int) float64 {
		guaranteed := 0.0
		if total == 0 {
			guaranteed = slots / float64(c.Users())
		} else if user < len(shares) {
			guaranteed = slots * shares[user] / total
		}
		if held := float64(c.UserRunning(user)); held < guaranteed {
			return held / guaranteed
		}
		return 1
	}
	limitUsers(p)
	return p
}
