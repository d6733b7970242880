package main

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/profile"
)

// unseenPoints draws points, evenly in the logarithm of each range, at which a results file has no run.
func unseenPoints(results string, params datasets.Params, count int, seed uint64) ([]datasets.Point, error) {
	var points []datasets.Point
	curves, _, err := formats.Read([]string{results}, formats.Options{})
	taken := map[datasets.Point]bool{}
	for _, curve := range curves {
		for _, sample := range curve.Samples {
			taken[sample.Point()] = true
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for try := 0; len(points) < count && try < 1000*count; try++ {
		var point datasets.Point
		for i, p := range params {
			point[i] = draw(p, random)
		}
		if !taken[point] {
			points, taken[point] = append(points, point), true
		}
	}
	if err == nil && len(points) == 0 {
		err = errors.New("the profile ran every point")
	}
	return points, err
}

func draw(p datasets.Param, random *rand.Rand) int64 {
	if p.Values != nil {
		return p.Values[random.IntN(len(p.Values))]
	}
	step := max(p.Step, 1)
	lowest, highest := (p.Min+step-1)/step, p.Max/step
	return step * min(highest, int64(float64(lowest)*math.Pow(float64(highest+1)/float64(lowest), random.Float64())))
}

// times are a target's runs at each point. A run that failed took for ever.
type times map[datasets.Point][]float64

// measure runs every point on every target in each round, with none of the profile's sampling or cleaning.
func measure(ctx context.Context, spec *profile.Spec, points []datasets.Point, rounds int) (map[string]times, error) {
	workspace := profile.NewWorkspace(spec) // the profile has built it
	defer workspace.Close()
	seen, instances := map[string]times{}, map[string]*harness.Instance{}
	for _, target := range spec.Targets {
		function, err := harness.Open(ctx, target.Target)
		if err != nil {
			return nil, err
		}
		defer function.Close()
		instance, err := function.Start(ctx)
		if err != nil {
			return nil, err
		}
		defer instance.Close()
		seen[target.Name], instances[target.Name] = times{}, instance
	}
	for i := range rounds * len(points) {
		point := points[i%len(points)]
		call, err := workspace.CallAt(ctx, point)
		if err != nil {
			return nil, err
		}
		for _, name := range spec.TargetNames() {
			result, err := instances[name].Call(ctx, call)
			if err != nil {
				return nil, err
			}
			if result.Sample.Status.Failed() {
				result.Sample.Seconds = math.Inf(1)
			}
			seen[name][point] = append(seen[name][point], result.Sample.Seconds)
		}
	}
	return seen, nil
}
