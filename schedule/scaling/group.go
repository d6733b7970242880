// Package scaling holds the rules by which a plan is put to work: the execution
// stage of "Scheduling Hardware-Accelerated Cloud Functions" (SLATE).
//
// A [Group] routes a request to the [Pool] of the plan's target. The pool hands it
// an idle instance, or has it spawn one, and releases instances above the minimum
// once they have been idle for a while. Where the plan has a concurrency, a request
// first joins a busy instance, a [Host], that has room. The rules read no clock and start nothing.
// Package simulation drives them with events and package gateway with real
// requests, so the two cannot drift apart.
package scaling

import (
	"fmt"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/segment"
)

// DefaultIdleSeconds is how long the paper keeps an idle instance.
const DefaultIdleSeconds = 10

// MaxQueue bounds [Limits.Queue].
const MaxQueue = 100_000

// Limits bound each pool.
type Limits struct {
	Instances   int     // the most instances, if the plan's minimum is not higher
	Queue       int     // the most requests that wait for one of them
	IdleSeconds float64 // after this long, an idle instance above the minimum is released
}

// Check reports a limit that is out of range.
func (l Limits) Check() error {
	switch {
	case l.Instances < 1 || l.Instances > segment.MaxInstances:
		return input.Errorf("the most instances must be from 1 to %d", segment.MaxInstances)
	case l.Queue < 0 || l.Queue > MaxQueue:
		return input.Errorf("the longest queue must be from 0 to %d", MaxQueue)
	case !(l.IdleSeconds >= 0):
		return input.Errorf("the idle time must not be negative")
	}
	return nil
}

// Group is the instances of all of a plan's candidate types. I is whatever stands for
// an instance and R for a waiting request. Only Route is safe for concurrent use.
type Group[I, R any] struct {
	Pools    []*Pool[I, R]
	byTarget map[*segment.PricedTarget]*Pool[I, R]
}

// NewGroup returns empty pools. [Pool.Replenish] says which instances to start.
func NewGroup[I, R any](plan *segment.Plan, limits Limits) *Group[I, R] {
	g := &Group[I, R]{byTarget: map[*segment.PricedTarget]*Pool[I, R]{}}
	for _, f := range plan.Functions {
		for _, t := range f.Targets {
			if t.Candidate {
				pool := &Pool[I, R]{Function: f, Target: t, Index: len(g.Pools), limits: limits}
				g.Pools, g.byTarget[t] = append(g.Pools, pool), pool
			}
		}
	}
	return g
}

// Route returns the pool that serves a size, or nil if the plan has no target for it.
func (g *Group[I, R]) Route(f *segment.Function, size int64) *Pool[I, R] {
	return g.RouteAt(f, datasets.Point{size})
}

// RouteAt is [Group.Route] for the input of either kind of function.
func (g *Group[I, R]) RouteAt(f *segment.Function, at datasets.Point) *Pool[I, R] {
	return g.byTarget[f.RouteAt(at)]
}

// Unplanned explains why [Group.RouteAt] found no pool.
func Unplanned(f *segment.Function, at datasets.Point) string {
	s, box, names := f.SegmentAt(at), f.Box(), f.Params.Names()
	switch {
	case f.Params == nil && s != nil:
		return fmt.Sprintf("size %d of %s is %s: at %d..%d %s", at[0], f.Name, s.Label(), s.Min, s.Max, s.Reason)
	case s != nil:
		return fmt.Sprintf("%s of %s is %s: %s", units.Point(names, at[:]), f.Name, s.Label(), s.Reason)
	}
	i := 0
	for i+1 < len(names) && box.Min[i] <= at[i] && at[i] <= box.Max[i] {
		i++
	}
	return fmt.Sprintf("%s %d is outside the plan of %s, which covers %d..%d",
		names[i], at[i], f.Name, box.Min[i], box.Max[i])
}
