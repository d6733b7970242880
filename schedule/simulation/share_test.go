package simulation

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/segment"
)

// sharedPlan puts up to 8 calls on a server with 4 slots, in which size 900 takes 10 ms and costs a cent.
func sharedPlan() *segment.Plan {
	m := queueing.Slots(4).Model(1)
	m.Setup.ColdStartSeconds = 1
	plan := testkit.Must(segment.Make([]*model.Model{m}, segment.Options{ObjectiveSeconds: 2}))
	plan.Functions[0].Segments[0].Concurrency = 8
	return plan
}

func runShared(t testing.TB, requests []Task, opts PlanOptions) GroupResult {
	stream := func(visit func(Task) error) error {
		for _, request := range requests {
			_ = visit(request)
		}
		return nil
	}
	return testkit.Must(ComparePlan(t.Context(), sharedPlan(), stream, opts))[0]
}

func TestCallsThatShareAnInstanceAreSlowedAsMeasured(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		calls, instances int
		latency, usd     float64
	}{
		{1, 1, 0.01, 0.01}, {4, 1, 0.01, 0.01}, {8, 1, 0.02, 0.02},
		{16, 2, (0.02 + 1.02) / 2, 0.04}, // eight wait for one cold start together
	} {
		r := runShared(t, at(900, make([]float64, c.calls)...), PlanOptions{Limits: roomy})
		near(t, "the latency", r.Latency.Mean, c.latency, 0.03)
		near(t, "the cost", r.ExecutionUSD, c.usd, 0.03)
		if r.PeakInstances != c.instances || r.Served != int64(c.calls) {
			t.Errorf("%d calls: %+v", c.calls, r)
		}
	}
}

func TestASaturatedInstanceDeliversItsMeasuredThroughput(t *testing.T) {
	t.Parallel()
	const calls = 4000
	limits := scaling.Limits{Instances: 1, Queue: calls}
	r := runShared(t, at(900, make([]float64, calls)...),
		PlanOptions{Limits: limits, Noise: noise.Distribution{Shape: noise.Modelled}})
	near(t, "the instance's time", r.InstanceUSD, calls*0.01/4, 0.03)
	near(t, "the shares of its price", r.ExecutionUSD, r.InstanceUSD, 1e-6)
}

func TestOpenTrafficMatchesTheServerItself(t *testing.T) {
	t.Parallel()
	const calls, rate = 20_000, 280 // 70% of what 4 slots carry
	random, free := rand.New(rand.NewPCG(1, 1)), make([]float64, 4)
	var arrivals []float64
	var now, latency float64
	for range calls {
		now += random.ExpFloat64() / rate
		slot := slices.Index(free, slices.Min(free))
		free[slot] = max(now, free[slot]) + 0.01
		arrivals, latency = append(arrivals, now), latency+(free[slot]-now)/calls
	}
	r := runShared(t, at(900, arrivals...), PlanOptions{Limits: scaling.Limits{Instances: 1, Queue: calls}})
	near(t, "the mean latency", r.Latency.Mean, latency, 0.15)
	t.Log(r.Latency.Mean, latency)
}

func BenchmarkSharedPlan(b *testing.B) {
	plan := sharedPlan()
	traffic := Traffic{Arrivals: Arrivals{Tasks: 1_000_000, Rate: 3000}, Pattern: Random}
	opts := PlanOptions{Limits: roomy, Noise: noise.Distribution{Shape: noise.Modelled}}
	for b.Loop() {
		testkit.Must(ComparePlan(b.Context(), plan, testkit.Must(traffic.Requests(plan)), opts))
	}
}
