package model

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
)

type truth = func(n float64) float64

func line(n float64) float64 { return 2e-3 + 1e-6*n }

// humped is a line with a cache that runs out, which no formula here follows.
func humped(n float64) float64 { return line(n) * (1 + 1.5/(1+square(5e4/n))) }

var grid = synthetic.Sizes(10, 1e7, 16)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 3)) }

func fitAll(t testing.TB, opts Options, curves ...datasets.Curve) []*Model {
	t.Helper()
	set, err := Fit(curves, opts)
	if err != nil {
		t.Fatal(err)
	}
	return set.Models
}

func fitOne(t testing.TB, curve datasets.Curve) *Model { return fitAll(t, Options{}, curve)[0] }

// errorsOf returns the model's mean and worst relative error at the sizes.
func errorsOf(m *Model, seconds truth, sizes []int64) (mean, worst float64) {
	var looResiduals []float64
	for _, size := range sizes {
		looResiduals = append(looResiduals, math.Log(seconds(float64(size))/m.Predict(size).Seconds))
	}
	return meanAndWorst(looResiduals)
}

func wantWithin(t *testing.T, m *Model, seconds truth, sizes []int64, limit float64) {
	t.Helper()
	if _, worst := errorsOf(m, seconds, sizes); !(worst <= limit) {
		t.Errorf("%s %s is off by up to %.2f%%, want at most %.2f%%", m.Family, m.Formula, 100*worst, 100*limit)
	}
}

func TestExactFormulasAreFound(t *testing.T) {
	for _, c := range []struct {
		formula, growth string
		work            datasets.Work
		seconds         truth
	}{
		{"time = 5 ms", "is flat", datasets.Work{}, func(float64) float64 { return 5e-3 }},
		{"time = 3 ns × n", "grows like n", datasets.Work{}, func(n float64) float64 { return 3e-9 * n }},
		{"time = 2 ms + 1 µs × n", "is flat up to about 158, and at the largest sizes grows like n", datasets.Work{}, line},
		{"time = 1 ms + 2 ns × n^2", "grows like n^2", datasets.Work{}, func(n float64) float64 { return 1e-3 + 2e-9*n*n }},
		{"time = 4 ns × n log2 n", "grows like n log n", datasets.Work{}, func(n float64) float64 {
			return 4e-9 * n * max(1, math.Log2(n))
		}},
		{"time = 1 µs × n^0.5", "grows like n^0.5", datasets.Work{}, func(n float64) float64 { return 1e-6 * math.Sqrt(n) }},
		{"time = 1 ms + 1 ns × n^1.5", "grows like n^1.5", datasets.Work{}, func(n float64) float64 {
			return 1e-3 + 1e-9*math.Pow(n, 1.5)
		}},
		{"time = 1 ms + 1 ns × n^2.807", "grows like n^2.807", datasets.Work{Power: 2.807}, func(n float64) float64 {
			return 1e-3 + 1e-9*math.Pow(n, 2.807)
		}},
	} {
		curve := synthetic.Measure(grid, 1, c.seconds)
		curve.Setup.Work = c.work
		m := fitOne(t, curve)
		if m.Formula != c.formula || !strings.HasSuffix(m.Growth, c.growth) {
			t.Errorf("got %q, which %s; want %q, which %s", m.Formula, m.Growth, c.formula, c.growth)
		}
		wantWithin(t, m, c.seconds, synthetic.Sizes(1, 1e9, 200), 0.001)
	}
}

func TestAFlatNoisyCurveIsCalledFlat(t *testing.T) {
	for _, c := range []struct{ sizes, runs int }{{16, 1}, {16, 3}, {8, 5}, {6, 3}, {30, 10}} {
		flat := 0
		for seed := range 200 {
			m := fitOne(t, synthetic.Measure(synthetic.Sizes(8, 1<<20, c.sizes), c.runs,
				synthetic.Noisy(seeded(seed), 0.05, func(float64) float64 { return 1 })))
			if m.Family == Constant && m.Growth == "is flat" {
				flat++
			}
		}
		if flat < 190 {
			t.Errorf("%d sizes of %d runs: flat in %d of 200 seeds", c.sizes, c.runs, flat)
		}
	}
}

func TestSlowGrowthIsNotCalledFlat(t *testing.T) {
	for seed := range 50 {
		m := fitOne(t, synthetic.Measure(grid, 3,
			synthetic.Noisy(seeded(seed), 0.05, func(n float64) float64 { return 20 + math.Log(n) })))
		if m.Family == Constant || m.Growth == "is flat" {
			t.Fatalf("seed %d: a rise of 60%% %s (%s)", seed, m.Growth, m.Family)
		}
	}
}

