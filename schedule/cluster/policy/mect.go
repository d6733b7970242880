package policy

import (
	"github.com/perfkit/perfkit/internal/queue"
	"github.com/perfkit/perfkit/schedule/cluster"
)

// mect binds each task, as it becomes ready, to the machine where it is expected to complete first.
// It is not in the survey. It is written on the bare interface, as it keeps a queue for each machine.
type mect struct {
	cluster *cluster.Cluster
	past    *history
	waiting []queue.Queue[binding] // by machine
	queued  []float64              // by machine: the expected seconds of what waits, over its slots
	ready   []queue.Heap           // by machine type: its busy machines, by when they should have a slot to spare
	offset  []int                  // by machine type: the number of its first machine
	width   []float64              // by machine type
}

type binding struct {
	stage   *cluster.Stage
	seconds float64
}

func newMECT(c *cluster.Cluster) (cluster.Policy, error) {
	p := &mect{cluster: c, past: newHistory(c), ready: make([]queue.Heap, len(c.Spec().Machines))}
	p.width = kinds(c, func(kind int) float64 { return float64(c.Spec().Width(kind)) })
	machines := 0
	for _, m := range c.Spec().Machines {
		p.offset, machines = append(p.offset, machines), machines+m.Count
	}
	p.waiting, p.queued = make([]queue.Queue[binding], machines), make([]float64, machines)
	return p, nil
}

func (p *mect) Arrive(s *cluster.Stage) {
	c, profile, work := p.cluster, s.Profile(), p.past.guess(s)
	for range s.Waiting() {
		best, bestFree, bestEnd := cluster.None, 0.0, never
		for kind := range p.ready {
			if !profile.RunsOn(kind) {
				continue
			}
			m, free := c.FirstOpen(kind), c.Now()
			if m == cluster.None || !c.Fits(profile, m) {
				first := p.ready[kind].Entries[0]
				m = p.offset[kind] + first.ID
				free = max(first.Key, c.Now()+p.queued[m]) // its task may be overdue
			}
			if end := free + work*profile.Seconds(kind); end < bestEnd {
				best, bestFree, bestEnd = m, free, end
			}
		}
		seconds := work * profile.Seconds(c.Kind(best)) / p.width[c.Kind(best)]
		p.expect(best, bestFree+seconds)
		if c.Fits(profile, best) {
			c.Start(s, best)
		} else {
			p.waiting[best].Push(binding{s, seconds})
			p.queued[best] += seconds
		}
	}
}

func (p *mect) Free(r *cluster.Run) {
	p.past.learn(r)
	c, m := p.cluster, r.Machine()
	waiting := &p.waiting[m]
	if waiting.Len() == 0 {
		*waiting, p.queued[m] = queue.Queue[binding]{}, 0 // every machine could keep room for a whole window
		return
	}
	p.expect(m, c.Now()+p.queued[m])
	for waiting.Len() > 0 && c.Fits(waiting.Front().stage.Profile(), m) {
		next := waiting.Pop()
		p.queued[m] -= next.seconds
		c.Start(next.stage, m)
	}
}

func (p *mect) expect(m int, free float64) {
	kind := p.cluster.Kind(m)
	p.ready[kind].Push(m-p.offset[kind], free)
}
