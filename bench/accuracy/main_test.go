package main

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
			outcomes, err := score(m, trial.tasks(curves, 9))
			if err != nil {
				t.Fatal(err)
			}
			means = append(means, mean(outcomes, errorOf))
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
	got, _ := score(one, []task{{asked: []int64{2, 4, 5, 6}, truth: []float64{2, 1, 1, 1}}})
	if math.Abs(got[0].error-0.25) > 1e-12 || math.Abs(got[0].inside-0.5) > 1e-12 {
		t.Errorf("got %+v, want an error of 0.25 with 0.5 inside", got)
	}
}

func TestAFolderIsScored(t *testing.T) {
	dir := t.TempDir()
	if err := formats.Write(filepath.Join(dir, "curves.csv"), synthetic.Corpus(2, 1)); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := run(&out, []string{dir}, options{seed: 1})
	if err != nil || strings.Count(out.String(), "  2  perfkit") != len(trials)+1 {
		t.Errorf("%v:\n%s", err, &out)
	}
}
