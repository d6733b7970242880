package clean

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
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
	samples := slices.Concat(timed(8, 2, 2.1), timed(4, 1), timed(8, 1.9),
		[]datasets.Sample{{Size: 4, Seconds: 9, Status: datasets.Warmup}, {Size: 4}})
	before := slices.Clone(samples)
	r := Curve(samples)
	want(t, r.Points, []Point{{Size: 4, Seconds: 1, Runs: 1, Noise: r.Noise},
		{Size: 8, Seconds: 2, Runs: 3, Noise: r.Noise}})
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
			want(t, Curve(spiked).Dropped, []Drop{{spiked[at].Size, spiked[at].Seconds, Spike, nil}})
		}
	}
}

func TestALoneDipGoesAndTheOthersStay(t *testing.T) {
	for _, runs := range []int{3, 5, 20} {
		samples := synthetic.Measure(doublings, runs, synthetic.Noisy(seeded(runs), 0.02, ramp)).Samples
		samples[7*runs].Seconds /= 100
		want(t, Curve(samples).Dropped, []Drop{{samples[7*runs].Size, samples[7*runs].Seconds, Dip, nil}})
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
			if r := Curve(synthetic.Measure(doublings, runs,
				synthetic.Noisy(seeded(1), 0.03, shape)).Samples); len(r.Dropped) > 0 {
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
				calls++
				if calls%4 == 0 {
					return slow(n)
				}
				return ramp(n)
			})).Samples
			samples = append(samples, timed(64, 500*slow(64))...)
			r := Curve(samples)
			want(t, r.Dropped, []Drop{{64, 500 * slow(64), Spike, nil}})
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
		if slices.ContainsFunc(r.Points, func(p Point) bool { return p.Slow.Share() > 0 }) {
			modes++
		}
	}
	if modes > 10 {
		t.Errorf("%d of 500 curves got a slow mode", modes)
	}
}

func TestStallsThatRecurAreInTheMeanHoweverSlow(t *testing.T) {
	for _, stalls := range []int{2, 3, 24} {
		samples := synthetic.Measure(doublings, 40,
			synthetic.Noisy(seeded(stalls), 0.02, func(n float64) float64 { return ramp(n) / 100 })).Samples
		for i := range stalls {
			samples[(2*i+1)*len(samples)/stalls/2].Seconds++
		}
		r := Curve(samples)
		want(t, r.Dropped, nil)
		for _, p := range r.Points {
			if mean := ramp(float64(p.Size))/100 + float64(stalls)/float64(len(samples)); math.Abs(p.Seconds/mean-1) > 0.02 {
				t.Errorf("%d stalls: size %d has %.3g s, and the true mean is %.3g s", stalls, p.Size, p.Seconds, mean)
			}
		}
	}
}

func TestStallsAreToldFromRunsThatAreALittleSlow(t *testing.T) {
	calls := 0
	r := Curve(synthetic.Measure(doublings, 100, synthetic.Noisy(seeded(1), 0.02, func(n float64) float64 {
		calls++
		return ramp(n)*[]float64{2, 1, 1, 1, 1}[calls%5] + 3*float64(calls%100/99)
	})).Samples)
	modes := r.Points[3].Slow
	if modes[0].Share != 0.2 || math.Abs(modes[0].Factor-2) > 0.05 || modes[1].Share != 0.01 ||
		math.Abs(modes[1].Factor*ramp(8)-3) > 0.1 {
		t.Errorf("got %+v, want 20%% twice as long and 1%% with a pause of 3 s", modes)
	}
}

func TestSlownessAtSmallSizesIsNotAFactorOnLargeOnes(t *testing.T) {
	var samples []datasets.Sample
	for _, size := range []int64{1000, 2000, 4000, 8000} {
		usual := ramp(float64(size))
		samples = append(samples, timed(size, usual, usual, 2*usual, usual, 2*usual)...)
	}
	r := Curve(slices.Concat(samples, timed(100_000, 0.101), timed(1_000_000, 1.001)))
	if last := r.Points[5]; last.Seconds > 1.03 || r.Points[0].Slow.Share() < 0.3 {
		t.Errorf("the smallest size is %+v and the largest %+v", r.Points[0], last)
	}
}

func TestASizeWithOnlyWarmupRunsKeepsAPoint(t *testing.T) {
	cold := func(size int64, seconds float64) []datasets.Sample {
		return []datasets.Sample{{Size: size, Seconds: seconds, Status: datasets.Warmup}}
	}
	r := Curve(slices.Concat(cold(10, 1.2), timed(10, 1, 1), cold(20, 2.2), cold(20, 2)))
	want(t, r.Points[1], Point{Size: 20, Seconds: 2, Runs: 1, Noise: 0.1})
	want(t, r.Cold, []int64{20})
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
		{100, 2, Scattered, nil}, {200, 1, Scattered, nil}, {200, 4, Scattered, nil}, {200, 2, Scattered, nil},
		{400, 1, OffTrend, nil}, {400, 1, OffTrend, nil}, {1000, 20, OffTrend, nil},
	})
	want(t, Slate(samples, datasets.Work{}, 1, 100).Dropped, nil)
}
