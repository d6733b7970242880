package main

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/profile/sampling"
)

// replay is a default profile of a recorded curve, beside a grid of 16 sizes with 10 runs each.
type replay struct {
	ours, grid outcome
	saving     float64 // the grid's machine time over the profile's
	reported   float64 // the model's own error
}

// replayAll profiles each curve of 100 sizes or more, with 2% noise, scaled to end at 10 s.
func replayAll(s source, seed uint64) (replays []replay, err error) {
	random := rand.New(rand.NewPCG(seed, 2))
	for _, curve := range s {
		sizes, runs := runsBySize(curve)
		if len(sizes) < 100 {
			continue
		}
		lowest, highest := sizes[0], sizes[len(sizes)-1]
		var dense datasets.Curve
		for _, size := range sizes {
			seconds := 10 * list.Median(runs[size]) / list.Median(runs[highest])
			dense.Samples = append(dense.Samples, datasets.Sample{Size: size, Seconds: seconds})
		}
		truth, err := methods[1].fit([]datasets.Curve{dense})
		if err != nil {
			return nil, err
		}
		call := synthetic.Noisy(random, 0.02, func(n float64) float64 { return truth[0](int64(n)).Seconds })
		profiled, err := profile(sampling.Options{Min: lowest, Max: highest, Seed: seed}, call)
		if err != nil {
			return nil, err
		}
		r, err := compareWithGrid(dense, profiled, synthetic.Measure(synthetic.Sizes(lowest, highest, 16), 10, call))
		if err != nil {
			return nil, err
		}
		replays = append(replays, r)
	}
	return replays, nil
}

func profile(opts sampling.Options, call func(n float64) float64) (datasets.Curve, error) {
	const wall = 1e-4 // of a worker that reports a time without taking it
	sampler, err := sampling.New(opts, []sampling.Target{{Resident: true}})
	if err != nil {
		return datasets.Curve{}, err
	}
	for size, ok := sampler.Next(0); ok; size, ok = sampler.Next(0) {
		sampler.Observe(0, datasets.Sample{Size: size, Seconds: call(float64(size))}, wall)
	}
	return datasets.Curve{Samples: sampler.Samples(0)}, nil
}

func compareWithGrid(dense, profiled, grid datasets.Curve) (replay, error) {
	k := task{seen: profiled, asked: list.Map(dense.Samples, func(s datasets.Sample) int64 { return s.Size }),
		truth: list.Map(dense.Samples, func(s datasets.Sample) float64 { return s.Seconds })}
	set, err := model.Fit([]datasets.Curve{profiled}, model.Options{})
	if err != nil {
		return replay{}, err
	}
	lines, err := methods[1].fit([]datasets.Curve{grid})
	if err != nil {
		return replay{}, err
	}
	bill := func(c datasets.Curve) float64 {
		return floats.Sum(list.Map(c.Samples, func(s datasets.Sample) float64 { return s.Seconds }))
	}
	return replay{k.judge(set.Models[0].Predict), k.judge(lines[0]), bill(grid) / bill(profiled), set.Models[0].Error}, nil
}
