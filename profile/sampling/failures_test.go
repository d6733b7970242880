package sampling

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

var failures = []datasets.Status{datasets.Timeout, datasets.OutOfMemory, datasets.Error}

func failsIf(condition bool, status datasets.Status) datasets.Status {
	if condition {
		return status
	}
	return datasets.OK
}

func isFailure(sample datasets.Sample) bool { return sample.Status.Failed() }

func failing(status datasets.Status, at func(size int64) bool) *fake {
	return &fake{Target: Target{TimeoutSeconds: 30}, time: linear, noise: 0.02,
		fails: func(size int64) datasets.Status { return failsIf(at(size), status) }}
}

func TestLargestWorkingSizeIsFound(t *testing.T) {
	for status, most := range map[datasets.Status]int{datasets.Timeout: 4, datasets.OutOfMemory: 5, datasets.Error: 6} {
		for seed := range seeds {
			limit := int64(20 + 1777*seed*seed)
			s := profile(t, wide(seed), failing(status, func(size int64) bool { return size > limit }))
			m := fit(t, s, 0)
			if len(m.Limits) != 1 || float64(m.Limits[0].Min-1)*1.25 < float64(limit) || count(s, isFailure) > most {
				t.Errorf("%v above %d: found %v with %d failed runs", status, limit, m.Limits, count(s, isFailure))
			}
		}
	}
}

func TestForeseenTimeoutCostsOneRun(t *testing.T) {
	for seed := range seeds {
		s := profile(t, wide(seed), &fake{Target: Target{TimeoutSeconds: 1}, time: slow, noise: 0.01})
		if m := fit(t, s, 0); count(s, isFailure) != 1 || len(m.Limits) != 1 || m.Limits[0].Min < 80_000 {
			t.Errorf("seed %d: found %v with %d failed runs", seed, m.Limits, count(s, isFailure))
		}
	}
}

func TestSmallestWorkingSizeIsFound(t *testing.T) {
	for _, limit := range []int64{17, 300, 40_000} {
		s := profile(t, wide(1), failing(datasets.Error, func(size int64) bool { return size < limit }))
		m := fit(t, s, 0)
		if len(m.Limits) != 1 || float64(m.Limits[0].Max+1) > 1.25*float64(limit) ||
			m.MaxSize != 1<<20 || count(s, isFailure) > 9 {
			t.Errorf("errors below %d: found %v with %d failed runs", limit, m.Limits, count(s, isFailure))
		}
	}
}

func TestOneFlakyRunCondemnsNothing(t *testing.T) {
	for _, status := range failures {
		for flaky := 1; flaky < 40; flaky++ {
			calls := 0
			s := profile(t, wide(1), failing(status, func(int64) bool { calls++; return calls == flaky }))
			if m := fit(t, s, 0); len(m.Limits) > 0 || m.MinSize != 16 || m.Points[len(m.Points)-1].Size != 1<<20 {
				t.Errorf("%v in call %d: limits %v, sizes %v", status, flaky, m.Limits, distinct(s))
			}
		}
	}
}

func TestFrequentFlakesStillCoverTheDomain(t *testing.T) {
	var condemned int
	for seed := range seeds {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		if m := fit(t, profile(t, wide(seed), failing(datasets.Error, func(int64) bool { return random.Float64() < 0.1 })),
			0); len(m.Limits) > 0 {
			condemned++
		}
	}
	if condemned > 1 {
		t.Errorf("sizes were condemned in %d of %d profiles", condemned, seeds)
	}
}

func TestFailingEverywhereEndsQuickly(t *testing.T) {
	for status, most := range map[datasets.Status]int{datasets.Timeout: 3, datasets.OutOfMemory: 2, datasets.Error: 5} {
		for _, opts := range []Options{wide(1), {Min: 1, Max: 1 << 50}, {Sizes: []int64{7}},
			{Sizes: []int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}}} {
			s := profile(t, opts, failing(status, func(int64) bool { return true }))
			wantStopped(t, s, "every size tried failed")
			if runs := s.Progress(0).Runs; runs < 2 || runs > most {
				t.Errorf("%v: %d runs with %+v", status, runs, opts)
			}
		}
	}
}

