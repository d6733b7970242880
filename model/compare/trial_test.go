package compare_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/compare"
)

// version gives a run of one side at a size.
type version func(size int64, random *rand.Rand) datasets.Sample

// steady takes 20 ms at size 100, times a factor from a size on.
func steady(noise, factor float64, from int64) version {
	return func(size int64, random *rand.Rand) datasets.Sample {
		seconds := 2e-4 * float64(size) * math.Exp(noise*random.NormFloat64())
		if size >= from {
			seconds *= factor
		}
		return datasets.Sample{Size: size, Seconds: seconds}
	}
}

func (v version) but(share float64, change func(*datasets.Sample)) version {
	return func(size int64, random *rand.Rand) datasets.Sample {
		s := v(size, random)
		if random.Float64() < share {
			change(&s)
		}
		return s
	}
}

// crowded makes most runs wait for up to twice their time. With adds false the wait is there, and costs nothing.
func (v version) crowded(adds bool) version {
	return func(size int64, random *rand.Rand) datasets.Sample {
		s := v(size, random)
		share := 1 - 1/max(1, 0.5+2.5*random.Float64())
		if adds {
			s.Seconds /= 1 - share
		}
		s.Detail = &datasets.Detail{WallSeconds: s.Seconds, WaitedSeconds: share*s.Seconds + 1e-9}
		return s
	}
}

func stall(s *datasets.Sample) { s.Seconds *= 10 }
func fail(s *datasets.Sample)  { s.Seconds, s.Status = 0, datasets.Error }

// try looks after every round, and stops as soon as it may or after so many pairs.
func try(before, after version, most, seed int) (result *compare.Result, pairs int) {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	trial := compare.Trial{Sizes: []int64{100, 1000, 10_000}, Threshold: compare.DefaultThreshold}
	for open, regressed := trial.Open(); len(open) > 0 && !regressed && pairs < most; open, regressed = trial.Open() {
		for _, size := range open {
			trial.Add(before(size, random), after(size, random))
			pairs++
		}
	}
	return compare.Of([]compare.Curve{trial.Curve()}, compare.DefaultThreshold), pairs
}

func TestRepeatedLooksRaiseFewAlarmsAndCatchChanges(t *testing.T) {
	const trials = 60
	for name, kind := range map[string]func(version) version{
		"as it is":              func(v version) version { return v },
		"one run in 50 stalls":  func(v version) version { return v.but(0.02, stall) },
		"among neighbours":      func(v version) version { return v.crowded(true) },
		"spinning among them":   func(v version) version { return v.crowded(false) },
		"one run in 10 is slow": func(v version) version { return v.but(0.1, func(s *datasets.Sample) { s.Seconds *= 1.3 }) },
	} {
		var alarms, caught, cleared, pairs int
		for seed := range trials {
			if same, _ := try(kind(steady(0.05, 1, 0)), kind(steady(0.05, 1, 0)), 150, seed); same.Regression {
				alarms++
			}
			slower, n := try(kind(steady(0.05, 1, 0)), kind(steady(0.05, 1.15, 1000)), 150, seed)
			pairs += n
			if slower.Regression {
				caught++
			} else if slower.Cleared() {
				cleared++
			}
		}
		t.Logf("%s: %d false alarms, and %d of %d caught after %d pairs on average", name, alarms, caught, trials,
			pairs/trials)
		if alarms > 1 || cleared > 0 || caught < trials*19/20 && !strings.Contains(name, "stalls") {
			t.Errorf("%s: %d false alarms, %d caught and %d cleared", name, alarms, caught, cleared)
		}
	}
}

func TestASureAnswerNeedsFewPairsAndALackOfThemIsUnclear(t *testing.T) {
	if result, pairs := try(steady(0.01, 1, 0), steady(0.01, 2, 0), 1000, 1); !result.Regression || pairs > 15 {
		t.Errorf("doubled: %+v after %d pairs", result, pairs)
	}
	if result, pairs := try(steady(0.01, 1, 0), steady(0.01, 1, 0), 1000, 1); !result.Cleared() || pairs > 30 {
		t.Errorf("the same: %+v after %d pairs", result, pairs)
	}
	for _, most := range []int{1, 6, 30} {
		if result, _ := try(steady(0.3, 1, 0), steady(0.3, 1, 0), most, 1); !result.Unclear || result.Regression {
			t.Errorf("%d noisy pairs: %+v", most, result)
		}
	}
}

