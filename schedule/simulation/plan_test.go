package simulation

import (
	"fmt"
	"testing"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/segment"
)

var roomy = scaling.Limits{Instances: 1000, IdleSeconds: scaling.DefaultIdleSeconds}

// papersPlan sends sizes up to 155 to one CPU, at 1 ms each, and the rest to two DFEs, which
// take 100 ms for any size from 10 and a second to start.
func papersPlan() *segment.Plan {
	target := func(name string, usdPerSecond, coldStart float64, from, to model.Knot) *model.Model {
		return &model.Model{
			Function: "f", Target: name, MinSize: from.Size, MaxSize: to.Size, Table: []model.Knot{from, to},
			Setup: datasets.Setup{USDPerHour: new(3600 * usdPerSecond), ColdStartSeconds: coldStart},
		}
	}
	return testkit.Must(segment.Make([]*model.Model{
		target("cpu", 0.00002, 0, model.Knot{Size: 1, Seconds: 0.001}, model.Knot{Size: 1000, Seconds: 1}),
		target(
			"dfe",
			2*0.00008,
			1,
			model.Knot{Size: 10, Seconds: 0.1, Noise: 0.1},
			model.Knot{Size: 1000, Seconds: 0.1, Noise: 0.1},
		),
	}, segment.Options{ObjectiveSeconds: 0.1555}))
}

func compare(t testing.TB, w Stream, opts PlanOptions) []GroupResult {
	return testkit.Must(ComparePlan(t.Context(), papersPlan(), w, opts))
}

func TestThePapersCostComesOutOfASimulation(t *testing.T) {
	t.Parallel()
	traffic := Traffic{Arrivals: Arrivals{Tasks: 1_000_000, Rate: 25}, Pattern: Uniform}
	groups := compare(t, testkit.Must(traffic.Requests(papersPlan())), PlanOptions{Limits: roomy, NoColdStarts: true})
	ours, cpu, dfe := groups[0], groups[1], groups[2]
	near(t, "the request cost", ours.RequestUSD, 1.80, 1e-9)
	near(t, "the execution cost", ours.ExecutionUSD, 16, 1e-9)
	near(t, "the total", ours.TotalUSD, 17.80, 1e-9)
	near(t, "the DFEs alone", dfe.TotalUSD, 17.60, 1e-9)
	near(t, "the CPU alone", cpu.TotalUSD, 20.20, 1e-9)
	if ours.Missed() != 0 || cpu.Late != 1_000_000 || ours.PeakInstances != 4 {
		t.Errorf("%+v", groups)
	}
}

func at(size int64, arrivals ...float64) (requests []Task) {
	for _, arrival := range arrivals {
		requests = append(requests, Task{Arrival: arrival, Size: size})
	}
	return requests
}

func TestSpawningColdStartsAndRelease(t *testing.T) {
	t.Parallel()
	// The second instance is idle from 1.1 s and still there at 10 s. It has gone by 30 s, when it starts again.
	got := compare(t, listed(at(1000, 0, 0, 10, 10, 30, 30)...), PlanOptions{Limits: roomy})[0]
	if got.ColdStarts != 2 || got.Late != 2 || got.PeakInstances != 3 {
		t.Errorf("%+v", got)
	}
	near(t, "the slowest answer", got.Latency.Max, 1.1, 1e-9)
	near(t, "the execution cost", got.ExecutionUSD, 6*0.1*0.00016, 1e-9)
	near(t, "the rent", got.InstanceUSD, 31.1*0.00018+(20.1+1.1)*0.00016, 1e-9)
}

func TestLimitsAndUnplannedSizes(t *testing.T) {
	t.Parallel()
	requests := append(at(1000, 0, 0, 0, 0), append(at(5000, 1), at(5, 1)...)...)
	groups := compare(t, listed(requests...), PlanOptions{Limits: scaling.Limits{Instances: 1, Queue: 2}})
	if ours := groups[0]; ours.Served != 4 || ours.Refused != 1 || ours.Unplanned != 1 || ours.Late != 2 {
		t.Errorf("%+v", ours)
	}
	if dfe := groups[2]; dfe.Unplanned != 2 {
		t.Errorf("the DFEs served a size that they were not measured at: %+v", dfe)
	}
}

