package compare

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// compareLoad adds to a curve what changed only with several calls in flight, as when a server has lost workers.
// It compares the time that an instance takes for each call, at the highest concurrency that both sides reached.
func (p pair) compareLoad(curve *Curve, threshold float64, curves int) {
	before, after := p.before.Load, p.after.Load
	if before == nil {
		return
	}
	s, calls := series{test: fixedTest{math.Inf(1)}}, 0
	if after != nil {
		calls = min(slices.Max(before.Levels()), slices.Max(after.Levels()))
		// Sampling stops where throughput has levelled off, and then speaks for all that was asked for.
		calls = max(calls, min(before.Max, after.Max))
		for _, size := range after.Sizes() {
			was, is := p.before.UnderLoad(size, calls), p.after.UnderLoad(size, calls)
			if was.Reason == "" && is.Reason == "" && covers(p.before, size) {
				variance := square(was.Doubt) + square(is.Doubt) + square(clockGrain)
				s.ratios = append(s.ratios, ratio{at: datasets.Point{size}, max: size,
					log:      math.Log(was.Throughput / is.Throughput),
					variance: variance, weight: 1 / variance, drift: p.driftAt(size)})
			}
		}
	}
	if len(s.ratios) == 0 {
		curve.LoadNotCompared = true
		return
	}
	s.pool()
	changes, alone := s.changes(threshold, curves), curve.Changes
	for _, change := range changes {
		explains := func(c Change) bool { return c.Kind == change.Kind && c.Min <= change.Min && change.Max <= c.Max }
		if !slices.ContainsFunc(alone, explains) {
			change.Concurrency = calls
			curve.Changes = append(curve.Changes, change)
		}
	}
	if overall := s.describe(0, len(s.ratios)); len(curve.Changes) == 0 && !overall.within(threshold) {
		overall.Concurrency = calls
		curve.Unclear = append(curve.Unclear, overall)
	}
}
