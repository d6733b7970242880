package simulation

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/queue"
)

// energy follows Yigitbasi et al.'s EESched: a free machine takes the kind of task at which it is
// most efficient, compared with the fleet's best, and a new task takes the idle machine that spends
// least on it.
type energy struct {
	cluster   *Cluster
	joules    [][]float64         // by task type, then machine type
	preferred [][]int             // by machine type: the task types that it can run, best first
	waiting   []queue.Queue[Task] // by task type
}

func newEnergy(c *Cluster) (Policy, error) {
	if c.Options.Watts == nil {
		return nil, input.Errorf("the energy policy needs each machine type's power: set FleetOptions.Watts")
	}
	p := &energy{cluster: c, preferred: make([][]int, len(c.Fleet)), waiting: make([]queue.Queue[Task], len(c.Mix))}
	var least []float64
	for i, row := range c.Matrix.Seconds {
		joules := slices.Repeat([]float64{math.Inf(1)}, len(row))
		for kind, seconds := range row {
			if c.Fleet[kind] > 0 && eet.CanRun(seconds) {
				joules[kind], p.preferred[kind] = seconds*c.Options.Watts[kind], append(p.preferred[kind], i)
			}
		}
		p.joules, least = append(p.joules, joules), append(least, slices.Min(joules))
	}
	for kind, types := range p.preferred {
		slices.SortStableFunc(types, func(a, b int) int {
			return cmp.Compare(p.joules[a][kind]*least[b], p.joules[b][kind]*least[a])
		})
	}
	return p, nil
}

func (p *energy) Arrive(t *Task) {
	if machine := p.cluster.BestIdle(p.joules[t.Type]); machine != None {
		p.cluster.Start(t, machine)
	} else {
		p.waiting[t.Type].Push(*t)
	}
}

func (p *energy) Free(machine int, _ int32) {
	for _, taskType := range p.preferred[p.cluster.Kind(machine)] {
		if waiting := &p.waiting[taskType]; waiting.Len() > 0 {
			startFirst(p.cluster, waiting, machine)
			return
		}
	}
}
