package provision

import (
	"maps"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/schedule/simulation"
	"github.com/perfkit/perfkit/schedule/traffic"
	"github.com/perfkit/perfkit/segment"
)

// models has a cpu that takes a millisecond a unit for $1/h, and a gpu that always takes 50 ms for $10/h.
// So a call is cheaper on the gpu above size 500.
func models(coldStart float64) []*model.Model {
	curve := func(target string, price float64, seconds func(int64) float64) datasets.Curve {
		setup := datasets.Setup{USDPerHour: &price, ColdStartSeconds: coldStart}
		c := datasets.Curve{Function: "f", Target: target, Setup: setup}
		for _, size := range []int64{10, 30, 100, 300, 1000} {
			for range 3 {
				c.Samples = append(c.Samples, datasets.Sample{Size: size, Seconds: seconds(size)})
			}
		}
		return c
	}
	return testkit.Must(model.Fit([]datasets.Curve{
		curve("cpu", 1, func(size int64) float64 { return float64(size) / 1000 }),
		curve("gpu", 10, func(int64) float64 { return 0.05 }),
	}, model.Options{})).Models
}

// requestsOf asks for size 900 every so often, and otherwise for size 20.
func requestsOf(count, every int, gap func() float64) *traffic.Requests {
	r, now := &traffic.Requests{Kinds: []traffic.Kind{{Point: datasets.Point{20}}, {Point: datasets.Point{900}}}}, 0.0
	for i := range count {
		r.Arrivals, r.Kind = append(r.Arrivals, now), append(r.Kind, int32(i%every/(every-1)))
		now += gap()
	}
	return r
}

var running = simulation.PlanOptions{Limits: scaling.Limits{Instances: 100, Queue: 100, IdleSeconds: 10}}

func fit(t *testing.T, ms []*model.Model, opts segment.Options, r *traffic.Requests) (*segment.Plan, *Result) {
	plan := testkit.Must(segment.Make(ms, opts))
	return plan, testkit.Must(Fit(t.Context(), plan, r, Options{opts, running}))
}

func TestATargetThatWouldStandIdleIsLeftOut(t *testing.T) {
	t.Parallel()
	plan, r := fit(t, models(0), segment.Options{ObjectiveSeconds: 2}, requestsOf(1000, 10, func() float64 { return 2 }))
	f := r.Functions[0]
	if !maps.Equal(f.MinInstances, map[string]int{"cpu": 1}) || math.Abs(f.USDPerHour-1) > 1e-9 || f.OnTime != 1 {
		t.Errorf("chose %+v", f.Outcome)
	}
	if math.Abs(f.ByCall.USDPerHour-11) > 1e-9 || plan.GroupUSDPerHour != 1 || !plan.Feasible() {
		t.Errorf("by the cost of a call: %+v; the plan's group costs %g", f.ByCall, plan.GroupUSDPerHour)
	}
	if len(plan.Functions[0].Targets) != 2 || len(r.Warnings) != 1 {
		t.Errorf("%d targets are kept, and the warnings are %q", len(plan.Functions[0].Targets), r.Warnings)
	}
}

func TestARareTargetStartsWhenNeededIfThePercentileAllows(t *testing.T) {
	t.Parallel()
	requests := requestsOf(2000, 100, func() float64 { return 2 })
	for percentile, gpus := range map[float64]int{95: 0, 99.5: 1} {
		_, r := fit(t, models(3), segment.Options{ObjectiveSeconds: 0.4, Percentile: percentile}, requests)
		if f := r.Functions[0]; f.MinInstances["gpu"] != gpus || !f.Met || r.Warnings != nil {
			t.Errorf("%g%%: %+v, %q", percentile, f, r.Warnings)
		}
		// At 95% a cpu alone would do, though it is always late at size 900, so no saving is claimed.
		if f := r.Functions[0]; gpus == 0 && (f.Single.MinInstances["cpu"] > 1 || f.Saving >= 0) {
			t.Errorf("%g%%: a saving of %g on %+v", percentile, f.Saving, f.Single)
		}
	}
}

func TestTheManifestsMinimumIsKept(t *testing.T) {
	t.Parallel()
	opts := segment.Options{ObjectiveSeconds: 2, Functions: []segment.Requirement{
		{Function: "f", MinInstances: map[string]int{"cpu": 3}},
	}}
	_, r := fit(t, models(1), opts, requestsOf(500, 10, func() float64 { return 2 }))
	if f := r.Functions[0]; !maps.Equal(f.MinInstances, map[string]int{"cpu": 3}) {
		t.Errorf("chose %+v", f.Outcome)
	}
}

func TestNoMinimumInstancesCostMuchLess(t *testing.T) {
	t.Parallel()
	ms, opts := models(2), segment.Options{ObjectiveSeconds: 0.4}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		gap := 0.01 + random.Float64()/10
		requests := requestsOf(1500, 2+random.IntN(8), func() float64 {
			return gap * random.ExpFloat64() * []float64{1, 300}[random.IntN(100)/99]
		})
		_, r := fit(t, ms, opts, requests)
		plan, best := testkit.Must(segment.Make(ms, opts)), math.Inf(1)
		s := &search{Options: Options{opts, running}, ctx: t.Context(), requests: requests}
		for counts := range 8 * 8 {
			plan.Functions[0].Targets[0].MinInstances, plan.Functions[0].Targets[1].MinInstances = counts%8, counts/8
			if o := s.outcome(plan, testkit.Must(s.simulate(plan))); o.OnTime >= 0.95 {
				best = min(best, o.USDPerHour)
			}
		}
		if f := r.Functions[0]; !f.Met || f.USDPerHour > best*1.01 {
			t.Errorf("seed %d: %+v, and trying all gives $%g/h", seed, f.Outcome, best)
		}
	}
}