func TestACurveThatTurnsIsToldAsSuchAndShowsNoTiles(t *testing.T) {
	for want, shape := range map[string]truth{
		"falls until about 7.36k, and at the largest sizes grows like n": func(n float64) float64 { return 1/n + 2e-8*n },
		"peaks near 7.36k, and at the largest sizes is flat": func(n float64) float64 {
			return 1 + 3*math.Exp(-square(math.Log(n/7356)))
		},
	} {
		if m := fitOne(t, synthetic.Measure(synthetic.Sizes(100, 1e6, 16), 3, shape)); m.Growth != want ||
			m.AlignmentText() != "" {
			t.Errorf("time %s (%s), want %q", m.Growth, m.AlignmentText(), want)
		}
	}
}

func TestASpikeChangesNothing(t *testing.T) {
	for _, shape := range []truth{line, humped} {
		curve := synthetic.Measure(grid, 3, synthetic.Noisy(seeded(1), 0.03, shape))
		plain := fitOne(t, curve)
		for _, size := range grid {
			spiked := curve
			spiked.Samples = append(slices.Clone(curve.Samples),
				datasets.Sample{Size: size, Seconds: 500 * shape(float64(size))})
			if m := fitOne(t, spiked); !slices.Equal(m.Table, plain.Table) || m.DroppedRuns != 1 {
				t.Errorf("a spike at size %d changed the table, or %d runs were dropped", size, m.DroppedRuns)
			}
		}
	}
}

func TestTheIntervalHoldsAboutNineRunsInTen(t *testing.T) {
	for _, c := range []struct {
		name              string
		shape             truth
		runs              int
		noise, slowChance float64
	}{
		{"line", line, 5, 0.05, 0}, {"one run", line, 1, 0.05, 0}, {"very noisy", line, 10, 0.3, 0},
		{"humped", humped, 5, 0.05, 0}, {"humped, one run", humped, 1, 0.1, 0}, {"slow mode", line, 8, 0.03, 0.25},
	} {
		const seeds = 60
		var inside, below float64
		asked := synthetic.Sizes(10, 1e7, 100)
		for seed := range seeds {
			random := seeded(seed)
			run := synthetic.Noisy(random, c.noise, func(n float64) float64 {
				if random.Float64() < c.slowChance {
					return 3 * c.shape(n)
				}
				return c.shape(n)
			})
			m := fitOne(t, synthetic.Measure(grid, c.runs, run))
			for _, size := range asked {
				if p, seconds := m.Predict(size), run(float64(size)); seconds <= p.High {
					below++
					if seconds >= p.Low {
						inside++
					}
				}
			}
		}
		total := float64(seeds * len(asked))
		t.Logf("%s: %.1f%% inside, %.1f%% below high", c.name, 100*inside/total, 100*below/total)
		if inside < 0.85*total || inside > 0.965*total || below < 0.92*total {
			t.Errorf("%s: the interval is off", c.name)
		}
	}
}

func TestASlowModeIsInTheMeanAndTheBound(t *testing.T) {
	calls := 0
	m := fitOne(t, synthetic.Measure(grid, 3, synthetic.Noisy(seeded(1), 0.02, func(n float64) float64 {
		calls++
		if calls%4 == 0 {
			return 3 * line(n)
		}
		return line(n)
	})))
	wantWithin(t, m, func(n float64) float64 { return 1.5 * line(n) }, synthetic.Sizes(10, 1e7, 50), 0.03)
	p, usual := m.Predict(5000), line(5000)
	if p.High < 3*usual || p.High > 3.3*usual || p.Low > usual || math.Abs(m.Quantile(5000, 0.4)/usual-1) > 0.03 {
		t.Errorf("the usual run takes %g, and the prediction is %+v", usual, p)
	}
	if !strings.HasPrefix(m.SlowText(), "25% of runs take 3 times") {
		t.Error(m.SlowText())
	}
	random, sum := seeded(2), 0.0
	for range 50_000 {
		sum += m.Draw(5000, random.NormFloat64(), random.Float64()) / 50_000
	}
	if math.Abs(sum/m.Seconds(5000)-1) > 0.01 {
		t.Errorf("draws average %g, want %g", sum, m.Seconds(5000))
	}
}

func TestDoubtGrowsWhereSizesAreSparse(t *testing.T) {
	sizes := slices.Concat(synthetic.Sizes(10, 1e3, 20), synthetic.Sizes(1e6, 1e7, 10))
	for _, shape := range []truth{line, humped} {
		m := fitOne(t, synthetic.Measure(sizes, 5, synthetic.Noisy(seeded(1), 0.02, shape)))
		if dense, sparse, far := m.Doubt(105), m.Doubt(30_000), m.Doubt(1e9); sparse < 1.5*dense || far < 5*dense {
			t.Errorf("%s: doubt is %g among dense sizes, %g in the gap and %g beyond", m.Family, dense, sparse, far)
		}
	}
}

