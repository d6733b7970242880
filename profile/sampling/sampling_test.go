package sampling

import (
	"math"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

const seeds = 20

func wide(seed int) Options { return Options{Min: 16, Max: 1 << 20, Seed: uint64(seed)} }

func slow(n float64) float64 { return 1e-3 + n*1e-5 }

func sizesOf(s *Sampler, target int) []int64 {
	var sizes []int64
	for _, sample := range s.Samples(target) {
		sizes = append(sizes, sample.Size)
	}
	return sizes
}

func distinct(s *Sampler) []int64 { return slices.Compact(slices.Sorted(slices.Values(sizesOf(s, 0)))) }

func count(s *Sampler, matches func(datasets.Sample) bool) int {
	return len(slices.DeleteFunc(s.Samples(0), func(sample datasets.Sample) bool { return !matches(sample) }))
}

func runsAt(s *Sampler, size int64) int {
	return count(s, func(sample datasets.Sample) bool { return sample.Size == size })
}

func wantStopped(t *testing.T, s *Sampler, words string) {
	t.Helper()
	if got := s.Progress(0).Stopped; !strings.Contains(got, words) {
		t.Errorf("stopped because %q, want %q", got, words)
	}
}

func TestBadOptions(t *testing.T) {
	for want, opts := range map[string]Options{
		"must ascend":         {Min: 10, Max: 5},
		"at least 1":          {},
		"no size in 5..7":     {Min: 5, Max: 7, Step: 4},
		"6 is not a multiple": {Sizes: []int64{4, 6}, Step: 4},
		"accuracy":            {Min: 1, Max: 2, Accuracy: math.NaN()},
		"negative":            {Min: 1, Max: 2, BudgetSeconds: -1},
	} {
		if _, err := New(opts, []Target{{}}); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
	if _, err := ParseMethod("slat"); err == nil || !strings.Contains(err.Error(), `"slate"`) {
		t.Errorf("got %v, want a suggestion", err)
	}
}

// Whatever the function does, sampling ends, says why, and asks only for sizes of the domain.
func TestAlwaysEndsWithinTheDomain(t *testing.T) {
	testkit.Check(t, func(r *rapid.T) {
		step := rapid.SampledFrom([]int64{1, 3, 64, 1000}).Draw(r, "step")
		opts := Options{Min: rapid.Int64Range(1, 1<<40).Draw(r, "min"), Step: step, Seed: rapid.Uint64().Draw(r, "seed"),
			Method:           Method(rapid.IntRange(0, 1).Draw(r, "method")),
			ObjectiveSeconds: float64(rapid.IntRange(0, 1).Draw(r, "objective")),
			BudgetSeconds:    rapid.Float64Range(0.01, 30).Draw(r, "budget")}
		opts.Max = opts.Min + step - 1 + rapid.Int64Range(0, 1<<52).Draw(r, "span")
		power, hole := rapid.Float64Range(0, 2).Draw(r, "power"), rapid.Int64Range(2, 50).Draw(r, "hole")
		failure := rapid.SampledFrom([]datasets.Status{datasets.OK, datasets.Error,
			datasets.Timeout, datasets.OutOfMemory}).Draw(r, "failure")
		unit := rapid.SampledFrom([]float64{0, 0.01, 1}).Draw(r, "unit")
		a := fake{Target: Target{TimeoutSeconds: 3}, noise: rapid.Float64Range(0, 0.1).Draw(r, "noise"),
			coldCalls: rapid.IntRange(0, 5).Draw(r, "cold"),
			time:      func(n float64) float64 { return unit * math.Pow(n/float64(opts.Min), power) },
			fails:     func(size int64) datasets.Status { return failsIf(size%hole == 0, failure) }}
		b := a
		s := newSampler(t, opts, &a, &b)
		replayed := rapid.SliceOfN(rapid.Int64Range(1, 1<<53), 0, 3).Draw(r, "replayed")
		for _, size := range replayed {
			s.Observe(0, datasets.Sample{Size: size, Seconds: 0.01}, 0.01)
			s.Observe(1, datasets.Sample{Size: size, Status: failure}, 0.01)
		}
		finish(s, &a, &b)
		for target := range 2 {
			if p := s.Progress(target); p.Stopped == "" || p.Runs > 5000 || !(p.Accuracy >= 0) {
				r.Fatalf("ended with %+v", p)
			}
			for _, size := range sizesOf(s, target)[len(replayed):] {
				if size < opts.Min || size > opts.Max || size%step != 0 {
					r.Fatalf("asked for size %d", size)
				}
			}
		}
	})
}

// A resumed profile may hold a run of a size that has failed ever since.
func TestASizeThatWorkedOnceIsNotTriedForEver(t *testing.T) {
	for _, method := range []Method{Auto, Slate} {
		f := &fake{time: func(float64) float64 { return 0 },
			fails: func(size int64) datasets.Status { return failsIf(size%2 == 0, datasets.OutOfMemory) }}
		s := newSampler(t, Options{Min: 1, Max: 667283, Method: method, BudgetSeconds: 1}, f)
		for _, size := range []int64{100, 21} {
			s.Observe(0, datasets.Sample{Size: size, Seconds: 0.01}, 0.01)
		}
		if runs := runsAt(finish(s, f), 100); runs > 100 {
			t.Errorf("%s: %d runs of the size", method, runs)
		}
	}
}

func TestQuietFunctionCostsLittleMoreThanItsLargestSize(t *testing.T) {
	for seed := range seeds {
		f := &fake{time: slow, noise: 0.01}
		s := profile(t, wide(seed), f)
		wantStopped(t, s, "reached the accuracy of 3.0%")
		if runs, cost := runsAt(s, 1<<20), f.cost/slow(1<<20); runs != 1 || cost > 2.5 {
			t.Errorf("seed %d: %d runs of the largest size, and a cost of %.1f such runs", seed, runs, cost)
		}
	}
}

func TestNoisierFunctionsGetMoreRuns(t *testing.T) {
	for name, opts := range map[string]Options{"range": wide(1), "list": {Sizes: []int64{100, 1000, 10000}}} {
		runs := func(f fake) int {
			f.time = linear
			return profile(t, opts, &f).Progress(0).Runs
		}
		quiet, noisy, bimodal := runs(fake{noise: 0.005}), runs(fake{noise: 0.25}),
			runs(fake{noise: 0.02, slowShare: 0.25, slowBy: 3})
		if quiet > 80 || noisy < 3*quiet || bimodal < 3*quiet {
			t.Errorf("%s: %d runs when quiet, %d when noisy, %d when bimodal", name, quiet, noisy, bimodal)
		}
	}
}

func TestANoisyMicrosecondSizeIsNotRepeatedForEver(t *testing.T) {
	const trials = 6
	var meanError float64
	for seed := range uint64(trials) {
		f := &fake{time: func(n float64) float64 { return 1e-6 + 1e-12*n*n }, noise: 0.1, slowShare: 0.1, slowBy: 8}
		m := fit(t, profile(t, Options{Min: 10, Max: 1e6, Seed: seed}, f), 0)
		for _, p := range m.Points {
			if p.Runs > 1.2*enoughRuns {
				t.Errorf("seed %d: %d runs of size %d", seed, p.Runs, p.Size)
			}
		}
		meanError += f.trueError(m) / trials
	}
	if meanError > 0.04 {
		t.Errorf("the true error is %.1f%%", 100*meanError)
	}
}

func cliff(n float64) float64 {
	if n > 30_000 {
		return 3 * slow(n)
	}
	return slow(n)
}

func TestReportedAccuracyIsHonest(t *testing.T) {
	for name, f := range map[string]fake{
		"quiet":   {time: slow, noise: 0.02},
		"noisy":   {time: linear, noise: 0.25},
		"spiky":   {time: linear, noise: 0.08, slowShare: 0.02, slowBy: 2},
		"bimodal": {time: linear, noise: 0.03, slowShare: 0.25, slowBy: 3},
		"cliff":   {time: cliff, noise: 0.05},
		"wavy":    {time: func(n float64) float64 { return slow(n) * (1 + 0.2*math.Sin(3*math.Log(n))) }, noise: 0.02},
	} {
		var truth, said float64
		for seed := range seeds {
			f := f
			s := profile(t, wide(seed), &f)
			truth, said = truth+f.trueError(fit(t, s, 0))/seeds, said+fit(t, s, 0).Error/seeds
		}
		t.Logf("%s: true error %.1f%%, reported %.1f%%", name, 100*truth, 100*said)
		if truth > 1.3*said || truth < said/3 || truth > 0.05 {
			t.Errorf("%s: the true error is %.1f%%, and %.1f%% was reported", name, 100*truth, 100*said)
		}
	}
}

func TestCliffIsPinnedDown(t *testing.T) {
	for seed := range seeds {
		sizes := distinct(profile(t, wide(seed), &fake{time: cliff, noise: 0.02}))
		if at, _ := slices.BinarySearch(sizes, 30_001); units.LogRatio(sizes[at], sizes[at-1]) > 0.06 {
			t.Errorf("seed %d: the cliff is only known to lie in %d..%d", seed, sizes[at-1], sizes[at])
		}
	}
}

func TestSpikeInACostlyRunIsMeasuredAgain(t *testing.T) {
	for _, from := range []float64{1 << 17, 1 << 20} {
		var spiked float64
		f := &fake{noise: 0.01, time: func(n float64) float64 {
			if n >= from && spiked == 0 {
				spiked = n
				return 2 * slow(n)
			}
			return slow(n)
		}}
		s := profile(t, wide(1), f)
		if off := fit(t, s, 0).Predict(int64(spiked)).Seconds / slow(spiked); runsAt(s, int64(spiked)) < 2 || off > 1.05 {
			t.Errorf("size %.0f has %d runs, and the model is %.2f times the truth", spiked, runsAt(s, int64(spiked)), off)
		}
	}
}

func TestStopsWhenRunsNoLongerPay(t *testing.T) {
	f := &fake{noise: 0.01, time: func(n float64) float64 { return linear(n) * (1 + float64(int(n)*7919%101)/100) }}
	s := profile(t, wide(1), f)
	wantStopped(t, s, "no longer pay")
	if p := s.Progress(0); f.wall > 30 || p.Accuracy < 0.1 {
		t.Errorf("took %.0f s and ended with %+v", f.wall, p)
	}
}

func TestBudgetIsNeverOverrun(t *testing.T) {
	for _, method := range []Method{Auto, Slate} {
		for _, budget := range []float64{0.1, 1, 5} {
			f := &fake{time: func(n float64) float64 { return 1e-3 + n*n*1e-9 }, noise: 0.03}
			s := profile(t, Options{Min: 16, Max: 1 << 20, BudgetSeconds: budget, Method: method}, f)
			wantStopped(t, s, "domain not covered above")
			if f.wall > budget || f.wall < budget/4 {
				t.Errorf("%v: spent %.2f s of %g", method, f.wall, budget)
			}
		}
	}
}

func TestBudgetCountsWallTimeOnly(t *testing.T) {
	opts := wide(1)
	opts.BudgetSeconds = 1
	s := profile(t, opts, &fake{time: slow, noise: 0.01, instant: true})
	wantStopped(t, s, "reached the accuracy")
	if runsAt(s, opts.Max) != 1 {
		t.Errorf("%d runs of the largest size, which reports 10 s", runsAt(s, opts.Max))
	}
}

func TestListIsMeasuredAsGiven(t *testing.T) {
	list := []int64{5, 70, 71, 9000, 1 << 20}
	s := profile(t, Options{Sizes: []int64{9000, 5, 71, 70, 5, 1 << 20}, ObjectiveSeconds: 0.01},
		&fake{time: slow, noise: 0.01})
	if !slices.Equal(distinct(s), list) {
		t.Errorf("measured %v", distinct(s))
	}
	for _, size := range list {
		if runsAt(s, size) < 3 {
			t.Errorf("size %d has %d runs", size, runsAt(s, size))
		}
	}
}

func TestListedSizeIsRefusedOnlyOnEvidence(t *testing.T) {
	overhead := func(n float64) float64 { return 0.01 + n*1e-8 }
	for _, list := range [][]int64{{10, 3e6}, {10, 11, 3e6}, {10, 100, 3e6}} {
		if s := profile(t, Options{Sizes: list, BudgetSeconds: 5}, &fake{time: overhead, noise: 0.1}); runsAt(s, 3e6) < 3 {
			t.Errorf("%v: %+v", list, s.Progress(0))
		}
	}
	f := &fake{time: slow}
	wantStopped(t, profile(t, Options{Sizes: []int64{1000, 10_000, 3e6}, BudgetSeconds: 5}, f), "not covered above 10k")
	if f.wall > 5 {
		t.Errorf("spent %.1f s of 5", f.wall)
	}
}

func TestSizesMixAlignments(t *testing.T) {
	for seed := range seeds {
		var round, ragged int
		for _, size := range distinct(profile(t, Options{Min: 1 << 10, Max: 1 << 28, Seed: uint64(seed)},
			&fake{time: math.Sqrt, instant: true})) {
			if bits.TrailingZeros64(uint64(size)) >= 6 {
				round++
			} else {
				ragged++
			}
		}
		if round < 2 || ragged < 2 {
			t.Errorf("seed %d: %d multiples of 64 and %d other sizes", seed, round, ragged)
		}
	}
}

func TestSlateStepGrows(t *testing.T) {
	s := profile(t, Options{Min: 100, Max: 1_000_000, Step: 100, Method: Slate}, &fake{time: linear})
	sizes := distinct(s)
	for i := 2; i < len(sizes)-1; i++ {
		if sizes[i]-sizes[i-1] < sizes[i-1]-sizes[i-2] || runsAt(s, sizes[i]) != 3 {
			t.Errorf("size %d of %v has %d runs", sizes[i], sizes, runsAt(s, sizes[i]))
		}
	}
	if !slices.Equal(sizes[:4], []int64{100, 200, 400, 800}) || sizes[len(sizes)-1] != 1_000_000 {
		t.Errorf("measured %v", sizes)
	}
}

func TestRepeatsAreInterleaved(t *testing.T) {
	sizes := sizesOf(profile(t, Options{Sizes: []int64{100, 200, 300, 400, 500}}, &fake{time: linear, noise: 0.2}),
		0)[openingRuns:]
	if changes := len(slices.Compact(slices.Clone(sizes))); 10*changes < 8*len(sizes) {
		t.Errorf("the size changed only %d times in %d runs", changes, len(sizes))
	}
}

func TestTwinsAgreeUnderDrift(t *testing.T) {
	for seed := range seeds {
		for _, over := range []float64{0.3, 1, 3} {
			a := fake{time: linear, noise: 0.02, drift: func(now float64) float64 { return 1 + 0.2*min(now/over, 1) }}
			b := a
			s := profile(t, wide(seed), &a, &b)
			twin := fit(t, s, 1)
			other := fake{time: func(n float64) float64 { return twin.Predict(int64(n)).Seconds }}
			if apart := other.trueError(fit(t, s, 0)); apart > 0.03 || !slices.Equal(sizesOf(s, 0), sizesOf(s, 1)) {
				t.Errorf("seed %d: twins are %.1f%% apart after %d and %d runs", seed,
					100*apart, s.Progress(0).Runs, s.Progress(1).Runs)
			}
		}
	}
}

func TestObjectiveRefinesTheBoundary(t *testing.T) {
	for seed := range seeds {
		opts := wide(seed)
		opts.ObjectiveSeconds = 2
		cheap := &fake{Target: Target{USDPerHour: new(1.0)}, time: slow, noise: 0.02}
		fast := &fake{Target: Target{USDPerHour: new(20.0)}, time: func(n float64) float64 {
			return slow(n) / 10
		}, noise: 0.02}
		s := profile(t, opts, cheap, fast)
		m := fit(t, s, 0)
		m.Target = "cheap"
		plan, err := segment.Make([]*model.Model{m}, segment.Options{ObjectiveSeconds: 2})
		if err != nil {
			t.Fatal(err)
		}
		boundary := plan.Functions[0].Segments[0].Max
		if near := count(s, func(sample datasets.Sample) bool {
			return math.Abs(units.LogRatio(boundary,
				sample.Size)) < 0.05
		}); near < 3 {
			t.Errorf("seed %d: %d runs near the boundary at %d", seed, near, boundary)
		}
	}
}

func TestReplayResumes(t *testing.T) {
	whole := profile(t, wide(1), &fake{time: cliff, noise: 0.02, coldCalls: 5})
	samples := whole.Samples(0)
	for _, kept := range []int{3, 12, 30, len(samples)} {
		f := &fake{time: cliff, noise: 0.02, coldCalls: 5}
		s := newSampler(t, wide(1), f)
		for _, sample := range samples[:kept] {
			s.Observe(0, sample, sample.Seconds)
		}
		wantStopped(t, finish(s, f), "reached the accuracy")
		if runs := s.Progress(0).Runs; kept == len(samples) && runs != kept || runsAt(s, 1<<20) > 2 {
			t.Errorf("after %d of %d runs it went on to %d", kept, len(samples), runs)
		}
		if off := f.trueError(fit(t, s, 0)); off > 0.03 {
			t.Errorf("resumed after %d runs, the error is %.1f%%", kept, 100*off)
		}
	}
}

func BenchmarkNext(b *testing.B) {
	for _, size := range []struct {
		name     string
		accuracy float64
		listed   int64
	}{{"default", 0, 0}, {"fine", 0.003, 0}, {"list1000", 0, 1000}, {"list10000", 0, 10_000}} {
		b.Run(size.name, func(b *testing.B) {
			opts := Options{Min: 16, Max: 1 << 16, Accuracy: size.accuracy}
			for i := range size.listed {
				opts.Sizes = append(opts.Sizes, i+1)
			}
			var runs int
			for b.Loop() {
				runs += profile(b, opts, &fake{time: linear, noise: 0.05}).Progress(0).Runs
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(runs), "ns/run")
			b.ReportMetric(float64(runs)/float64(b.N), "runs")
		})
	}
}
