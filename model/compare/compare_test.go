package compare_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/compare"
)

// experiment is a way to measure sizes 100 to 1M.
type experiment struct {
	time         func(n float64) float64
	sizes, runs  int
	noise, drift float64 // of each run, and of all the runs of a size
	spikes       float64 // the share of runs that take half as long again
	jitter       bool    // the sizes are off the grid
}

func smooth(n float64) float64 { return 1e-4 + n*1e-7 }

func cliff(n float64) float64 { return scaled(smooth, 3, 20_000, math.Inf(1))(n) }

func ragged(n float64) float64 { return smooth(n) * (1 + float64(int(n)*7919%101)/400) }

func scaled(time func(float64) float64, factor, from, to float64) func(float64) float64 {
	return func(n float64) float64 {
		if from <= n && n <= to {
			return factor * time(n)
		}
		return time(n)
	}
}

func (e experiment) samples(random *rand.Rand) []datasets.Sample {
	var samples []datasets.Sample
	for i := range e.sizes {
		at := float64(i)
		if e.jitter && i > 0 && i < e.sizes-1 {
			at += random.Float64() - 0.5
		}
		size, drift := math.Round(100*math.Pow(1e4, at/float64(max(e.sizes-1, 1)))), e.drift*random.NormFloat64()
		for range e.runs {
			seconds := e.time(size) * math.Exp(drift+e.noise*random.NormFloat64())
			if random.Float64() < e.spikes {
				seconds *= 1.5
			}
			samples = append(samples, datasets.Sample{Size: int64(size), Seconds: seconds})
		}
	}
	return samples
}