func TestRepeatedSizesArePredictedAsMeasured(t *testing.T) {
	ragged := func(n float64) float64 { return line(n) * (1 + 0.15*math.Sin(1000*math.Log(n))) }
	wantWithin(t, fitOne(t, synthetic.Measure(grid, 10, synthetic.Noisy(seeded(1), 0.005, ragged))), ragged, grid, 0.01)
}

func TestACliffIsFoundAndKeptSharp(t *testing.T) {
	cliff := func(n float64) float64 { return line(n) * (2.5 + 1.5*math.Copysign(1, n-100_500)) }
	sizes := slices.Sorted(slices.Values(append(slices.Clone(grid), 90_000, 101_000, 130_000)))
	m := fitOne(t, synthetic.Measure(sizes, 3, synthetic.Noisy(seeded(1), 0.02, cliff)))
	if len(m.Cliffs) != 1 || m.Cliffs[0].From != 100_000 || m.Cliffs[0].To != 101_000 ||
		math.Abs(m.Cliffs[0].Factor-4) > 0.2 {
		t.Errorf("cliffs: %v", m.Cliffs)
	}
	wantWithin(t, m, cliff, []int64{70_000, 99_000, 102_000, 200_000}, 0.04)
	if p := m.Predict(100_600); p.High < cliff(100_600) || p.Low > cliff(100_400)*1.2 {
		t.Errorf("on the cliff the interval is %g..%g", p.Low, p.High)
	}
}

func TestSaturationFollowsTheDeclaredWork(t *testing.T) {
	curve := synthetic.Measure(synthetic.Sizes(8, 1<<16, 14), 3,
		synthetic.Noisy(seeded(1), 0.01, func(n float64) float64 { return 1e-3 + 1e-9*n*n }))
	if m := fitOne(t, curve); m.Saturation != nil {
		t.Errorf("with work n it saturates: %+v", m.Saturation)
	}
	curve.Setup.Work.Power = 2
	if s := fitOne(t, curve).Saturation; s == nil || s.Size < 4096 || s.Size > 8192 ||
		math.Abs(s.Throughput/1e9-1) > 0.03 {
		t.Errorf("with work n^2: %+v", s)
	}
}

func TestTheDeclaredWorkGuidesExtrapolation(t *testing.T) {
	cubic := func(n float64) float64 { return 1e-3 * (1 + n*n*n/512e6) }
	var plain, guided float64
	for seed := range 20 {
		curve := synthetic.Measure(synthetic.Sizes(8, 800, 8), 1, synthetic.Noisy(seeded(seed), 0.08, cubic))
		e, _ := errorsOf(fitOne(t, curve), cubic, []int64{3000})
		curve.Setup.Work.Power = 3
		g, _ := errorsOf(fitOne(t, curve), cubic, []int64{3000})
		plain, guided = plain+e/20, guided+g/20
	}
	if guided > 0.8*plain {
		t.Errorf("the error is %.2f with the work declared, and %.2f without", guided, plain)
	}
}

func TestAlignmentIsLearned(t *testing.T) {
	random := seeded(4)
	var sizes []int64
	for _, size := range synthetic.Sizes(64, 8192, 30) {
		sizes = append(sizes, size/32*32+8*int64(random.IntN(2)*random.IntN(4)))
	}
	for text, shape := range map[string]truth{
		"not multiples of 32": func(n float64) float64 { return line(n*n) * (1 + 0.8*min(1, math.Mod(n, 32))) },
		"multiples of 96":     func(n float64) float64 { return 1e-6 * math.Ceil(n/96) },
		"multiples of 256":    func(n float64) float64 { return 1e-6 * math.Ceil(n/256) },
	} {
		curve := synthetic.Measure(sizes, 3, synthetic.Noisy(random, 0.01, shape))
		curve.Setup.Step = 8
		m := fitOne(t, curve)
		var all []int64
		for size := m.MinSize; size <= m.MaxSize; size += 8 {
			all = append(all, size)
			if p, e := m.Predict(size), m.Envelope(size); p.High > e.High*(1+1e-9) ||
				p.Seconds < e.Seconds*m.BestAligned(size)*(1-1e-9) {
				t.Fatalf("at size %d, %+v is outside the envelope %+v", size, p, e)
			}
		}
		if mean, _ := errorsOf(m, shape, all); mean > 0.02 || !strings.Contains(m.AlignmentText(), text) {
			t.Errorf("%s: error %g with %q, %+v", text, mean, m.AlignmentText(), m.Alignments)
		}
	}
}

