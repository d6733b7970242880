package concurrency_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/concurrency"
)

func fit(curve datasets.Curve) *model.Model {
	return testkit.Must(model.Fit([]datasets.Curve{curve}, model.Options{})).Models[0]
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got/want-1) <= tolerance) {
		t.Errorf("%s is %g, want %g within %g", what, got, want, tolerance)
	}
}

func TestKnownSlotsAtUnmeasuredSizesAndConcurrencies(t *testing.T) {
	t.Parallel()
	for _, slots := range []int{1, 3, 4, 6, 11} {
		for seed := range uint64(3) {
			s := queueing.Slots(slots)
			m := s.Model(seed)
			if v := s.Judge(m, seed); v.Worst > 0.1 {
				t.Errorf("%d slots, seed %d: %+v", slots, seed, v)
			}
			if full, ok := m.FullLoad(700); !ok || full.Concurrency < slots || full.Concurrency > slots+1 {
				t.Errorf("%d slots, seed %d: it is full at %d (%v)", slots, seed, full.Concurrency, ok)
			}
		}
	}
}

func TestIntervalsAreHonestOnOtherServers(t *testing.T) {
	t.Parallel()
	for _, s := range queueing.Servers() {
		if v := s.Judge(s.Model(1), 1); v.Mean > 0.1 || v.Throughput > 0.1 || v.Inside < 0.88 || v.Below < 0.8 {
			t.Errorf("%s: %+v", s.Name, v)
		}
	}
}

func TestThereIsNoAnswerBeyondTheEvidence(t *testing.T) {
	t.Parallel()
	fitted := func(s queueing.Server, concurrencies ...int) *model.Model {
		curve := s.Curve([]int64{64, 4096}, concurrencies, 1)
		curve.Setup.MaxConcurrency = 32
		curve.Samples = append(curve.Samples, datasets.Sample{Size: 8192, Seconds: s.Work(8192)})
		return fit(curve)
	}
	shedding := queueing.Slots(2)
	shedding.Backlog = 3
	full, rising := fitted(queueing.Slots(2), 1, 2, 4, 8), fitted(queueing.Slots(20), 1, 2, 4, 8)
	for _, c := range []struct {
		m      *model.Model
		size   int64
		calls  int
		reason string
	}{
		{full, 500, 33, "at most 32 in flight"},
		{full, 5000, 2, "only at sizes 64..4Ki"},
		{rising, 500, 9, "still rising"},
		{fitted(shedding, 1, 2, 4, 8), 500, 9, "calls failed with 8 in flight"},
		{fitted(queueing.Slots(2), 1), 500, 2, "only one call at a time"},
	} {
		if p := c.m.UnderLoad(c.size, c.calls); !strings.Contains(p.Reason, c.reason) || !p.Extrapolated {
			t.Errorf("got %+v, want the reason %q", p, c.reason)
		}
	}

	continued := full.UnderLoad(500, 32)
	near(t, "a full instance's latency", continued.Seconds, 16*0.006, 0.03)
	if continued.Reason != "" || !continued.Extrapolated || continued.Doubt <= full.UnderLoad(500, 8).Doubt {
		t.Errorf("past the last rung of a full instance: %+v", continued)
	}
	guess := rising.UnderLoad(500, 32)
	if guess.Quantile(0.05) > 0.0061 || guess.Quantile(0.95) < 4*0.006 {
		t.Errorf("a guess of %g..%g rules out 32 slots or 8", guess.Quantile(0.05), guess.Quantile(0.95))
	}
	if p, saturated := rising.FullLoad(500); saturated || p.Concurrency != 8 {
		t.Errorf("it is called full at %d (%v)", p.Concurrency, saturated)
	}
}

func TestALadderThatWasCutShortLeavesNoHole(t *testing.T) {
	t.Parallel()
	curve := queueing.Slots(4).Curve([]int64{64, 512, 4096}, []int{1, 2, 4, 8}, 1)
	curve.Loads = slices.DeleteFunc(curve.Loads, func(l datasets.Load) bool { return l.Size == 512 && l.Concurrency > 2 })
	near(t, "the latency", fit(curve).UnderLoad(512, 8).Seconds, 2*0.00612, 0.03)
}

