package latency

import (
	"math"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// linear takes a millisecond for each unit of size, from 10 to 1000, and fails every so many runs.
func linear(target string, failEvery int) datasets.Curve {
	curve := datasets.Curve{Function: "f", Target: target}
	for _, size := range []int64{10, 30, 100, 300, 1000} {
		for run := 1; run <= 40; run++ {
			sample := datasets.Sample{Size: size, Seconds: float64(size) / 1000 * (1 + 0.001*float64(run%3-1))}
			if failEvery > 0 && run%failEvery == 0 {
				sample = datasets.Sample{Size: size, Status: datasets.Error}
			}
			curve.Samples = append(curve.Samples, sample)
		}
	}
	return curve
}

func serviceOf(opts ModelOptions, curves ...datasets.Curve) Service {
	return FromModels(testkit.Must(traffic.InputsOf(testkit.Must(model.Fit(curves, model.Options{})).Models, "")), opts)
}

func ofSizes(count int, gap float64, sizes ...int64) *traffic.Requests {
	r := steady(count, len(sizes), gap)
	for k, size := range sizes {
		r.Kinds[k] = traffic.Kind{Point: datasets.Point{size}}
	}
	return r
}

func TestAFailedCallIsLate(t *testing.T) {
	t.Parallel()
	s, requests := serviceOf(ModelOptions{}, linear("flaky", 10), linear("sound", 0)), ofSizes(500, 1, 100)
	prices := pricesOf(s.MachineTypes(), 0, 1, 5)
	loose := testkit.Must(Cheapest(t.Context(), s, requests, prices, Options{ObjectiveSeconds: 1, Percentile: 85}))
	if loose.Fleet["flaky"] != 1 || math.Abs(loose.OnTime-0.9) > 0.01 || math.Abs(loose.Failed-0.1) > 0.01 {
		t.Errorf("85%%: %v with %g on time and %g failed", loose.Fleet, loose.OnTime, loose.Failed)
	}
	strict := testkit.Must(Cheapest(t.Context(), s, requests, prices, Options{ObjectiveSeconds: 1, Percentile: 99}))
	if strict.Fleet["flaky"] != 0 || strict.Fleet["sound"] != 1 {
		t.Errorf("99%%: %v", strict.Fleet)
	}
}

func TestAnUnmeasuredSizeIsNeitherOnTimeNorInfeasible(t *testing.T) {
	t.Parallel()
	requests, opts := ofSizes(100, 5, 100, 2000), Options{ObjectiveSeconds: 3}
	s := serviceOf(ModelOptions{}, linear("cpu", 0))
	r := testkit.Must(Cheapest(t.Context(), s, requests, pricesOf(s.MachineTypes(), 0, 1), opts))
	if r.Fleet != nil || !strings.Contains(r.Reason, "outside what was measured") ||
		!strings.Contains(r.Warnings[0], "50% of the requests, such as f at size 2k") {
		t.Errorf("%v: %s; %v", r.Fleet, r.Reason, r.Warnings)
	}
	s = serviceOf(ModelOptions{Extrapolate: true}, linear("cpu", 0))
	r = testkit.Must(Cheapest(t.Context(), s, requests, pricesOf(s.MachineTypes(), 0, 1), opts))
	if r.Fleet["cpu"] != 1 || math.Abs(r.Latency.P95-2) > 0.3 {
		t.Errorf("extrapolated: %v, %+v", r.Fleet, r.Latency)
	}
}

func TestAnUnmeasuredRequestStillHoldsAMachine(t *testing.T) {
	t.Parallel()
	// One request in 50 takes 10 s, so with ten a second two machines are always busy with those.
	requests := ofSizes(5000, 0.1, 50, 10_000)
	for i := range requests.Kind {
		requests.Kind[i] = int32(i % 50 / 49)
	}
	s := serviceOf(ModelOptions{}, linear("cpu", 0))
	for _, routing := range []sizing.Routing{sizing.FCFS, BySize} {
		opts := Options{ObjectiveSeconds: 1, Routing: routing}
		r := testkit.Must(Cheapest(t.Context(), s, requests, pricesOf(s.MachineTypes(), 0, 1), opts))
		if r.Fleet["cpu"] < 3 || math.Abs(r.Failed-0.02) > 1e-9 || r.OnTime > 0.98 {
			t.Errorf("%s: %v with %g on time and %g unanswered", routing, r.Fleet, r.OnTime, r.Failed)
		}
	}
}

func TestRoutingBySizeGivesItsTable(t *testing.T) {
	t.Parallel()
	flat := linear("gpu", 0)
	for i := range flat.Samples {
		flat.Samples[i].Seconds = 0.09
	}
	s := serviceOf(ModelOptions{}, linear("cpu", 0), flat)
	r := testkit.Must(Cheapest(t.Context(), s, ofSizes(900, 0.04, 10, 20, 1000), pricesOf(s.MachineTypes(), 0, 1, 10),
		Options{ObjectiveSeconds: 0.5, Routing: BySize}))
	if len(r.Machines) != 2 || r.Machines[0].Takes[0] != (Range{Name: "f", Min: 10, Max: 20}) ||
		r.Machines[1].Takes[0] != (Range{Name: "f", Min: 21, Max: 1000}) || *r.USDPerHour != 11 {
		t.Errorf("%+v", r.Machines)
	}
	if *r.OtherRouting.USDPerHour != 30 || r.BestSingle.Count != 3 {
		t.Errorf("one queue costs %g, and one type %+v", *r.OtherRouting.USDPerHour, r.BestSingle)
	}
}

func TestAMachineRunsAsManyAtOnceAsPays(t *testing.T) {
	t.Parallel()
	in := testkit.Must(traffic.InputsOf([]*model.Model{queueing.Slots(4).Model(1)}, ""))
	requests := ofSizes(5000, 0.001, 900) // ten are in flight, as each takes 10 ms
	for most, want := range map[int][2]int{0: {3, 4}, 1: {11, 1}} {
		s := FromModels(in, ModelOptions{Concurrency: most})
		opts := Options{ObjectiveSeconds: 0.02}
		r := testkit.Must(Cheapest(t.Context(), s, requests, pricesOf(s.MachineTypes(), 0, 1), opts))
		if m := r.Machines[0]; m.Count < want[0]-want[0]/10 || m.Count > want[0] || m.Concurrency != want[1] {
			t.Errorf("at most %d in flight: %+v, want %v", most, m, want)
		}
	}
}