func TestSmoothCurvesGetNoAlignmentOrCliff(t *testing.T) {
	wrong := 0
	for seed := range 100 {
		if m := fitOne(t, synthetic.Measure(synthetic.Sizes(64, 1<<24, 12+seed%9), 3,
			synthetic.Noisy(seeded(seed), 0.04, humped))); len(m.Alignments)+len(m.Cliffs) > 0 {
			wrong++
		}
	}
	if wrong > 5 {
		t.Errorf("%d of 100 did", wrong)
	}
}

func TestASparseTargetBorrowsTheShapeOfADenseOne(t *testing.T) {
	wavy := func(n float64) float64 { return line(n) * math.Exp(0.3*math.Sin(2*math.Log(n))) }
	slower := func(n float64) float64 { return 3 * wavy(n) }
	dense := synthetic.Measure(synthetic.Sizes(10, 1e7, 60), 3, synthetic.Noisy(seeded(1), 0.01, wavy))
	sparse := synthetic.Measure(synthetic.Sizes(10, 1e7, 9), 3, synthetic.Noisy(seeded(2), 0.01, slower))
	sparse.Target = "slower"
	asked := synthetic.Sizes(10, 1e7, 100)
	alone, _ := errorsOf(fitOne(t, sparse), slower, asked)
	if together, _ := errorsOf(fitAll(t, Options{}, dense, sparse)[1], slower, asked); together > 0.6*alone {
		t.Errorf("the error is %g together and %g alone", together, alone)
	}
}

func TestFewSizesGiveAnHonestModel(t *testing.T) {
	for count := 1; count <= 3; count++ {
		m := fitOne(t, synthetic.Measure([]int64{100, 1e6, 1e4}[:count], 3, synthetic.Noisy(seeded(1), 0.01, line)))
		wantWithin(t, m, line, []int64{100}, 0.02)
		if p := m.Predict(3000); p.Low > line(3000) || p.High < line(3000) || len(m.Warnings) != 1 {
			t.Errorf("%d sizes: %+v looResiduals %g, or the warnings are %q", count, p, line(3000), m.Warnings)
		}
	}
}

func TestFailuresBecomeLimits(t *testing.T) {
	curve := synthetic.Measure(grid, 1, line)
	curve.Samples = append(curve.Samples, datasets.Sample{Size: 2e7, Status: datasets.OutOfMemory})
	broken := datasets.Curve{Function: "f", Target: "broken",
		Samples: []datasets.Sample{{Size: 10, Status: datasets.Error}}}
	models := fitAll(t, Options{}, curve, broken)
	for _, size := range []int64{1e7 + 1, 2e7, 1e12} {
		if p := models[0].Predict(size); !strings.Contains(p.Reason, "out of memory") || p.Seconds != 0 ||
			!math.IsInf(models[0].Quantile(size, 0.5), 1) {
			t.Errorf("size %d: %+v", size, p)
		}
	}
	if knots := models[0].Knots(); models[0].Predict(1e7).Reason != "" || !slices.Contains(knots, 1e7+1) {
		t.Errorf("the edge of the limit is wrong; knots %v", knots)
	}
	if m := models[1]; m.Family != NeverWorked || !strings.Contains(m.Predict(1).Reason, "no size worked") {
		t.Errorf("a curve that never worked: %+v", m)
	}
}

func TestFewRunsAreTakenOnTrustOnlyIfFewFailed(t *testing.T) {
	for failEvery, want := range map[int]bool{1000: true, 4: false} {
		curve := synthetic.Measure(synthetic.Sizes(10, 1000, 5), 6, line)
		curve.Setup.ObjectiveSeconds = 1
		for i := failEvery; i < len(curve.Samples); i += failEvery {
			curve.Samples[i].Status = datasets.Error
		}
		warnings := fitAll(t, Options{}, curve)[0].warnings()
		if strings.Contains(strings.Join(warnings, " "), "which a plan assumes") != want {
			t.Errorf("one failure in %d: %q", failEvery, warnings)
		}
	}
}

func TestBadCurvesAreBadInput(t *testing.T) {
	good := synthetic.Measure(grid, 1, line)
	for cause, curves := range map[string][]datasets.Curve{
		"no measurements": {{}},
		"two curves":      {good, good},
		"size 0":          {{Samples: []datasets.Sample{{Seconds: 1}}}},
		"1e+300 seconds":  {{Samples: []datasets.Sample{{Size: 1, Seconds: 1e300}}}},
	} {
		if _, err := Fit(curves, Options{}); !input.Is(err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}
