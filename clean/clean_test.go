package clean

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/synthetic"
	"github.com/perfkit/perfkit/internal/units"
)

func ramp(n float64) float64 { return 1e-3 + 1e-6*n }

var doublings = synthetic.Sizes(1, 1<<15, 16)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

func timed(size int64, seconds ...float64) (samples []datasets.Sample) {
	for _, s := range seconds {
		samples = append(samples, datasets.Sample{Size: size, Seconds: s})
	}
	return samples
}

func want[T any](t *testing.T, got, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, got, cmpopts.EquateApprox(1e-9, 1e-12), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRepeatsBecomeOnePointASize(t *testing.T) {
	samples := slices.Concat(timed(8, 2, 2.1), timed(4, 1), timed(8, 1.9), []datasets.Sample{{Size: 4, Seconds: 9, Status: datasets.Warmup}, {Size: 4}})
	before := slices.Clone(samples)
	r := Curve(samples)
	want(t, r.Points, []Point{{Size: 4, Seconds: 1, Runs: 1, Noise: r.Noise}, {Size: 8, Seconds: 2, Runs: 3, Noise: r.Noise}})
	want(t, math.Round(r.Noise*1e3), 50)
	want(t, samples, before)
}

func TestALoneSpikeGoesWhereverItIs(t *testing.T) {
	for _, runs := range []int{1, 2, 3, 10} {
		samples := synthetic.Measure(doublings, runs, synthetic.Noisy(seeded(runs), 0.02, ramp)).Samples
		for at := range samples {
			if runs == 1 && at == len(samples)-1 {
				continue // it could be a cliff
			}
			spiked := slices.Clone(samples)
			spiked[at].Seconds *= 500
			want(t, Curve(spiked).Dropped, []Drop{{spiked[at].Size, spiked[at].Seconds, Spike}})
		}
	}
}

func TestALoneDipGoesAndTheOthersStay(t *testing.T) {
	for _, runs := range []int{3, 5, 20} {
		samples := synthetic.Measure(doublings, runs, synthetic.Noisy(seeded(runs), 0.02, ramp)).Samples
		samples[7*runs].Seconds /= 100
		want(t, Curve(samples).Dropped, []Drop{{samples[7*runs].Size, samples[7*runs].Seconds, Dip}})
	}
}

func TestTrueShapesStay(t *testing.T) {
	shapes := map[string]func(n float64) float64{
		"ramp":       func(n float64) float64 { return 1 + n/1e4 },
		"cliff":      func(n float64) float64 { return n * (51 + 50*math.Copysign(1, n-500)) },
		"last cliff": func(n float64) float64 { return n * (51 + 50*math.Copysign(1, n-30000)) },
		"speed-up":   func(n float64) float64 { return n * (11 - 10*math.Copysign(1, n-500)) },
		"teeth":      func(n float64) float64 { return n * (1 + 29*max(0, math.Mod(math.Log2(n), 4)-2)) },
		"sawtooth":   func(n float64) float64 { return n * (1 + 9*math.Mod(math.Log2(n), 2)) },
	}
	for name, shape := range shapes {
		for _, runs := range []int{1, 3} {
			if r := Curve(synthetic.Measure(doublings, runs, synthetic.Noisy(seeded(1), 0.03, shape)).Samples); len(r.Dropped) > 0 {
				t.Errorf("%s with %d runs a size lost %v", name, runs, r.Dropped)
			}
		}
	}
}

func TestWideNoiseIsNotSpikes(t *testing.T) {
	const runs = 50
	r := Curve(synthetic.Measure(doublings, runs, synthetic.Noisy(seeded(1), 0.4, ramp)).Samples)
	if len(r.Dropped) > 2 || math.Abs(r.Noise-0.4) > 0.03 {
		t.Errorf("dropped %d of %d runs, and read a noise of 0.4 as %.2f", len(r.Dropped), runs*len(doublings), r.Noise)
	}
}

func TestARecurringSlowModeStays(t *testing.T) {
	cases := map[string]func(n float64) float64{
		"three times": func(n float64) float64 { return 3 * ramp(n) },
		"a little":    func(n float64) float64 { return 1.3 * ramp(n) },
		"a pause":     func(n float64) float64 { return ramp(n) + 0.05 },
		"large sizes": func(n float64) float64 { return ramp(n) * (2 + math.Copysign(1, n-200)) },
	}
	for name, slow := range cases {
		for _, runs := range []int{3, 12, 1000} {
			if name == "large sizes" && runs == 3 {
				continue // too few to see where the mode starts
			}
			calls := 0
			samples := synthetic.Measure(doublings, runs, synthetic.Noisy(seeded(2), 0.02, func(n float64) float64 {
				if calls++; calls%4 == 0 {
					return slow(n)
				}
				return ramp(n)
			})).Samples
			samples = append(samples, timed(64, 500*slow(64))...)
			r := Curve(samples)
			want(t, r.Dropped, []Drop{{64, 500 * slow(64), Spike}})
			for _, p := range r.Points {
				if mean := 0.75*ramp(float64(p.Size)) + 0.25*slow(float64(p.Size)); math.Abs(p.Seconds/mean-1) > 0.08 {
					t.Errorf("%s, %d runs: size %d has %.3g s, and the true mean is %.3g s", name, runs, p.Size, p.Seconds, mean)
				}
			}
		}
	}
}

func TestChanceSpikesAreSeldomTakenForAMode(t *testing.T) {
	modes := 0
	for seed := range 500 {
		random := seeded(seed)
		r := Curve(synthetic.Measure(doublings, 3, synthetic.Noisy(random, 0.05, func(n float64) float64 {
			if random.Float64() < 0.04 {
				return ramp(n) * (2 + 20*random.Float64())
			}
			return ramp(n)
		})).Samples)
		if slices.ContainsFunc(r.Points, func(p Point) bool { return p.Slow.Share > 0 }) {
			modes++
		}
	}
	if modes > 5 {
		t.Errorf("%d of 500 curves got a slow mode", modes)
	}
}

func TestRareStallsDoNotSetTheMean(t *testing.T) {
	for seed := range 20 {
		random := seeded(seed)
		r := Curve(synthetic.Measure(doublings, 60, synthetic.Noisy(random, 0.05, func(n float64) float64 {
			if random.Float64() < 0.02 {
				return 0.005 + 0.045*random.Float64()
			}
			return ramp(n) / 100
		})).Samples)
		for _, p := range r.Points {
			if usual := ramp(float64(p.Size)) / 100; p.Seconds > 1.1*usual {
				t.Fatalf("seed %d, size %d: the mean is %.1f times the usual run", seed, p.Size, p.Seconds/usual)
			}
		}
	}
}

func TestRareSlowRunsInProportionToTheSizeStay(t *testing.T) {
	for seed := range 20 {
		random := seeded(seed)
		r := Curve(synthetic.Measure(doublings, 60, synthetic.Noisy(random, 0.1, func(n float64) float64 {
			if random.Float64() < 0.03 {
				return 30e-6 * n
			}
			return 1e-6 * n
		})).Samples)
		if lift := r.Points[8].Seconds / 256e-6; len(r.Dropped) > 0 || math.Abs(lift/1.87-1) > 0.4 {
			t.Errorf("seed %d: %d runs dropped, and the mean is %.2f times the usual run, want 1.87", seed, len(r.Dropped), lift)
		}
	}
}

func TestLimits(t *testing.T) {
	failed := func(size int64, status datasets.Status, times int) []datasets.Sample {
		return slices.Repeat([]datasets.Sample{{Size: size, Status: status}}, times)
	}
	works := slices.Concat(timed(10, 1, 1), timed(100, 2, 2))
	for name, c := range map[string]struct {
		extra  []datasets.Sample
		limits []Limit
		flaky  int
	}{
		"above":            {failed(200, datasets.Timeout, 1), []Limit{{101, units.MaxSize, 200, 200, datasets.Timeout, ""}}, 0},
		"below":            {failed(2, datasets.Error, 2), []Limit{{1, 9, 2, 2, datasets.Error, ""}}, 0},
		"between":          {slices.Concat(failed(40, datasets.OutOfMemory, 1), failed(50, datasets.Error, 1)), []Limit{{11, 99, 40, 50, datasets.OutOfMemory, ""}}, 0},
		"mostly failing":   {failed(100, datasets.Error, 3), []Limit{{11, units.MaxSize, 100, 100, datasets.Error, ""}}, 0},
		"once among runs":  {failed(100, datasets.Error, 1), nil, 1},
		"once between":     {failed(50, datasets.Timeout, 1), nil, 1},
		"one crash on top": {failed(200, datasets.Error, 1), []Limit{{101, units.MaxSize, 200, 200, datasets.Error, ""}}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := Curve(slices.Concat(works, c.extra))
			want(t, r.Limits, c.limits)
			want(t, r.Flaky, c.flaky)
		})
	}
	never := Curve(failed(5, datasets.Error, 1))
	want(t, never.Limits[0].String(), "failed at size 5; no size worked")
}

