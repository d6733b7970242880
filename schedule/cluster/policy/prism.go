package policy

import (
	"slices"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// prism is PRISM, by Zhang et al. It grants resources a phase at a time. At the end of a phase a task goes on if
// its next one fits and overloads nothing; otherwise it is paused, and the machine is offered to others in fair order.
//
// Departure: paused tasks go before new ones, oldest first, in place of a utility that weighs the two.
// A machine on which as many are paused as it has slots starts no more.
type prism struct {
	*Scheduler
	paused [][]*cluster.Run // by machine
}

func newPRISM(c *cluster.Cluster) (cluster.Policy, error) {
	p := &prism{Scheduler: New(c), paused: make([][]*cluster.Run, c.Machines())}
	shareFairly(p.Scheduler)
	p.Wants = func(s *cluster.Stage, m int) float64 {
		return allowedIf(len(p.paused[m]) < c.Spec().Width(c.Kind(m)) && !overloads(c, s.Profile().PhaseDemand(0), m))
	}
	p.OnEnd = append(p.OnEnd, func(r *cluster.Run) { p.resume(r.Machine()) })
	return p, nil
}

func (p *prism) Paused(r *cluster.Run) {
	m := r.Machine()
	p.paused[m] = append(p.paused[m], r)
	p.resume(m)
	if r.IsPaused() {
		p.Changed(r.Stage())
	}
	p.Offer(m)
}

func (p *prism) resume(m int) {
	c := p.cluster
	p.paused[m] = slices.DeleteFunc(p.paused[m], func(r *cluster.Run) bool {
		phase, _ := c.Progress(r)
		if !c.CanResume(r) || overloads(c, r.Stage().Profile().PhaseDemand(phase), m) {
			return false
		}
		c.Resume(r)
		p.Changed(r.Stage())
		return true
	})
}
