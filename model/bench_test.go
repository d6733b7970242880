package model

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
)

// manyCurves returns curves of 16 sizes and 3 noisy runs, four to a function.
func manyCurves(count int) []datasets.Curve {
	random, curves := seeded(1), synthetic.Corpus(count, 1)
	for i, dense := range curves {
		curves[i] = datasets.Curve{Function: fmt.Sprint(i / 4), Target: fmt.Sprint(i % 4)}
		for k := range 16 * 3 {
			sample := dense.Samples[k/3*(len(dense.Samples)-1)/15]
			sample.Seconds *= 1 + 0.05*random.NormFloat64()
			curves[i].Samples = append(curves[i].Samples, sample)
		}
	}
	return curves
}

func BenchmarkFitCurves(b *testing.B) {
	for _, count := range []int{1, 2000, 20_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			curves := manyCurves(count)
			for b.Loop() {
				fitAll(b, Options{}, curves...)
			}
		})
	}
}

func BenchmarkFitSamples(b *testing.B) {
	for _, c := range []struct{ sizes, runs int }{{100, 10_000}, {100, 100_000}, {400, 3}, {4000, 3}, {10_000_000, 1}} {
		b.Run(fmt.Sprintf("%dsizes×%druns", c.sizes, c.runs), func(b *testing.B) {
			curve := synthetic.Measure(synthetic.Sizes(1e7, 1e13, c.sizes), c.runs, synthetic.Noisy(seeded(1), 0.05, humped))
			b.ReportAllocs()
			for b.Loop() {
				fitOne(b, curve)
			}
		})
	}
}

func BenchmarkSaveAndLoad(b *testing.B) {
	set, path := &Set{Version, fitAll(b, Options{}, manyCurves(2000)...)}, filepath.Join(b.TempDir(), "models.json")
	for b.Loop() {
		if err := set.Save(path); err != nil {
			b.Fatal(err)
		}
		if _, err := Load(path); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkPredict(b *testing.B) {
	m := fitOne(b, synthetic.Measure(grid, 3, synthetic.Noisy(seeded(1), 0.02, humped)))
	for size := int64(0); b.Loop(); size++ {
		m.Predict(10 + size*7919%1e7)
	}
}
