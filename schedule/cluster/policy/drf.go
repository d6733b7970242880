package policy

import (
	"cmp"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// DRF is dominant resource fairness, by Ghodsi et al. A user's dominant share is their largest share of any one
// resource, and the next task is that of the user with the least, over their weight. A user's jobs share likewise.
//
// Departure: a user whose task does not fit a machine is passed over there, and no room is saved up for them.
func DRF(c *cluster.Cluster) *Scheduler {
	p := New(c)
	p.UserOrder = func(user int) float64 { return c.DominantShare(user) / cmp.Or(poolOf(c, user).Weight, 1) }
	p.JobOrder = func(s *cluster.Stage) float64 {
		var held cluster.Amounts
		for i := range s.Job().Stages() {
			if stage := s.Job().Stage(i); stage.Running() > 0 {
				for r, amount := range stage.Profile().Demand() {
					held[r] += float64(stage.Running()) * amount
				}
			}
		}
		return c.ShareOf(s.Job().Running(), &held)
	}
	limitUsers(p)
	return p
}
