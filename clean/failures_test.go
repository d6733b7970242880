package clean

import (
	"math"
	"slices"
	"testing"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

func failed(size int64, status datasets.Status, times int) []datasets.Sample {
	return slices.Repeat([]datasets.Sample{{Size: size, Status: status}}, times)
}

func TestLimitsAndFailureRates(t *testing.T) {
	const all = units.MaxSize
	works := slices.Concat(timed(10, slices.Repeat([]float64{1}, 20)...), timed(100, slices.Repeat([]float64{2}, 20)...))
	waited := func(size int64, seconds float64) []datasets.Sample {
		return []datasets.Sample{{Size: size, Status: datasets.Timeout, Detail: &datasets.Detail{WallSeconds: seconds}}}
	}
	for name, c := range map[string]struct {
		extra    []datasets.Sample
		limits   []Limit
		failures []Failures
	}{
		"above": {failed(200, datasets.OutOfMemory, 1),
			[]Limit{{101, all, 200, 200, datasets.OutOfMemory, false}}, nil},
		"foreseen timeout": {waited(200, 3), []Limit{{101, all, 200, 200, datasets.Timeout, false}}, nil},
		"one hang on top": {waited(200, 60), []Limit{{101, all, 200, 200, datasets.Timeout, true}},
			[]Failures{{10, 200, 41, 1, 1, 60}}},
		"one crash on top": {failed(200, datasets.Error, 1), []Limit{{101, all, 200, 200, datasets.Error, true}}, nil},
		"below":            {failed(2, datasets.Error, 2), []Limit{{1, 9, 2, 2, datasets.Error, false}}, nil},
		"between":          {failed(40, datasets.Error, 3), []Limit{{11, 99, 40, 40, datasets.Error, false}}, nil},
		"once between":     {failed(50, datasets.Error, 1), []Limit{{11, 99, 50, 50, datasets.Error, true}}, nil},
		"once among runs":  {waited(100, 60), nil, []Failures{{10, 100, 41, 1, 1, 60}}},
		"at random": {slices.Concat(failed(10, datasets.Error, 8), failed(50, datasets.Error, 2)),
			nil, []Failures{{10, 100, 50, 10, 0, 0}}},
		"mostly, at one": {failed(100, datasets.Error, 60), nil,
			[]Failures{{10, 10, 20, 0, 0, 0}, {100, 100, 80, 60, 0, 0}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := Curve(slices.Concat(works, c.extra))
			want(t, r.Limits, c.limits)
			want(t, r.Failures, c.failures)
		})
	}
	want(t, Curve(failed(5, datasets.Error, 3)).Limits[0].String(), "failed at size 5; no size worked")
}

func TestRandomCrashesCondemnNoSize(t *testing.T) {
	for _, shape := range []struct{ sizes, runs int }{{16, 3}, {16, 10}, {500, 1}} {
		var condemned int
		var rates float64
		const trials = 200
		for seed := range trials {
			random := seeded(seed)
			samples := synthetic.Measure(synthetic.Sizes(1e3, 1e6, shape.sizes), shape.runs, ramp).Samples
			for i := range samples {
				if random.Float64() < 0.2 {
					samples[i].Seconds, samples[i].Status = 0, datasets.Error
				}
			}
			r := Curve(samples)
			if slices.ContainsFunc(r.Limits, func(l Limit) bool { return !l.Unconfirmed }) {
				condemned++
			}
			rates += r.Failures[len(r.Failures)/2].Rate() / trials
		}
		if condemned > 1 || math.Abs(rates-0.2) > 0.015 {
			t.Errorf("%+v: %d of %d curves have a limit, and the mean failure rate is %.3f", shape, condemned, trials, rates)
		}
	}
}
