package compare

import (
	"slices"
	"time"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model"
)

// Targets compares each function's other targets with its baseline target, which is the old side.
//
// The targets of one profile take turns, so runs of one size that were made at about the same time are judged as
// pairs, in which the machine's drift cancels. Other sizes are compared as by [Models]. curves may be nil.
func Targets(models []*model.Model, curves []datasets.Curve, baseline string, threshold float64) (*Result, error) {
	baselines, err := (&model.Set{Models: models}).Select("", baseline)
	if err != nil {
		return nil, err
	}
	before, samples := map[string]*model.Model{}, map[datasets.Key][]datasets.Sample{}
	for _, m := range baselines {
		before[m.Function] = m
	}
	for _, curve := range curves {
		samples[curve.Key()] = curve.Samples
	}
	var pairs []pair
	for _, m := range models {
		if m.Target == baseline {
			continue
		}
		p := pair{before: before[m.Function], after: m}
		if p.before != nil && p.before.Setup.Provenance.Machine == m.Setup.Provenance.Machine {
			p.paired = pairedRatios(samples[p.before.Key()], samples[m.Key()])
		}
		pairs = append(pairs, p)
	}
	if len(pairs) == 0 {
		return nil, input.Errorf("nothing can be compared: %s is the only target", baseline)
	}
	result, err := compareAll(pairs, threshold)
	if err == nil {
		result.Baseline = baseline
	}
	return result, err
}

// pairedRatios returns the ratio at each size at which most runs of the side with fewer have a partner.
func pairedRatios(before, after []datasets.Sample) map[datasets.Point]ratio {
	const fewestPairs = 3
	ratios, adds := map[datasets.Point]ratio{}, clean.WaitAdds(before, after)
	oldRuns, newRuns := timedBySize(before), timedBySize(after)
	for size, runs := range oldRuns {
		pairs := partners(runs, newRuns[size])
		if len(pairs) >= fewestPairs && 2*len(pairs) >= min(len(runs), len(newRuns[size])) {
			ratios[size] = timesOf(pairs, adds).ratio(size)
		}
	}
	return ratios
}

// timedBySize returns the runs whose start is known, in its order.
func timedBySize(samples []datasets.Sample) map[datasets.Point][]datasets.Sample {
	dated := list.Where(samples, func(s datasets.Sample) bool {
		return timed(s) && s.Detail != nil && !s.Detail.Start.IsZero()
	})
	slices.SortStableFunc(dated, func(a, b datasets.Sample) int { return a.Detail.Start.Compare(b.Detail.Start) })
	sizes := map[datasets.Point][]datasets.Sample{}
	for _, s := range dated {
		sizes[s.Point()] = append(sizes[s.Point()], s)
	}
	return sizes
}

// partners pairs the runs that follow each other directly among those of a size, and with no long gap.
// Two batches that were made one after the other give a single pair.
func partners(before, after []datasets.Sample) (pairs []runPair) {
	const nearSeconds, nearRuns = 1, 10
	start := func(runs []datasets.Sample) time.Time { return runs[0].Detail.Start }
	for len(before) > 0 && len(after) > 0 {
		first, second := &before, &after
		if start(after).Before(start(before)) {
			first, second = second, first
		}
		near := nearSeconds + nearRuns*max(before[0].Seconds, after[0].Seconds)
		direct := len(*first) == 1 || !start((*first)[1:]).Before(start(*second))
		if direct && start(*second).Sub(start(*first)).Seconds() <= near {
			pairs = append(pairs, runPair{[2]datasets.Sample{before[0], after[0]}, len(pairs)})
			*second = (*second)[1:]
		}
		*first = (*first)[1:]
	}
	return pairs
}