func TestOneConcurrencyIsSetAgainstLoneCalls(t *testing.T) {
	t.Parallel()
	m := fit(queueing.Slots(4).Curve([]int64{64, 4096}, []int{8}, 1))
	near(t, "the latency with 8", m.UnderLoad(500, 8).Seconds, 0.012, 0.06)
	if p := m.UnderLoad(500, 4); p.Reason != "" || p.Doubt < 0.1 {
		t.Errorf("nothing shows where the knee is, but 4 in flight gives %+v", p)
	}
	if p, saturated := m.FullLoad(64); saturated {
		t.Errorf("nothing shows that throughput stops rising, but it is called full at %d", p.Concurrency)
	}
}

func TestFailuresUnderLoadAreLate(t *testing.T) {
	t.Parallel()
	s := queueing.Slots(4)
	s.Backlog = 6
	m := s.Model(1)
	if within, between := m.UnderLoad(500, 8), m.UnderLoad(500, 12); within.Failures.Rate() != 0 ||
		between.Failures.Rate() < 0.3 || !math.IsInf(between.Bound(0.95), 1) {
		t.Errorf("with 8 in flight %+v, with 12 %+v", within.Failures, between.Failures)
	}
	near(t, "the latency below the limit", m.UnderLoad(500, 6).Seconds, 0.009, 0.03)
	near(t, "the latency above it", m.UnderLoad(500, 24).Seconds, 0.015, 0.1)
	near(t, "the answers a second", m.UnderLoad(500, 16).Throughput, 4/0.006, 0.03)
}

func TestARungAtWhichEveryCallFailedEndsItsLadder(t *testing.T) {
	t.Parallel()
	curve := queueing.Slots(4).Curve([]int64{64}, []int{1, 2, 4}, 1)
	curve.Loads = append(curve.Loads, datasets.Load{Size: 64, Concurrency: 8, Seconds: 1, Calls: 8, Failed: 8})
	m := fit(curve)
	if p := m.UnderLoad(64, 5); p.Seconds != 0 || !strings.Contains(p.Reason, "8 of 8 calls failed") {
		t.Errorf("%+v", p)
	}
	near(t, "the latency below it", m.UnderLoad(64, 3).Seconds, 0.00169, 0.03)
}

func TestAReportedTimeThatOmitsWaitingDoesNotInflateThroughput(t *testing.T) {
	t.Parallel()
	s := queueing.Slots(2)
	curve := s.Curve([]int64{64, 4096}, []int{1, 2, 4, 8, 16}, 1)
	for i, l := range curve.Loads {
		curve.Loads[i].Latency = datasets.TimesOf([]float64{s.Work(float64(l.Size))})
	}
	p := fit(curve).UnderLoad(500, 12)
	near(t, "the reported time", p.Seconds, 0.006, 0.03)
	near(t, "the throughput", p.Throughput, 2/0.006, 0.03)
}

func TestTheTailIsThatOfAllWindows(t *testing.T) {
	t.Parallel()
	curve := queueing.Slots(4).Curve([]int64{64}, []int{1, 2}, 1)
	stalled := slices.Repeat([]float64{0.0017}, 960)
	curve.Loads = append(curve.Loads, datasets.Load{
		Size: 64, Concurrency: 2, Seconds: 1, Calls: 1200,
		Latency: datasets.TimesOf(append(stalled, slices.Repeat([]float64{0.02}, 240)...)),
	})
	p := fit(curve).UnderLoad(64, 2)
	if p.Quantile(0.95) < 0.018 || p.Doubt < 0.2 {
		t.Errorf("a sixth of the calls took 20 ms, but p95 is %g and the doubt %g", p.Quantile(0.95), p.Doubt)
	}
	near(t, "the share within p99", p.Within(p.Quantile(0.99)), 0.99, 1e-6)
}

