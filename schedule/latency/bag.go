package latency

import (
	"math"
	"math/rand/v2"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// Bag is a shuffled bag of tasks with their times, ready to be run on many fleets. It is safe for concurrent use.
type Bag struct{ q *queue }

// NewBag draws so many tasks in the shares of a mix. Of the options it heeds the noise, the overhead and the seed.
func NewBag(m *eet.Matrix, mix eet.Mix, tasks int, opts Options) Bag {
	r := traffic.Shuffled(traffic.MixOfTasks(mix).Kinds, mix, tasks, rand.New(rand.NewPCG(opts.Seed, 0)))
	sampler, q := newSampler(FromMatrix(m), r, opts), &queue{r.Arrivals, nil, math.MaxFloat32, 1}
	sampler.copies = 1
	for j := range m.MachineTypes {
		q.machines = append(q.machines, sampler.machine(j, sampler.service.levels(j)[0]))
	}
	return Bag{q}
}

// MakespanSeconds is the time that a fleet takes over the bag, from one queue. It is +Inf if a task can run nowhere.
func (b Bag) MakespanSeconds(fleet eet.Fleet) (seconds float64) {
	for _, o := range b.q.outcomes(fleet) {
		seconds = max(seconds, float64(o.wait)+float64(o.seconds))
	}
	return seconds
}