func TestListGoesOnPastErrors(t *testing.T) {
	list := []int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
	for _, fails := range []func(int64) bool{func(n int64) bool { return n%3 != 0 }, func(n int64) bool { return n < 8 }} {
		s := profile(t, Options{Sizes: list}, failing(datasets.Error, fails))
		if len(distinct(s)) != len(list) {
			t.Errorf("tried only %v", distinct(s))
		}
	}
}

func TestFunctionThatBreaksIsLeftAlone(t *testing.T) {
	calls := 0
	s := profile(t, wide(1), failing(datasets.Error, func(int64) bool { calls++; return calls > 25 }))
	wantStopped(t, s, "keep failing")
	if m := fit(t, s, 0); count(s, isFailure) > 12 {
		t.Errorf("%d failed runs, limits %v", count(s, isFailure), m.Limits)
	}
}

// promised plans for the target, and returns the largest size that it is given.
func promised(t *testing.T, s *Sampler) (largest int64) {
	t.Helper()
	opts := segment.Options{ObjectiveSeconds: s.opts.ObjectiveSeconds, Percentile: s.opts.Percentile}
	m := fit(t, s, 0)
	m.Target = "t"
	plan, err := segment.Make([]*model.Model{m}, opts)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range plan.Functions[0].Segments {
		if part.Target != "" {
			largest = part.Max
		}
	}
	return largest
}

func TestFaultsOnlyAtLargeSizesAreNotPromised(t *testing.T) {
	for _, stalls := range []bool{false, true} {
		var wrong, timid int
		for seed := range seeds {
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			faulty := func(size int64) bool { return size >= 2000 && random.Float64() < 0.2 }
			f := failing(datasets.Error, func(size int64) bool { return !stalls && faulty(size) })
			f.time = func(n float64) float64 {
				if stalls && faulty(int64(n)) {
					return 2 + slow(n)
				}
				return slow(n)
			}
			largest := promised(t, profile(t, Options{Min: 1, Max: 10_000, ObjectiveSeconds: 1, Seed: uint64(seed)}, f))
			if largest > 3000 {
				wrong++
			} else if largest < 500 {
				timid++
			}
		}
		if wrong > 2 || timid > 1 { // about 3 in 100 are wrong
			t.Errorf("stalls %t: of %d plans, %d promise too much and %d too little", stalls, seeds, wrong, timid)
		}
	}
}

func TestAFailureRateIsCountedUntilItIsDecided(t *testing.T) {
	for _, rate := range []float64{0.02, 0.08, 0.6} {
		for seed := range 5 {
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			f := failing(datasets.Error, func(int64) bool { return random.Float64() < rate })
			f.time = func(float64) float64 { return 0.1 }
			s := profile(t, Options{Min: 1, Max: 10_000, ObjectiveSeconds: 1, Percentile: 99.5}, f)
			if m := fit(t, s, 0); promised(t, s) > 0 || !m.FailuresAt(100).SurelyAbove(0.005) || m.Limits != nil {
				t.Errorf("rate %g, seed %d: %s, limits %v, %+v", rate, seed, m.FailureText(), m.Limits, s.Progress(0))
			}
		}
	}
}

func TestAWorkerThatCrashesBeforeItIsWarmIsMeasuredCold(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	f := failing(datasets.Error, func(int64) bool { return random.Float64() < 0.02 })
	f.Resident, f.Warmup = true, &Warmup{Calls: 5000}
	s := profile(t, wide(1), f)
	if p := s.Progress(0); !p.Warming || p.Runs > 2000 || fit(t, s, 0).MaxSize != 1<<20 {
		t.Errorf("ended with %+v", p)
	}
}

func TestAnExponentialIsClimbedWithCare(t *testing.T) {
	fibonacci := func(n float64) float64 { return 0.01 + 4e-8*math.Pow(math.Phi, n) } // 3 s at 37.7
	for _, largest := range []int64{50, 100} {
		f := &fake{Target: Target{TimeoutSeconds: 3}, time: fibonacci, noise: 0.02}
		s := profile(t, Options{Min: 1, Max: largest, ObjectiveSeconds: 1, BudgetSeconds: 60}, f)
		if m := fit(t, s, 0); promised(t, s) != 35 || m.Family != model.Exponential || count(s, isFailure) > 2 {
			t.Errorf("to %d: promises %d, %s, after %d failures", largest, promised(t, s), m.Family, count(s, isFailure))
		}
	}
}