func TestABusyMachineWidensTheIntervalAndMovesNothing(t *testing.T) {
	t.Parallel()
	curve := queueing.Slots(4).Curve([]int64{64}, []int{1, 2, 4, 8}, 1)
	idle := fit(curve).UnderLoad(64, 8)
	for i := range curve.Loads {
		curve.Loads[i].Busy = 0.5
	}
	m := fit(curve)
	if busy := m.UnderLoad(64, 8); busy.Seconds != idle.Seconds || busy.Doubt < 0.15 || m.Load.Busy() != 0.5 {
		t.Errorf("%+v, and when idle %+v", busy, idle)
	}
}

func TestAnyLoadsGiveAModelThatSurvivesItsFile(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	some := func() float64 { return math.Exp(-12 * random.Float64()) }
	alone := func(size int64) concurrency.Alone {
		return concurrency.Alone{Seconds: 1e-3 * float64(1+size%7), Low: 1e-3, High: 1e-2}
	}
	for range 150 {
		var curve datasets.Curve
		for range 1 + random.IntN(12) {
			calls := 1 + random.IntN(20)
			curve.Loads = append(curve.Loads, datasets.Load{
				Size: 1 << (10 * random.IntN(4)), Concurrency: 1 << random.IntN(17), Seconds: some(), Calls: calls,
				Failed: random.IntN(2) * random.IntN(calls+1), Latency: datasets.TimesOf([]float64{some(), some()}),
			})
		}
		m := concurrency.Fit(curve, alone)
		var loaded *concurrency.Model
		if err := json.Unmarshal(testkit.Must(json.Marshal(m)), &loaded); err != nil {
			t.Fatal(err)
		}
		size, calls := 1+random.Int64N(1<<random.IntN(32)), 1+random.IntN(1<<random.IntN(17))
		p := m.Predict(size, calls, alone(size))
		if p != loaded.Predict(size, calls, alone(size)) || p.Reason == "" &&
			!(p.Throughput > 0 && p.Quantile(0.05) <= p.Quantile(0.99) && p.Quantile(0.99)+p.Throughput < math.Inf(1)) {
			t.Fatalf("%+v from %+v", p, curve.Loads)
		}
		m.Saturation(size, alone(size))
	}
}

func TestADamagedModelIsRefused(t *testing.T) {
	t.Parallel()
	stored := testkit.Must(json.Marshal(queueing.Slots(4).Model(1).Load))
	for cause, damage := range map[string]func(*concurrency.Model){
		"needs a ladder":           func(m *concurrency.Model) { m.Ladders = nil },
		"ladders do not rise":      func(m *concurrency.Model) { m.Ladders[1] = nil },
		"must be positive":         func(m *concurrency.Model) { m.Ladders[0].Cycle.Knee = 0 },
		"start at a concurrency":   func(m *concurrency.Model) { m.Ladders[0].Rungs = m.Ladders[0].Rungs[1:] },
		"concurrencies do not":     func(m *concurrency.Model) { m.Ladders[0].Rungs[2].Concurrency = 2 },
		"are not possible":         func(m *concurrency.Model) { m.Ladders[0].Rungs[2].Failed = 1e9 },
		"4 needs a throughput, a ": func(m *concurrency.Model) { m.Ladders[0].Rungs[2].Throughput = 0 },
	} {
		var m concurrency.Model
		if err := json.Unmarshal(stored, &m); err != nil {
			t.Fatal(err)
		}
		damage(&m)
		err := json.Unmarshal(testkit.Must(json.Marshal(m)), new(concurrency.Model))
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	s := queueing.Servers()[4]
	curve, m := s.Curve([]int64{64, 256, 1024, 4096}, []int{1, 2, 4, 8, 16, 32}, 1), s.Model(1)
	for b.Loop() {
		concurrency.Fit(curve, func(size int64) concurrency.Alone { return m.Predict(size).Alone() })
	}
}

func BenchmarkPredict(b *testing.B) {
	m := queueing.Slots(4).Model(1)
	for b.Loop() {
		m.UnderLoad(700, 6)
	}
}
