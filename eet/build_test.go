package eet

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

// linear is a model whose time is proportional to the size, from 10 up to largest.
func linear(function, target string, secondsEach float64, largest int64) *model.Model {
	knot := func(size int64) model.Knot {
		return model.Knot{Size: size, Seconds: secondsEach * float64(size), Noise: 0.1}
	}
	return &model.Model{Function: function, Target: target, MinSize: 10, MaxSize: largest,
		Table: []model.Knot{knot(10), knot(largest)}}
}

func TestDefaultSizesAreThoseAllTargetsShare(t *testing.T) {
	t.Parallel()
	models := []*model.Model{linear("f", "cpu", 1, 100_000), linear("f", "gpu", 0.1, 10_000_000)}
	m := testkit.Must(FromModels(models, nil, BuildOptions{}))
	same(t, "rows", m.TaskTypes, []string{"f@10", "f@100", "f@1000", "f@10000", "f@100000"}, 0)
	same(t, "cells", m.Seconds[2], []float64{1000, 100}, 1e-12)
	same(t, "caveats", m.Caveats, nil, 0)

	models[0].Setup.Step = 64
	same(t, "rows on the step", testkit.Must(FromModels(models, nil, BuildOptions{})).TaskTypes,
		[]string{"f@64", "f@384", "f@2560", "f@15872", "f@99968"}, 0)
}

func TestNoCellPassesForMeasured(t *testing.T) {
	t.Parallel()
	failing := linear("f", "small", 1, 10_000)
	failing.Limits = []clean.Limit{{Min: 500, Max: math.MaxInt64 / 2, Status: datasets.OutOfMemory}}
	models := []*model.Model{linear("f", "cpu", 1, 100), linear("f", "gpu", 0.1, 10_000), failing,
		linear("g", "gpu", 2, 10_000)}

	m := testkit.Must(FromModels(models, []int64{1000}, BuildOptions{}))
	same(t, "cells", m.Seconds, [][]float64{{never, 100, never}, {never, 2000, never}}, 1e-12)
	for _, want := range []string{"cpu is marked as unable to run f@1000, outside", "small cannot run f@1000",
		"small is marked as unable to run g@1000: it was never"} {
		if !strings.Contains(strings.Join(m.Caveats, "\n"), want) {
			t.Errorf("no caveat says %q: %q", want, m.Caveats)
		}
	}

	m = testkit.Must(FromModels(models, []int64{1000}, BuildOptions{Extrapolate: true, Functions: []string{"f"}}))
	same(t, "guessed cells", m.Seconds, [][]float64{{1000, 100, never}}, 1e-12)
	same(t, "marks", m.Extrapolated, [][]bool{{true, false, false}}, 0)

	_, err := FromModels(models, []int64{5}, BuildOptions{})
	testkit.WantBadInput(t, err, "BuildOptions.Extrapolate")
}

func TestGroupedWorkloadKeepsItsMeanTime(t *testing.T) {
	t.Parallel()
	var requests []Request
	for size := int64(10); size <= 1000; size++ {
		requests = append(requests, Request{datasets.Point{size}, float64(size % 7)})
	}
	models := []*model.Model{linear("f", "gpu", 0.5, 1000), linear("f", "cpu", 2, 777)}
	m := testkit.Must(FromModels(models, nil,
		BuildOptions{Workload: &Workload{Functions: []Requests{{Function: "f", Sizes: requests}}}, Groups: 4}))
	same(t, "rows, with one more where cpu ends", m.TaskTypes, []string{"f@31", "f@99", "f@316", "f@776", "f@1000"}, 0)
	total := 0.0
	for _, request := range requests {
		total += 0.5 * float64(request.At[0]) * request.Count
	}
	same(t, "mean times", m.MeanSeconds(m.Mix), []float64{total / totalCount(requests), never}, 1e-12)
}

func TestPlanRowsAreTimedAtOneSize(t *testing.T) {
	t.Parallel()
	plan := &segment.Plan{Functions: []*segment.Function{{
		Name: "f", ObjectiveSeconds: 200, Segments: []segment.Segment{{Min: 10, Max: 150}, {Min: 151, Max: 1000}},
		Targets: []*segment.PricedTarget{{Model: linear("f", "cpu", 1, 1000)}, {Model: linear("f", "gpu", 0.1, 1000)}},
	}}}
	m := testkit.Must(FromPlan(plan, BuildOptions{}))
	same(t, "cells", m.Seconds, [][]float64{{150, 15}, {1000, 100}}, 1e-12)
	same(t, "objectives", m.ObjectiveSeconds, []float64{200, 200}, 0)

	workload := &Workload{Functions: []Requests{{Function: "f", Sizes: []Request{
		{datasets.Point{20}, 1}, {datasets.Point{500}, 2}, {datasets.Point{40}, 1},
	}}}}
	m = testkit.Must(FromPlan(plan, BuildOptions{Workload: workload}))
	same(t, "rows", m.TaskTypes, []string{"f@150", "f@1000"}, 0)
	same(t, "cells over real requests", m.Seconds, [][]float64{{30, 3}, {500, 50}}, 1e-12)
	same(t, "mix", m.Mix, Mix{0.5, 0.5}, 0)
}

func TestQuantilesAndDistributions(t *testing.T) {
	t.Parallel()
	models := []*model.Model{linear("f", "cpu", 1, 1000)}
	p95 := 100 * math.Exp(0.1*1.6448536-0.1*0.1/2)
	same(t, "quantile", testkit.Must(FromModels(models, []int64{100}, BuildOptions{Quantile: 0.95})).Seconds[0][0],
		p95, 1e-6)

	times := testkit.Must(FromModels(models, []int64{100}, BuildOptions{Distribution: true})).Distributions[0][0]
	same(t, "mean of the distribution", stat.Mean(times, nil), 100, 1e-12)
	same(t, "its 95th point", (times[94]+times[95])/2, p95, 1e-3)

	// Half the requests are large, so the group's 97.5% is their 95%.
	workload := &Workload{Functions: []Requests{
		{Function: "f", Sizes: []Request{{datasets.Point{10}, 1}, {datasets.Point{100}, 1}}},
	}}
	same(t, "quantile of a group", testkit.Must(FromModels(models, nil,
		BuildOptions{Quantile: 0.975, Workload: workload, Groups: 1})).Seconds[0][0], p95, 2e-3)
}

func TestFailedCallsCountInAMeanCell(t *testing.T) {
	flaky := linear("f", "cpu", 1, 100)
	flaky.Failures = []clean.Failures{{Min: 1, Max: 100, Calls: 10, Failed: 2, TimedOut: 1, TimeoutSeconds: 70}}
	m, err := FromModels([]*model.Model{flaky}, []int64{10}, BuildOptions{})
	if err != nil {
		t.Fatal(err)
	}
	// Eight answers take nine whole calls and one time-out.
	if want := (9*flaky.Seconds(10) + 70) / 8; math.Abs(m.Seconds[0][0]-want) > 1e-9 {
		t.Errorf("the cell is %g s, want %g", m.Seconds[0][0], want)
	}
}
