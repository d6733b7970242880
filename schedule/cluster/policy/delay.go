package policy

import (
	"cmp"
	"math"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// Delay is delay scheduling, by Zaharia et al.: [Fair], with [WaitForLocality].
//
// Departure: there is one wait, not one for the machine and another for the rack.
func Delay(c *cluster.Cluster) *Scheduler { return Fair(c).WaitForLocality() }

// WaitForLocality has a stage decline machines that lack its input, up to the offer numbered Settings.Delay.
// A local start begins the count again. A machine that is left open is offered again at each heartbeat,
// by default every 3 s.
//
// The default delay is the authors' for jobs of N = 20 tasks and a locality of λ = 95%, with R replicas on
// M machines: −(M/R) ln((1−λ)N / (1 + (1−λ)N)), which is (M/R) ln 2.
func (p *Scheduler) WaitForLocality() *Scheduler {
	const defaultHeartbeat = 3
	c, settings := p.cluster, p.cluster.Options().Settings
	replicas := float64(max(1, c.Spec().Storage.Replicas))
	delay := cmp.Or(settings.Delay, 1+int(math.Ceil(math.Ln2*float64(c.Machines())/replicas)))
	heartbeat := c.NewTimer(p.Stir)
	var declined byStage[int]
	p.Accepts = func(s *cluster.Stage, m int) bool {
		accepts := c.IsLocal(s, m) || *declined.of(s)+1 >= delay
		if !accepts && !heartbeat.Pending() {
			heartbeat.Set(cmp.Or(settings.HeartbeatSeconds, defaultHeartbeat))
		}
		return accepts
	}
	p.Passed = func(s *cluster.Stage) { *declined.of(s)++ }
	p.OnStart = append(p.OnStart, func(r *cluster.Run) {
		if r.Distance() == cluster.Local {
			*declined.of(r.Stage()) = 0
		}
	})
	return p
}
