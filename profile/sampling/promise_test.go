package sampling

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

// troubled is a function with random failures, stalls, warm-up and drift, whose share of calls on time is known.
type troubled struct {
	fake
	failureRate float64
	opts        Options
}

func newTroubled(seed int) *troubled {
	random := rand.New(rand.NewPCG(uint64(seed), 14))
	between := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	sometimes := func(value float64) float64 { return []float64{0, value}[random.IntN(2)] }
	const largest = 100_000
	overhead, top, power := between(1e-4, 0.02), between(0.05, 2), 1+random.Float64()
	f := &troubled{failureRate: sometimes(between(0.005, 0.4))}
	f.time = func(n float64) float64 { return overhead + top*math.Pow(n/largest, power) }
	f.noise, f.slowShare = between(0.01, 0.15), sometimes(between(0.005, 0.3))
	f.slowBy = between(2, 10)
	if random.IntN(2) == 0 {
		f.slowBy, f.pause = 1, between(0.01, 1)
	}
	f.coldCalls = int(sometimes(between(1, 300)))
	drift, over := sometimes(between(0.05, 1)), between(0.5, 20) // a machine that was slower, and has settled
	f.drift = func(now float64) float64 { return 1 + drift*max(0, 1-now/over) }
	status := []datasets.Status{datasets.Error, datasets.Timeout}[random.IntN(2)]
	f.fails = func(int64) datasets.Status { return failsIf(random.Float64() < f.failureRate, status) }
	f.opts = Options{
		Min: 10, Max: largest, Seed: uint64(seed), BudgetSeconds: between(1, 600),
		ObjectiveSeconds: between(2*overhead, 3*top), Percentile: []float64{95, 95, 99}[random.IntN(3)],
	}
	f.TimeoutSeconds = between(1, 3) * max(1, 2*f.opts.ObjectiveSeconds, 8*(top*f.slowBy+f.pause))
	return f
}

// onTime returns the true share of calls within the objective, on the settled machine.
func (f *troubled) onTime(size int64) float64 {
	within := func(factor, seconds float64) float64 {
		if seconds <= 0 {
			return 0
		}
		return distuv.LogNormal{Mu: math.Log(factor*f.time(float64(size))) - f.noise*f.noise/2, Sigma: f.noise}.CDF(seconds)
	}
	objective := f.opts.ObjectiveSeconds
	return (1 - f.failureRate) * ((1-f.slowShare)*within(1, objective) + f.slowShare*within(f.slowBy, objective-f.pause))
}

const testedFunctions = 1000

func TestPlansCoverTheDomainAndKeepTheirPromise(t *testing.T) {
	t.Parallel()
	trials := testedFunctions
	if testing.Short() {
		trials = 40
	}
	broken, invented, served := judgePromises(t, 0, trials)
	if 100*broken > trials || 100*invented > trials || served < 0.75 {
		t.Fail()
	}
}

// BenchmarkPromise gives the figures in the docs, from functions that the test has never shaped the sampler to.
func BenchmarkPromise(b *testing.B) {
	for b.Loop() {
		broken, invented, served := judgePromises(b, testedFunctions, 6000)
		b.ReportMetric(float64(broken), "broken")
		b.ReportMetric(float64(invented), "condemning")
		b.ReportMetric(100*served, "%served")
	}
}

// judgePromises counts the plans that break their promise, and those that wrongly say that a size never works.
// It also returns the share of the sizes that got a target, of those that could.
func judgePromises(t testing.TB, firstSeed, trials int) (broken, invented int, served float64) {
	var promised, possible int
	for seed := firstSeed; seed < firstSeed+trials; seed++ {
		f := newTroubled(seed)
		s := profile(t, f.opts, &f.fake)
		setup := datasets.Setup{MinSize: f.opts.Min, MaxSize: f.opts.Max,
			ObjectiveSeconds: f.opts.ObjectiveSeconds, Percentile: f.opts.Percentile}
		set, err := model.Fit([]datasets.Curve{{Target: "t", Setup: setup, Samples: s.Samples(0)}}, model.Options{})
		if err != nil {
			t.Fatal(err)
		}
		plan, err := segment.Make(set.Models, segment.Options{})
		if err != nil {
			t.Fatal(err)
		}
		planned := plan.Functions[0]
		if lowest, highest := planned.Domain(); lowest != f.opts.Min || highest != f.opts.Max {
			t.Errorf("seed %d: the plan covers %d..%d", seed, lowest, highest)
		}
		worst, condemned := 1.0, false
		sizes := synthetic.Sizes(f.opts.Min, f.opts.Max, 100)
		for _, size := range sizes {
			if f.onTime(size) >= f.opts.Percentile/100 {
				possible++
				if planned.Route(size) != nil {
					promised++
				}
			}
		}
		for _, part := range planned.Segments {
			if part.Target != "" {
				worst = min(worst, f.onTime(part.Max))
			}
			condemned = condemned || set.Models[0].Evidence(part.Min) == model.Fails
		}
		about := fmt.Sprintf("seed %d: %d runs, fails %.3f, slow %.3f ×%.1f +%.2f s, %d cold calls, %+v, %+v",
			seed, s.Progress(0).Runs, f.failureRate, f.slowShare, f.slowBy, f.pause, f.coldCalls, f.opts, set.Models[0].Limits)
		if worst < f.opts.Percentile/100-0.05 {
			broken++
			t.Logf("only %.0f%% are on time; %s", 100*worst, about)
		}
		if condemned {
			invented++
			t.Logf("a size is said never to work; %s", about)
		}
	}
	t.Logf("of %d plans, %d break their promise and %d condemn a size; they serve %.0f%% of the sizes that could be",
		trials, broken, invented, 100*float64(promised)/float64(possible))
	return broken, invented, float64(promised) / float64(possible)
}
