package scaling

import (
	"cmp"
	"math"

	"github.com/perfkit/perfkit/internal/queue"
	"github.com/perfkit/perfkit/segment"
)

// Decision is what becomes of a request.
type Decision int

// The decisions, in the order in which they are tried.
const (
	Reuse  Decision = iota // run it on the idle instance given
	Spawn                  // start an instance, which already counts, and run it there
	Wait                   // it is queued until [Pool.Done] or [Pool.Lost] hands it back
	Refuse                 // the instances and the queue are at their limits
)

// Pool is the instances of one function on one target. Times are seconds on any one clock.
type Pool[I, R any] struct {
	Function *segment.Function
	Target   *segment.PricedTarget
	Index    int // in [Group.Pools]
	Most     int // if not 0, bounds the instances whatever the plan and the limits say

	limits    Limits
	instances int // starting, busy or idle
	idle      queue.Queue[idler[I]]
	waiting   queue.Queue[R]
	roomy     []*Host[I] // the busy instances that could take another call
}

type idler[I any] struct {
	instance I
	since    float64
}

func (p *Pool[I, R]) bounded(instances int) int { return min(instances, cmp.Or(p.Most, instances)) }

// Counts returns how many instances there are, how many of them are idle, and how many requests wait.
func (p *Pool[I, R]) Counts() (instances, idle, waiting int) {
	return p.instances, p.idle.Len(), p.waiting.Len()
}

// Admit decides on a new request. It reuses the instance that was busy last, which is the
// warmest and lets the others reach the idle limit.
func (p *Pool[I, R]) Admit(request R) (instance I, decision Decision) {
	switch {
	case p.idle.Len() > 0:
		return p.idle.PopBack().instance, Reuse
	case p.instances < p.bounded(max(p.limits.Instances, p.Target.MinInstances)):
		p.instances++
		return instance, Spawn
	case p.waiting.Len() < p.limits.Queue:
		p.waiting.Push(request)
		return instance, Wait
	}
	return instance, Refuse
}

// Done takes back an instance that is ready for work. If a request waits, the oldest is to run on it.
func (p *Pool[I, R]) Done(instance I, now float64) (next R, ok bool) {
	if p.waiting.Len() > 0 {
		return p.waiting.Pop(), true
	}
	p.idle.Push(idler[I]{instance, now})
	return next, false
}

// Lost strikes off an instance that crashed, hung or did not start.
// If a request waits, the oldest takes its place and is to spawn one.
func (p *Pool[I, R]) Lost() (next R, ok bool) {
	if p.waiting.Len() > 0 {
		return p.waiting.Pop(), true
	}
	p.instances--
	return next, false
}

// Withdraw removes a waiting request, and reports false if it has already been handed back.
func (p *Pool[I, R]) Withdraw(is func(R) bool) bool { return p.waiting.Remove(is) }

// Replenish reports whether the pool is below the plan's minimum. If so it counts one more
// instance, which the caller starts and passes to [Pool.Done].
func (p *Pool[I, R]) Replenish() bool {
	if p.instances >= p.bounded(p.Target.MinInstances) {
		return false
	}
	p.instances++
	return true
}

// NextRelease returns when an instance is next due for [Pool.Release], or +Inf if none will be.
func (p *Pool[I, R]) NextRelease() float64 {
	if p.idle.Len() == 0 || p.instances <= p.Target.MinInstances {
		return math.Inf(1)
	}
	return p.idle.Front().since + p.limits.IdleSeconds
}

// Release strikes off the instance that has been idle longest, for the caller to stop.
// It reports false if none is idle.
func (p *Pool[I, R]) Release() (instance I, ok bool) {
	if p.idle.Len() == 0 {
		return instance, false
	}
	p.instances--
	return p.idle.Pop().instance, true
}
