package model

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
)

func counting(from, to, by int64) (sizes []int64) {
	for size := from; size <= to; size += by {
		sizes = append(sizes, size)
	}
	return sizes
}

func TestExponentialGrowthIsRecognisedAndExtrapolated(t *testing.T) {
	for name, c := range map[string]struct {
		sizes   []int64
		seconds truth
		growth  string
		beyond  int64
	}{
		"2^n": {counting(8, 24, 1), func(n float64) float64 { return 1e-6 * math.Exp2(n) }, "with each step", 48},
		"with overhead": {counting(5, 38, 3), func(n float64) float64 {
			return 0.02 + 1e-7*math.Pow(math.Phi, n)
		}, "grows by 1.", 50},
		"n² 2^n": {counting(4, 22, 2), func(n float64) float64 { return 1e-3 + 1e-9*n*n*math.Exp2(n) }, "doubles", 30},
		"slow": {synthetic.Sizes(100, 5000, 20), func(n float64) float64 {
			return 1e-4 * math.Exp2(n/300)
		}, "grows by 300", 8000},
		"n!": {counting(3, 12, 1), func(n float64) float64 { return 1e-4 + 1e-8*math.Gamma(n+1) }, "doubles", 14},
	} {
		for seed := range 10 {
			m := fitOne(t, synthetic.Measure(c.sizes, 3, synthetic.Noisy(seeded(seed), 0.03, c.seconds)))
			p, want := m.Predict(c.beyond), c.seconds(float64(c.beyond))
			if m.Family != Exponential || !strings.Contains(m.Growth, c.growth) || want > p.High || want < p.Low {
				t.Errorf("%s: %s, %s: size %d takes %.3g s, predicted %+v", name, m.Family, m.Growth, c.beyond, want, p)
			}
			wantWithin(t, m, c.seconds, counting(c.sizes[0], c.sizes[len(c.sizes)-1], 1), 0.2)
		}
	}
}

func TestSteepCurvesAreNotTakenForExponential(t *testing.T) {
	for name, seconds := range map[string]truth{
		"n^4":      func(n float64) float64 { return 1e-3 + 1e-10*math.Pow(n, 4) },
		"n^6":      func(n float64) float64 { return 1e-3 + 1e-15*math.Pow(n, 6) },
		"n² cliff": func(n float64) float64 { return 1e-6 * n * n * (2 + math.Copysign(1, n-900)) },
		"n³ cliff": func(n float64) float64 { return 1e-9 * n * n * n * (2 + math.Copysign(1, n-700)) },
		"cliff":    func(n float64) float64 { return 1e-6 * n * n * (51 + 50*math.Copysign(1, n-900)) },
	} {
		for _, sizes := range [][]int64{synthetic.Sizes(10, 1000, 12), counting(20, 1000, 20)} {
			for seed := range 10 {
				if m := fitOne(t, synthetic.Measure(sizes, 3,
					synthetic.Noisy(seeded(seed), 0.05, seconds))); m.Family == Exponential {
					t.Errorf("%s at %d sizes, seed %d: %s", name, len(sizes), seed, m.Growth)
				}
			}
		}
	}
}

func TestSizeThatDoesNotExplainTime(t *testing.T) {
	const trials = 40
	var said, covered int
	for seed := range trials {
		random := seeded(seed)
		var curve datasets.Curve
		input := func(size int64) float64 { return line(float64(size)) * math.Exp(0.6*random.NormFloat64()) }
		for range 30 {
			size := int64(2e4 * math.Exp(5*random.Float64()))
			seconds := input(size)
			for range 3 {
				curve.Samples = append(curve.Samples,
					datasets.Sample{Size: size, Seconds: seconds * (1 + 0.02*random.NormFloat64())})
			}
		}
		m := fitOne(t, curve)
		if slices.ContainsFunc(m.Warnings, func(w string) bool { return strings.Contains(w, "size does not explain") }) {
			said++
		}
		for _, p := range m.Points { // another input of exactly the same size
			if input(p.Size) < m.Predict(p.Size).High {
				covered++
			}
		}
	}
	if share := float64(covered) / (30 * trials); said < trials-2 || share < 0.92 {
		t.Errorf("said so of %d of %d curves, and `high` held for %.0f%% of other inputs", said, trials, 100*share)
	}
	if m := fitOne(t, synthetic.Measure(grid, 3, synthetic.Noisy(seeded(1), 0.4, humped))); m.Scatter > 0 {
		t.Errorf("noise was taken for a scatter of %g", m.Scatter)
	}
}
