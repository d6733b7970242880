package simulation

import (
	"math"

	"github.com/perfkit/perfkit/internal/queue"
)

// mect binds each task on arrival to the machine where it is expected to complete first.
type mect struct {
	cluster *Cluster
	waiting []queue.Queue[Task] // by machine
	queued  []float64           // by machine: the expected seconds of what waits
	ready   []queue.Heap        // by machine type: its busy machines, by when they should be free of all their tasks
	offset  []int               // by machine type: the number of its first machine
}

func newMECT(c *Cluster) (Policy, error) {
	p := &mect{cluster: c, ready: make([]queue.Heap, len(c.Fleet))}
	machines := 0
	for _, count := range c.Fleet {
		p.offset, machines = append(p.offset, machines), machines+count
	}
	p.waiting, p.queued = make([]queue.Queue[Task], machines), make([]float64, machines)
	return p, nil
}

func (p *mect) Arrive(t *Task) {
	c := p.cluster
	best, bestEnd := None, math.Inf(1)
	for kind, seconds := range c.Matrix.Seconds[t.Type] {
		machine, free := c.Idle(kind), c.Now()
		if machine == None && c.Fleet[kind] > 0 {
			first := p.ready[kind].Entries[0]
			machine = p.offset[kind] + first.ID
			free = max(first.Key, c.Now()+p.queued[machine]) // its task may be overdue
		}
		if machine != None && free+seconds < bestEnd {
			best, bestEnd = machine, free+seconds
		}
	}
	p.expect(best, bestEnd)
	if kind := c.Kind(best); best == c.Idle(kind) {
		c.Start(t, best)
	} else {
		p.waiting[best].Push(*t)
		p.queued[best] += c.Matrix.Seconds[t.Type][kind]
	}
}

func (p *mect) Free(machine int, _ int32) {
	c, waiting := p.cluster, &p.waiting[machine]
	if waiting.Len() == 0 {
		*waiting, p.queued[machine] = queue.Queue[Task]{}, 0 // every machine could keep room for a whole window
		return
	}
	p.expect(machine, c.Now()+p.queued[machine])
	p.queued[machine] -= c.Matrix.Seconds[waiting.Front().Type][c.Kind(machine)]
	startFirst(c, waiting, machine)
}

func (p *mect) expect(machine int, free float64) {
	kind := p.cluster.Kind(machine)
	p.ready[kind].Push(machine-p.offset[kind], free)
}
