package segment

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/concurrency"
)

// This file lets a target compete once more for each number of calls that an instance of it can have in flight.

// sharing marks a copy of a target that stands for it at a concurrency. Only a planner holds such copies.
type sharing struct {
	calls int             // 0 in the target itself
	fewer []*PricedTarget // the target itself, and its copies at lower concurrencies
}

// candidates returns each target, followed by its copies.
func (f *Function) candidates() (all []*PricedTarget) {
	for _, t := range f.Targets {
		first := len(all)
		all = append(all, t)
		for _, calls := range t.Model.Load.Levels() {
			if calls <= f.mostInFlight() {
				shared := *t
				shared.sharing = sharing{calls, slices.Clone(all[first:])}
				all = append(all, &shared)
			}
		}
	}
	return all
}

func (f *Function) mostInFlight() int { return cmp.Or(f.MaxConcurrency, datasets.MaxConcurrency) }

// knots are the sizes between which a target's bounds are smooth.
func (t *PricedTarget) knots() []int64 {
	knots := t.Model.Knots()
	if t.calls > 1 {
		knots = append(knots, t.Model.Load.Sizes()...)
	}
	return knots
}

// sharedBound is [planner.bound] for a copy. It is never below the target's own, since an instance is not always full,
// so copies change what a size costs and not whether it is feasible. Where a copy was not measured, or gains too
// little on one with fewer calls, it does not run.
func (p planner) sharedBound(t *PricedTarget, size int64) bounds {
	alone, none := p.bound(t.fewer[0], size), unknownBounds(model.Fails)
	if math.IsInf(alone.High, 1) {
		return none
	}
	load := t.Model.Load.Predict(size, t.calls, t.Model.Envelope(size).Alone())
	items := float64(t.Model.Setup.ItemsAt(datasets.Point{size}))
	held, calls := 1/load.Throughput/items, float64(t.calls)
	asGood := func(other *PricedTarget) bool { return p.bound(other, size).held < held*(1+concurrency.Worthwhile) }
	high := max(load.Bound(p.onTime), alone.High)
	if load.Extrapolated || math.IsInf(high, 1) || slices.ContainsFunc(t.fewer, asGood) {
		return none
	}
	return bounds{evidence: model.Works, Seconds: load.Seconds, USD: t.Cost(held*calls*items) / calls / items,
		High: high, lucky: none.lucky, held: held}
}

// InFlight returns the most calls that an instance may have in flight while it serves one of this segment.
func (s *Segment) InFlight() int { return max(1, s.Concurrency) }

// Shares reports whether any size is planned with more than one call in flight.
func (f *Function) Shares() bool {
	return slices.ContainsFunc(f.Segments, func(s Segment) bool { return s.Concurrency > 1 })
}

// checkConcurrency refuses a concurrency, as a user may have edited it, that the target's model cannot answer for.
func (s *Segment) checkConcurrency(step int64) error {
	switch {
	case s.Concurrency < 0 || s.Concurrency > datasets.MaxConcurrency:
		return fmt.Errorf("concurrency must be from 1 to %d", datasets.MaxConcurrency)
	case s.Concurrency <= 1:
		return nil
	}
	for _, size := range (span{s.Min, s.Max}).around(s.target.Model.Load.Sizes(), step) {
		if reason := s.target.Model.UnderLoad(size, s.Concurrency).Reason; reason != "" {
			return fmt.Errorf("target %q is unmeasured with %d in flight, as %s", s.Target, s.Concurrency, reason)
		}
	}
	return nil
}
