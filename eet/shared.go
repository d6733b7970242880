package eet

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// This file has the cells of machines that run several tasks at once.

// share shortens a cell to the machine's time for each task, at the best concurrency for each of its sizes.
func (b *builder) share(c cell, f *function, m *model.Model, requests []Request) cell {
	if b.Concurrency <= 1 || c.state != measuredCell || m.Load == nil {
		return c
	}
	percentile := cmp.Or(m.Setup.Percentile, model.DefaultPercentile)
	if f.plan != nil {
		percentile = f.plan.Percentile
	}
	shared, total := cell{}, totalCount(requests)
	for _, request := range requests {
		best, ok := m.BestLoad(request.At[0], cmp.Or(f.objectiveSeconds, math.MaxFloat64), percentile/100, b.Concurrency)
		seconds := 1 / best.Throughput
		if ok {
			shared.concurrency = max(shared.concurrency, best.Concurrency)
		} else {
			seconds = b.cell(m, []Request{request}).seconds
		}
		shared.seconds += seconds * request.Count / total
	}
	return shared
}

// addSharingCaveat says what a cell means if machines are shared, and that they could be if they are not.
func (b *builder) addSharingCaveat(matrix *Matrix) {
	var gain []string
	for j, name := range b.machineTypes {
		gains := func(f *function) bool { return f.models[j] != nil && f.models[j].Load.Levels() != nil }
		if slices.ContainsFunc(b.functions, gains) {
			gain = append(gain, name)
		}
	}
	if matrix.Concurrency != nil {
		matrix.caveat("where a machine runs several tasks at once, a cell is its time for each, 1 / throughput: " +
			"fleet sizes and makespans hold, but a task's latency is longer by its concurrency")
	} else if gain != nil && b.Concurrency == 0 && b.Quantile == 0 && !b.Distribution && b.Metric == Time {
		matrix.caveat("the matrix is for one task at a time, though %s can finish more with several: "+
			"perfkit eet with BuildOptions.Concurrency=best counts on that", units.Few(gain))
	}
}
