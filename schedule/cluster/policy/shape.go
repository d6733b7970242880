package policy

import (
	"math"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// exactShapes is how many demands a backlog tells apart. A trace in which each job asks for its own amount of memory
// has thousands, and a machine could not look at a line for each, so the others share lines with like ones.
const exactShapes = 32

// shape says which machines some stages fit.
type shape struct {
	key     uint64
	profile *cluster.Profile // that of all the stages, or nil if their demands are only alike
	least   cluster.Amounts  // then none of them asks for less
}

func (b *backlog) shapeFor(profile *cluster.Profile) shape {
	if len(b.shapes) < exactShapes || b.countOf(profile.Shape()) != nil {
		return shape{key: profile.Shape(), profile: profile}
	}
	const stepsPerDoubling, prime = 2, 1099511628211
	spec, alike := b.p.cluster.Spec(), shape{least: profile.PhaseDemand(0)}
	for r, resource := range spec.Resources {
		if b.p.Wants != nil && spec.Paced(r) {
			alike.key += (math.Float64bits(alike.least[r])>>16)*prime + math.Float64bits(profile.Demand()[r])>>16
		} else if !resource.Shared && alike.least[r] > 0 {
			alike.key += uint64(int64(stepsPerDoubling*math.Log2(alike.least[r])) + math.MaxInt16)
		}
		alike.key *= prime
	}
	for kind := range spec.Machines {
		alike.key *= prime
		if profile.RunsOn(kind) {
			alike.key++
		}
	}
	return alike
}

func (s *shape) include(demand cluster.Amounts) {
	for r, amount := range demand {
		s.least[r] = min(s.least[r], amount)
	}
}

// mayFit is false if none of the stages fits the machine that a backlog is searching for.
func (b *backlog) mayFit(s *shape, m int) bool {
	if s.profile != nil {
		return b.p.cluster.Fits(s.profile, m)
	}
	for r := range b.room {
		if s.least[r] > b.room[r] {
			return false
		}
	}
	return true
}

// measure notes what is left of a machine's reserved resources.
func (b *backlog) measure(m int) {
	const roundoff = 1e-8
	c := b.p.cluster
	used, capacity := c.Used(m), &c.Spec().Machines[c.Kind(m)].Capacity
	for r, resource := range c.Spec().Resources {
		b.room[r] = capacity[r]*(1+roundoff) - used[r]
		if resource.Shared {
			b.room[r] = never
		}
	}
}

// tighten forgets the demands of the stages that have left a line.
func (l *line) tighten() {
	l.least = l.heap[0].stage.Profile().PhaseDemand(0)
	for _, e := range l.heap[1:] {
		l.include(e.stage.Profile().PhaseDemand(0))
	}
}

// shapeCount counts the lines of all users that have one shape.
type shapeCount struct {
	shape
	lines int
}

func (b *backlog) countOf(key uint64) *shapeCount {
	for i := range b.shapes {
		if b.shapes[i].key == key {
			return &b.shapes[i]
		}
	}
	return nil
}

func (b *backlog) anyMayFit(m int) bool {
	for i := range b.shapes {
		if b.mayFit(&b.shapes[i].shape, m) {
			return true
		}
	}
	return false
}
