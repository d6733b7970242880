package sampling

import (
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
		f := &fake{time: linear, noise: 0.03, coldCalls: 5, fails: func(size int64) datasets.Status { return failsIf(size > 50_000, datasets.Error) }}
		s := profile(t, wide(seed), f)
		if marked, missed := count(s, isWarmup), count(s, isCold); marked != 5*(count(s, isFailure)+1) || missed > 0 {
			t.Errorf("seed %d: %d restarts, %d calls marked and %d missed", seed, count(s, isFailure), marked, missed)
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