func fit(t testing.TB, curves ...[]datasets.Sample) []*model.Model {
	t.Helper()
	var named []datasets.Curve
	for i, samples := range curves {
		named = append(named, datasets.Curve{Function: "f", Target: fmt.Sprint("t", i), Samples: samples})
	}
	set, err := model.Fit(named, model.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return set.Models
}

func compared(t testing.TB, before, after []*model.Model) *compare.Result {
	t.Helper()
	result, err := compare.Models(before, after, compare.DefaultThreshold)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func run(t testing.TB, before, after experiment, seed int) *compare.Result {
	t.Helper()
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	return compared(t, fit(t, before.samples(random)), fit(t, after.samples(random)))
}

var usual = experiment{time: smooth, sizes: 16, runs: 5, noise: 0.04}

func (e experiment) with(change func(*experiment)) experiment {
	change(&e)
	return e
}

func TestSizesFarFromAnyNewOneAreMissing(t *testing.T) {
	fitted := func(sizes ...int64) []*model.Model {
		curve := synthetic.Measure(sizes, 3, func(n float64) float64 { return n })
		set, err := model.Fit([]datasets.Curve{curve}, model.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return set.Models
	}
	result, err := compare.Models(fitted(10, 100, 1000, 3000, 10_000, 30_000), fitted(10, 2000, 10_000), 0.05)
	if err != nil {
		t.Fatal(err)
	}
	got, want := result.Curves[0].Missing, []compare.Sizes{{Min: 100, Max: 1000}, {Min: 30_000, Max: 30_000}}
	if !slices.Equal(got, want) {
		t.Errorf("missing %v, want %v", got, want)
	}
}

var alarmTrials = flag.Int("trials", 100, "of each case of TestFalseAlarmsAndDetection")

func TestFalseAlarmsAndDetection(t *testing.T) {
	trials := *alarmTrials
	for _, c := range []struct {
		name        string
		both        func(*experiment)
		newSizes    int // off the old grid; 0 for the same sizes
		leastCaught int // of 100
	}{
		{"same sizes", func(*experiment) {}, 0, 95},
		{"6 sizes", func(e *experiment) { e.sizes = 6 }, 0, 95},
		{"other sizes", func(*experiment) {}, 13, 95},
		{"9 against 40 sizes", func(e *experiment) { e.sizes = 9 }, 40, 95},
		{"a cliff, other sizes", func(e *experiment) { e.time = cliff }, 19, 95},
		{"ragged, same sizes", func(e *experiment) { e.time = ragged }, 0, 95},
		{"ragged, other sizes", func(e *experiment) { e.time, e.jitter = ragged, true }, 19, 80},
		{"3% drift between sizes", func(e *experiment) { e.drift = 0.03 }, 0, 85},
		{"spikes", func(e *experiment) { e.spikes = 0.03 }, 0, 90},
		{"one run a size", func(e *experiment) { e.runs, e.spikes = 1, 0.02 }, 0, 0},
		{"20% noise", func(e *experiment) { e.noise = 0.2 }, 0, 0},
	} {
		before := usual.with(c.both)
		after := before
		if c.newSizes > 0 {
			after.sizes, after.jitter = c.newSizes, true
		}
		var alarms, caught int
		for seed := range trials {
			if run(t, before, after, seed).Regression {
				alarms++
			}
			third, slower := float64(seed%3), after
			slower.time = scaled(after.time, 1.2, 99*math.Pow(1e4, third/3), 101*math.Pow(1e4, (third+1)/3))
			if run(t, before, slower, seed).Regression {
				caught++
			}
		}
		t.Logf("%s: %d false alarms and %d caught in %d", c.name, alarms, caught, trials)
		if alarms > trials/20 || 100*caught < c.leastCaught*trials {
			t.Errorf("%s: %d false alarms and %d caught in %d", c.name, alarms, caught, trials)
		}
	}
}

func TestOnlyARaggedCurveAtOtherSizesIsHardToCompare(t *testing.T) {
	offGrid := func(e *experiment) { e.sizes, e.jitter = 19, true }
	rough := usual.with(func(e *experiment) { e.time = ragged })
	hard := func(before, after experiment) bool { return run(t, before, after, 1).Curves[0].HardToCompare }
	if a, b, c := hard(rough, rough.with(offGrid)), hard(rough, rough), hard(usual, usual.with(offGrid)); !a || b || c {
		t.Errorf("ragged at other sizes %v, ragged at the same %v, smooth at others %v", a, b, c)
	}
}

func TestManyCurvesRaiseNoMoreFalseAlarms(t *testing.T) {
	var alarms int
	for seed := range 20 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		var sides [2][][]datasets.Sample
		for i := range 60 {
			sides[i%2] = append(sides[i%2], usual.samples(random))
		}
		if compared(t, fit(t, sides[0]...), fit(t, sides[1]...)).Regression {
			alarms++
		}
	}
	if alarms > 1 {
		t.Errorf("%d false alarms in 20 comparisons of 30 curves", alarms)
	}
}

func TestRangesAndAmounts(t *testing.T) {
	const trials = 100
	after := usual.with(func(e *experiment) { e.time = scaled(scaled(smooth, 0.7, 0, 1000), 1.25, 50_000, 1e6) })
	var exact, covered int
	for seed := range trials {
		changes := run(t, usual, after, seed).Curves[0].Changes
		if len(changes) != 2 {
			continue
		}
		faster, slower := changes[0], changes[1]
		if faster.Kind == compare.Faster && faster.Min == 100 && faster.Max == 631 &&
			slower.Kind == compare.Slower && slower.Min == 85_770 && slower.Max == 1e6 && slower.Confidence > 0.99 {
			exact++
		}
		if slower.Low < 0.25 && 0.25 < slower.High {
			covered++
		}
	}
	if exact < 90 || covered < 90 {
		t.Errorf("of %d trials, %d found both ranges exactly and %d intervals held the truth", trials, exact, covered)
	}
}

func TestThreshold(t *testing.T) {
	for factor, want := range map[float64]bool{0.5: false, 1.03: false, 1.08: true, 10: true} {
		for seed := range 20 {
			result := run(t, usual, usual.with(func(e *experiment) { e.time = scaled(smooth, factor, 0, 1e6) }), seed)
			if overall := result.Curves[0].Overall.Change; result.Regression != want || math.Abs((1+overall)/factor-1) > 0.025 {
				t.Errorf("factor %g, seed %d: %+v, overall %+.3f", factor, seed, result, overall)
			}
		}
	}
}

func TestFewMeasurements(t *testing.T) {
	for _, e := range []experiment{{sizes: 1, runs: 1}, {sizes: 3, runs: 1}, {sizes: 8, runs: 1},
		{sizes: 1, runs: 3, noise: 0.01}, {sizes: 2, runs: 2}} {
		e.time = smooth
		doubled := e.with(func(e *experiment) { e.time = scaled(smooth, 2, 0, 1e6) })
		same, slower := run(t, e, e, 1), run(t, e, doubled, 1)
		if same.Regression || !slower.Regression || e.runs == 1 && slower.Curves[0].NoiseAssumed != (e.sizes < 5) {
			t.Errorf("%d sizes of %d runs: %+v, and doubled %+v", e.sizes, e.runs, same, slower)
		}
	}
}

func TestFailures(t *testing.T) {
	whole := usual.samples(rand.New(rand.NewPCG(1, 0)))
	var limited []datasets.Sample
	for _, s := range whole {
		if s.Size > 100_000 {
			s = datasets.Sample{Size: s.Size, Status: datasets.OutOfMemory}
		}
		if s.Size < 200_000 {
			limited = append(limited, s)
		}
	}
	worse := compared(t, fit(t, whole), fit(t, limited))
	if c := worse.Curves[0].Changes; !worse.Regression || len(c) != 1 || c[0].Kind != compare.NowFails ||
		c[0].Min != 158_489 || c[0].Max != 1e6 {
		t.Errorf("got %+v", worse)
	}
	better := compared(t, fit(t, limited), fit(t, whole))
	if c := better.Curves[0].Changes; better.Regression || len(c) != 1 || c[0].Kind != compare.NowWorks {
		t.Errorf("got %+v", better)
	}
	if same := compared(t, fit(t, limited), fit(t, limited)); len(same.Curves[0].Changes) > 0 {
		t.Errorf("got %+v", same)
	}
}

func TestNothingInCommon(t *testing.T) {
	samples := usual.samples(rand.New(rand.NewPCG(1, 0)))
	two := fit(t, samples, samples)
	if result := compared(t, two, two[:1]); result.Regression || result.Curves[1].Skipped != "only in the old" {
		t.Errorf("got %+v", result)
	}
	for want, sides := range map[string][2][]*model.Model{
		"no function and target is on both sides": {two[:1], two[1:]},
		"common range of sizes":                   {fit(t, samples[:20]), fit(t, samples[40:])},
		"no models":                               {nil, two},
	} {
		if _, err := compare.Models(sides[0], sides[1], 0); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkModels(b *testing.B) {
	for _, c := range []struct{ curves, sizes int }{{1, 16}, {200, 16}, {2000, 16}, {1, 1000}, {1, 10_000}} {
		b.Run(fmt.Sprintf("%dx%d", c.curves, c.sizes), func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 0))
			var sides [2][][]datasets.Sample
			for i := range 2 * c.curves {
				sides[i%2] = append(sides[i%2], usual.with(func(e *experiment) {
					e.sizes,
						e.jitter = c.sizes, true
				}).samples(random))
			}
			before, after := fit(b, sides[0]...), fit(b, sides[1]...)
			for b.Loop() {
				compared(b, before, after)
			}
		})
	}
}