func TestModelledNoiseKeepsTheMeanAndTheUpperBound(t *testing.T) {
	t.Parallel()
	plan := papersPlan()
	traffic := Traffic{Arrivals: Arrivals{Tasks: 100_000, Rate: 1}, Pattern: Uniform}
	opts := PlanOptions{Limits: roomy, Noise: noise.Distribution{Shape: noise.Modelled}}
	got := compare(t, testkit.Must(traffic.Requests(plan)), opts)[0]
	near(t, "the mean", got.Latency.Mean, 0.1, 0.002)
	near(t, "p95", got.Latency.P95, plan.Functions[0].Segments[1].High, 0.005)
}

func TestFailedCallsAreMissedAndCharged(t *testing.T) {
	t.Parallel()
	// A fifth of the DFEs' calls fail: three in twenty after their usual 100 ms, and one after a wait of 2 s.
	plan := papersPlan()
	plan.Functions[0].Route(1000).Model.Failures = []clean.Failures{
		{Min: 10, Max: 1000, Calls: 100, Failed: 20, TimedOut: 5, TimeoutSeconds: 2},
	}
	const requests = 200_000
	report := testkit.Must(PlanScenario{
		Traffic:     Traffic{Arrivals: Arrivals{Tasks: requests, Rate: 5}, Pattern: Uniform},
		PlanOptions: PlanOptions{Limits: roomy, NoColdStarts: true},
	}.Run(t.Context(), plan))
	ours, cpu, dfe := report.Groups[0], report.Groups[1], report.Groups[2]
	near(t, "the share that is missed", float64(ours.Missed())/requests, 0.2, 0.01)
	near(t, "the request cost", ours.RequestUSD, requests*plan.RequestUSD, 1e-12)
	near(t, "the execution cost", ours.ExecutionUSD, requests*(0.95*0.1+0.05*2)*0.00016, 0.01)
	near(t, "the slowest answer", ours.Latency.Max, 0.1, 1e-6)
	if ours.Served+ours.Failed != requests || ours.Late != 0 || dfe.Failed != ours.Failed || cpu.Failed != 0 {
		t.Errorf("%+v", report.Groups)
	}
}

func TestTrafficPatterns(t *testing.T) {
	t.Parallel()
	plan := papersPlan()
	sizes := func(pattern Pattern, given ...int64) (all []int64) {
		_ = testkit.Must(
			Traffic{Arrivals: Arrivals{Tasks: 100_000, Rate: 1}, Pattern: pattern, Sizes: given}.Requests(plan),
		)(
			func(t Task) error {
				all = append(all, t.Size)
				return nil
			},
		)
		return all
	}
	for i, size := range sizes(Spiked, 5, 900) {
		if (size == 900) != (i >= 45_000 && i < 55_000) {
			t.Fatalf("request %d has size %d", i, size)
		}
	}
	random := testkit.Must(Traffic{Arrivals: Arrivals{Tasks: 200_000, Rate: 1}, Pattern: Random}.Requests(plan))
	got := compare(t, random, PlanOptions{Limits: roomy})[0]
	near(t, "the mean cost of random traffic", got.ExecutionUSD/200_000, plan.Functions[0].Summary.MeanUSD, 0.01)
}

// BenchmarkPlan counts a request once for each of the three groups that it is simulated on.
func BenchmarkPlan(b *testing.B) {
	for _, tasks := range []int64{10_000, 1_000_000, 10_000_000} {
		w := testkit.Must(Traffic{Arrivals: Arrivals{Tasks: tasks, Rate: 100}, Pattern: Random}.Requests(papersPlan()))
		b.Run(fmt.Sprint("requests=", tasks), func(b *testing.B) {
			benchmarkTasks(b, 3*tasks, w, func(w Stream) {
				compare(b, w, PlanOptions{Limits: roomy, Noise: noise.Distribution{Shape: noise.Modelled}})
			})
		})
	}
}
