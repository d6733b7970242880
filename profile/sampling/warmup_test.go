package sampling

import (
	"math"
	"slices"
	"testing"

	"github.com/perfkit/perfkit/datasets"
)

func isWarmup(sample datasets.Sample) bool { return sample.Status == datasets.Warmup }

// isCold picks out a slow call that would be fitted.
func isCold(sample datasets.Sample) bool {
	return sample.Status == datasets.OK && sample.Seconds > 2*linear(float64(sample.Size))
}

func TestWarmupIsMarkedExactly(t *testing.T) {
	for _, calls := range []int{0, 1, 5, 7} {
		for seed := range seeds {
			s := profile(t, wide(seed), &fake{time: linear, noise: 0.03, coldCalls: calls})
			if marked, missed := count(s, isWarmup), count(s, isCold); marked != calls || missed > 0 {
				t.Errorf("seed %d: of %d slow calls, %d were marked and %d missed", seed, calls, marked, missed)
			}
		}
	}
}

func TestLongWarmupIsFoundLater(t *testing.T) {
	for _, calls := range []int{9, 20, 40} {
		s := profile(t, wide(1), &fake{time: linear, noise: 0.03, coldCalls: calls})
		if missed := count(s, isCold); missed > 0 {
			t.Errorf("%d of %d slow calls were missed", missed, calls)
		}
	}
}

func TestWarmupAfterEachRestart(t *testing.T) {
	for seed := range seeds {
		f := &fake{time: linear, noise: 0.03, coldCalls: 5, fails: func(size int64) datasets.Status {
			return failsIf(size > 50_000, datasets.Error)
		}}
		s := profile(t, wide(seed), f)
		if marked, missed := count(s, isWarmup), count(s, isCold); marked != 5*(count(s, isFailure)+1) || missed > 0 {
			t.Errorf("seed %d: %d restarts, %d calls marked and %d missed", seed, count(s, isFailure), marked, missed)
		}
	}
}

func TestAMachineThatSpeedsUpIsNotWarmup(t *testing.T) {
	for _, resident := range []bool{false, true} {
		for seed := range seeds {
			f := &fake{Target: Target{Resident: resident}, time: slow, noise: 0.02, drift: func(now float64) float64 {
				return 1.5 + math.Copysign(0.5, 0.1-now)
			}}
			s := profile(t, wide(seed), f)
			if marked := count(s, isWarmup); marked > openingRuns || s.Progress(0).Warming {
				t.Errorf("resident %t, seed %d: %d of %d calls are marked", resident, seed, marked, s.Progress(0).Runs)
			}
		}
	}
}

// tiered is a function under a compiler with two tiers, and a slow first call.
func tiered() *fake {
	f := &fake{Target: Target{Resident: true}, noise: 0.03}
	f.time = func(n float64) float64 {
		tier, _ := slices.BinarySearch([]int{0, 200, 6000}, f.calls)
		return (1e-5 + n*1e-8) * []float64{100, 20, 3, 1}[tier]
	}
	return f
}

func TestACompilerIsWaitedFor(t *testing.T) {
	for seed := range 3 {
		s := profile(t, wide(seed), tiered())
		warm := fake{time: func(n float64) float64 { return 1e-5 + n*1e-8 }}
		if off := warm.trueError(fit(t, s, 0)); off > 0.03 || s.Progress(0).Warming {
			t.Errorf("seed %d: %.0f%% off the warm time after %+v", seed, 100*off, s.Progress(0))
		}
	}
}

func TestAWarmupThatOutlastsTheBudgetIsReported(t *testing.T) {
	f := &fake{Target: Target{Resident: true}, noise: 0.02}
	f.time = func(n float64) float64 { return linear(n) * (1 + 50/math.Sqrt(float64(1+f.calls))) }
	s := profile(t, Options{Min: 16, Max: 1024, BudgetSeconds: 0.5}, f)
	if p := s.Progress(0); !p.Warming {
		t.Errorf("ended with %+v", p)
	}
}

func TestAGivenWarmupIsKept(t *testing.T) {
	for text, calls := range map[string]int{"0": 0, "300": 300, "50ms": 493} {
		warmup, err := ParseWarmup(text)
		if err != nil {
			t.Fatal(err)
		}
		s := profile(t, wide(1), &fake{Target: Target{Warmup: warmup}, time: linear})
		if marked := count(s, isWarmup); marked != calls || len(fit(t, s, 0).Warnings) > 0 {
			t.Errorf("%s: %d calls are marked, want %d", text, marked, calls)
		}
	}
}

func TestFirstCallOfEachSizeCanBeWarmup(t *testing.T) {
	compiled := map[float64]bool{}
	s := profile(t, wide(1), &fake{noise: 0.02, time: func(n float64) float64 {
		if !compiled[n] {
			compiled[n] = true
			return 0.3 + linear(n)
		}
		return linear(n)
	}})
	if marked, missed := count(s, isWarmup), count(s, isCold); marked != len(compiled) || missed > 0 {
		t.Errorf("%d sizes, %d calls marked and %d missed", len(compiled), marked, missed)
	}
	if m := fit(t, s, 0); len(m.Points) != len(compiled) {
		t.Errorf("%d of %d sizes have a warm run", len(m.Points), len(compiled))
	}
}