func TestStallsAndFailuresAreRegressions(t *testing.T) {
	good := steady(0.03, 1, 0)
	broken := func(size int64, random *rand.Rand) datasets.Sample {
		return good.but(float64(min(size/1000, 1)), fail)(size, random)
	}
	for name, c := range map[string]struct {
		before, after version
		want          compare.Kind
	}{
		"stalls":          {good, good.but(0.2, stall), compare.Slower},
		"fails from 1000": {good, broken, compare.NowFails},
		"is mended":       {broken, good, compare.NowWorks},
		"fails at times":  {good.but(0.05, fail), good.but(0.5, fail), compare.FailsMore},
	} {
		result, _ := try(c.before, c.after, 1000, 2)
		changes := result.Curves[0].Changes
		if len(changes) != 1 || changes[0].Kind != c.want || c.want == compare.NowFails && changes[0].Min != 1000 {
			t.Errorf("%s: %+v", name, changes)
		}
	}
	var alarms int
	for seed := range 40 {
		if result, _ := try(good.but(0.1, fail), good.but(0.1, fail), 300, seed); result.Regression {
			alarms++
		}
	}
	if alarms > 2 {
		t.Errorf("a flaky function against itself raised %d alarms in 40", alarms)
	}
}

func TestALuckyStartOfAResidentIsNoChange(t *testing.T) {
	var alarms int
	for seed := range 40 {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		trial := compare.Trial{Sizes: []int64{100, 1000}, Threshold: compare.DefaultThreshold, Resident: true}
		regressed := false
		for start := 0; start < 12 && !regressed; start++ {
			before, after := steady(0.01, 1, 0), steady(0.01, math.Exp(0.1*random.NormFloat64()), 0)
			for _, size := range slices.Repeat(trial.Sizes, 10) {
				trial.Add(before(size, random), after(size, random))
			}
			trial.Restarted()
			_, regressed = trial.Open()
		}
		if regressed {
			alarms++
		}
	}
	if alarms > 2 {
		t.Errorf("%d alarms in 40", alarms)
	}
}

// profiled measures two targets at four sizes on a machine that gets a third slower, in turn or one after the other.
func profiled(t *testing.T, factor float64, inTurn bool) *compare.Result {
	random := rand.New(rand.NewPCG(1, 0))
	curves := []datasets.Curve{{Function: "f", Target: "a"}, {Function: "f", Target: "b"}}
	const calls = 160
	for i := range calls {
		target, turn := i%2, i/2
		if !inTurn {
			target, turn = 2*i/calls, i
		}
		s := steady(0.01, []float64{1, factor}[target], 0)(100<<(turn%4), random)
		s.Seconds *= 1 + float64(i)/calls/3
		s.Detail = &datasets.Detail{Start: time.Unix(0, 0).Add(time.Duration(i) * 100 * time.Millisecond)}
		curves[target].Samples = append(curves[target].Samples, s)
	}
	set, err := model.Fit(curves, model.Options{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := compare.Targets(set.Models, curves, "a", compare.DefaultThreshold)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestDriftCancelsBetweenTargetsThatTookTurnsAndIsAllowedForOtherwise(t *testing.T) {
	if result := profiled(t, 1, true); !result.Cleared() || result.Curves[0].Overall.High > 0.015 {
		t.Errorf("the same, in turn: %+v", result.Curves[0].Overall)
	}
	if result := profiled(t, 1.07, true); !result.Regression {
		t.Errorf("7%% slower, in turn: %+v", result.Curves[0].Overall)
	}
	if result := profiled(t, 1, false); result.Regression || !result.Unclear {
		t.Errorf("the same, one after the other: %+v", result.Curves[0])
	}
}

func TestTwoProfilesUnderDifferentLoad(t *testing.T) {
	measure := func(factor, stretch float64, watched bool) []*model.Model {
		random := rand.New(rand.NewPCG(uint64(100*stretch), 0))
		samples := usual.samples(random)
		for i := range samples {
			s := &samples[i]
			cpu := 100 * factor * s.Seconds
			s.Seconds = cpu * (1 + (stretch-1)*(0.7+0.6*random.Float64()))
			s.Detail = (&datasets.Detail{WallSeconds: s.Seconds, CPUSeconds: cpu})
			if watched {
				s.Detail.WaitedSeconds = s.Seconds - cpu + 1e-9
			}
		}
		return fit(t, samples)
	}
	for _, watched := range []bool{true, false} {
		idle := measure(1, 1, watched)
		if r := compared(t, idle, measure(1, 2.4, watched)); r.Regression || !r.Unclear || r.Curves[0].Machine == nil {
			t.Errorf("watched %v: the same under load: %+v", watched, r.Curves[0])
		}
		if changes := compared(t, measure(1, 2.4, watched), measure(1.2, 1, watched)).Curves[0].Changes; len(changes) > 0 &&
			changes[0].Kind == compare.Faster {
			t.Errorf("watched %v: more work on an idle machine: %+v", watched, changes)
		}
		if r := compared(t, idle, measure(1.2, 1, watched)); !r.Regression || r.Curves[0].Machine != nil {
			t.Errorf("watched %v: more work: %+v", watched, r.Curves[0])
		}
	}
	if r := compared(t, measure(1, 1, true), measure(2, 2.4, true)); !r.Regression {
		t.Errorf("twice the work under load: %+v", r.Curves[0])
	}
}