func TestVeryManySizesAreBinned(t *testing.T) {
	var samples []datasets.Sample
	for size := int64(1000); size <= 101_000; size++ {
		samples = append(samples, timed(size, float64(size))...)
	}
	r := Curve(samples)
	if len(r.Points) > 1000 || r.MinSize != 1000 || r.MaxSize != 101_000 || len(r.Dropped) > 0 {
		t.Fatalf("%d points over %d..%d, %d dropped", len(r.Points), r.MinSize, r.MaxSize, len(r.Dropped))
	}
	for _, p := range r.Points {
		if math.Abs(p.Seconds/float64(p.Size)-1) > 1e-3 {
			t.Fatalf("size %d takes %g", p.Size, p.Seconds)
		}
	}
}

func TestSlateFollowsThePaper(t *testing.T) {
	samples := slices.Concat(
		timed(100, 1, 1, 2),     // throughputs 100, 100 and 50: the last goes
		timed(200, 1, 2, 4),     // never within 10%: the size goes
		timed(400, 1, 1),        // 300% above the last one kept, at 4 times its size
		timed(500, 2, 2.2),      // 250 and 227
		timed(1000, 20),         // under a third of the last
		timed(5000, 1000, 1000), // so is this, but at ten times its size
	)
	r := Slate(samples, datasets.Work{}, SlateSpread, SlateTrend)
	var seconds []float64
	for _, p := range r.Points {
		seconds = append(seconds, p.Seconds)
	}
	want(t, seconds, []float64{1, 500 / ((250 + 500/2.2) / 2), 1000})
	want(t, r.Dropped, []Drop{
		{100, 2, Scattered}, {200, 1, Scattered}, {200, 4, Scattered}, {200, 2, Scattered},
		{400, 1, OffTrend}, {400, 1, OffTrend}, {1000, 20, OffTrend},
	})
	want(t, Slate(samples, datasets.Work{}, 1, 100).Dropped, nil)
}
