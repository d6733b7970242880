package model

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
)

func TestAtACliffTheIntervalRunsFromOneSideToTheOther(t *testing.T) {
	below, above := func(n float64) float64 { return 2e-6 * n }, func(n float64) float64 { return 12e-6 * n }
	set := &Set{Version, fitAll(t, Options{}, synthetic.Measure(synthetic.Sizes(50, 5000, 9), 1, func(n float64) float64 {
		if n > 600 {
			return above(n)
		}
		return below(n)
	}))}
	path := filepath.Join(t.TempDir(), "models.json")
	if err := set.Save(path); err != nil {
		t.Fatal(err)
	}
	m := testkit.Must(Load(path)).Models[0]
	if len(m.Cliffs) != 1 || math.Abs(m.Cliffs[0].Factor/6-1) > 0.05 {
		t.Fatalf("the cliffs are %v", m.Cliffs)
	}
	for _, n := range []float64{550, 667, 800} {
		if p := m.Predict(int64(n)); math.Abs(p.Low/below(n)-1) > 0.2 || math.Abs(p.High/above(n)-1) > 0.2 {
			t.Errorf("size %g is between %g and %g, and the prediction is %+v", n, below(n), above(n), p)
		}
	}
	if p := m.Predict(502); p.High > 1.2*below(502) { // the cliff is hardly in the first 1% of its gap
		t.Errorf("next to the lower side: %+v", p)
	}
	if far := m.Doubt(120); far > 0.05 {
		t.Errorf("far from the cliff the doubt is %g", far)
	}
}

func TestARaggedStretchDoesNotWidenASmoothOne(t *testing.T) {
	for seed := range 20 {
		ragged := synthetic.Noisy(seeded(seed), 0.25, humped)
		m := fitOne(t, synthetic.Measure(synthetic.Sizes(10, 1e7, 30), 1, func(n float64) float64 {
			if n > 1e5 {
				return ragged(n)
			}
			return humped(n)
		}))
		if smooth, rough := m.Doubt(70), m.Doubt(1.2e6); smooth > 0.04 || rough < 3*smooth {
			t.Errorf("seed %d: the doubt is %.3f where it is smooth, and %.3f where it is ragged", seed, smooth, rough)
		}
	}
}

func TestOneUnluckyPairOfRunsDoesNotWidenAWholeCurve(t *testing.T) {
	curve := synthetic.Measure(grid, 1, humped)
	curve.Samples = append(curve.Samples, datasets.Sample{Size: 1e7, Seconds: 1.3 * humped(1e7)})
	if p := fitOne(t, curve).Predict(100); p.High > 1.1*p.Seconds {
		t.Errorf("far from the pair: %+v", p)
	}
}

// Each size is run in one burst, on a machine whose speed wanders.
func TestDriftIsNotTakenForShape(t *testing.T) {
	var ours, points float64
	for seed := range 20 {
		random, speed := seeded(seed), 0.0
		m := fitOne(t, synthetic.Measure(synthetic.Sizes(10, 1e7, 30), 30, func(n float64) float64 {
			speed = 0.9*speed + 0.04*random.NormFloat64()
			return line(n) * math.Exp(speed)
		}))
		for _, p := range m.Points {
			truth := line(float64(p.Size))
			ours, points = ours+math.Abs(m.Seconds(p.Size)/truth-1), points+math.Abs(p.Seconds/truth-1)
		}
	}
	if ours > points/2 {
		t.Errorf("the model has %.2f times the error of the points", ours/points)
	}
}

func TestASurveyValuesRunsWhereTheDoubtIs(t *testing.T) {
	sizes := []int64{10, 20, 40, 80, 160, 320, 640, 1e5, 2e5, 4e5, 8e5}
	curve := synthetic.Measure(sizes, 5, synthetic.Noisy(seeded(1), 0.01, humped))
	s := NewSurvey(clean.Curve(curve.Samples), curve.Setup)
	wide, narrow, repeat := s.Gain(8000), s.Gain(28), s.Gain(40)
	if s.Error != fitOne(t, curve).Error || !(wide > 5*narrow && wide > 5*repeat && repeat > 0 && wide < s.Error) {
		t.Errorf("of an error of %g, a run gains %g in the wide gap, %g in a narrow one and %g as a repeat",
			s.Error, wide, narrow, repeat)
	}
}
