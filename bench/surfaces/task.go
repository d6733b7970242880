package main

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/profile/sampling"
)

const noise = 0.02

var methods = []string{"sampler", "grid of 5 a parameter", "filling for as long", "filling as many points"}

// task is a function, and the points at which its models are judged.
type task struct {
	synthetic.Surface
	judged []datasets.Point
}

// outcome is what one method spent on a task, and how good a model that gave.
type outcome struct {
	seconds, points, failed float64
	error, slowError        float64 // mean relative, where the function works and the model gives a time
	reported                float64
	unmeasured, wrongSide   float64 // shares of the points; the second has a verdict on failing that is false
	stopped                 string
}

// try returns the outcome of each method. The baselines run each point once.
func (k task) try(seed uint64) (outcomes []outcome, err error) {
	random := rand.New(rand.NewPCG(seed, 5))
	sampler, err := sampling.New(sampling.Options{Params: k.Params, Seed: seed},
		[]sampling.Target{{TimeoutSeconds: k.TimeoutSeconds}})
	if err != nil {
		return nil, err
	}
	var spent float64
	for p, ok := sampler.NextPoint(0); ok; p, ok = sampler.NextPoint(0) {
		sample, wall := k.Call(p, noise, random)
		sampler.Observe(0, sample, wall)
		spent += wall
	}
	own, err := k.judge(sampler.Samples(0), spent)
	if err != nil {
		return nil, err
	}
	own.stopped = sampler.Progress(0).Stopped
	filling, err := sampling.Spread(k.Params, math.MaxInt, seed)
	if err != nil {
		return nil, err
	}
	outcomes = []outcome{own}
	for _, baseline := range []struct {
		points []datasets.Point
		budget float64
	}{{k.grid(), math.Inf(1)}, {filling, spent}, {filling[:min(len(filling), int(own.points))], math.Inf(1)}} {
		var samples []datasets.Sample
		spent = 0
		for i := 0; i < len(baseline.points) && spent < baseline.budget; i++ {
			sample, wall := k.Call(baseline.points[i], noise, random)
			samples, spent = append(samples, sample), spent+wall
		}
		o, err := k.judge(samples, spent)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

func (k task) grid() []datasets.Point {
	const each = 5
	points := []datasets.Point{{}}
	for i, param := range k.Params {
		values := synthetic.Sizes(param.Min, param.Max, each)
		if n := len(param.Values); n > 0 {
			values = nil
			for j := range each {
				values = append(values, param.Values[(j*(n-1)+each/2)/(each-1)])
			}
		}
		var crossed []datasets.Point
		for _, p := range points {
			for _, p[i] = range slices.Compact(slices.Clone(values)) {
				crossed = append(crossed, p)
			}
		}
		points = crossed
	}
	return points
}

func (k task) judge(samples []datasets.Sample, seconds float64) (outcome, error) {
	set, err := model.Fit([]datasets.Curve{{Setup: datasets.Setup{Params: k.Params}, Samples: samples}}, model.Options{})
	if err != nil {
		return outcome{}, err
	}
	m := set.Models[0]
	o := outcome{seconds: seconds, reported: m.Error,
		points: float64(len(list.Distinct(samples, func(s datasets.Sample) datasets.Point { return s.Point() }))),
		failed: float64(len(list.Where(samples, func(s datasets.Sample) bool { return s.Status.Failed() })))}
	type miss struct{ seconds, error float64 }
	var misses []miss
	for _, p := range k.judged {
		e, fails := m.At(p), k.Status(p).Failed()
		if e.Evidence == model.Unmeasured {
			o.unmeasured += 1 / float64(len(k.judged))
		} else if fails != (e.Evidence == model.Fails) {
			o.wrongSide += 1 / float64(len(k.judged))
		}
		if truth := k.Seconds(p); !fails && e.Reason == "" {
			misses = append(misses, miss{truth, math.Abs(e.Seconds/truth - 1)})
		}
	}
	slices.SortFunc(misses, func(a, b miss) int { return cmp.Compare(a.seconds, b.seconds) })
	errors := list.Map(misses, func(m miss) float64 { return m.error })
	o.error, o.slowError = mean(errors), mean(errors[len(errors)*9/10:])
	return o, nil
}

func mean(values []float64) float64 { return stat.Mean(values, nil) }
