package main

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/model"
)

func TestModelsBeatTheBaselinesOnSyntheticCurves(t *testing.T) {
	curves := synthetic.Corpus(80, 9)
	for _, trial := range trials {
		var means []float64
		for _, m := range methods[:3] {
			errors, _, err := score(m, trial.tasks(curves, 9))
			if err != nil {
				t.Fatal(err)
			}
			means = append(means, stat.Mean(errors, nil))
		}
		if means[0] > slices.Min(means[1:]) {
			t.Errorf("%s: the mean errors of perfkit and the baselines are %.3f", trial.name, means)
		}
	}
}

func TestEveryOctaveWeighsTheSame(t *testing.T) {
	one := method{fit: func([]datasets.Curve) ([]predictor, error) {
		return []predictor{func(int64) model.Prediction { return model.Prediction{Seconds: 1, Low: 1, High: 1} }}, nil
	}}
	errors, inside, _ := score(one, []task{{asked: []int64{2, 4, 5, 6}, truth: []float64{2, 1, 1, 1}}})
	if math.Abs(errors[0]-0.25) > 1e-12 || math.Abs(inside[0]-0.5) > 1e-12 {
		t.Errorf("error %g with %g inside, want 0.25 with 0.5", errors[0], inside[0])
	}
}

func TestAFolderIsScored(t *testing.T) {
	dir := t.TempDir()
	if err := formats.Write(filepath.Join(dir, "curves.csv"), synthetic.Corpus(2, 1)); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := run(&out, []string{dir}, 1); err != nil || strings.Count(out.String(), "  2  perfkit") != len(trials) {
		t.Errorf("%v:\n%s", err, &out)
	}
}
