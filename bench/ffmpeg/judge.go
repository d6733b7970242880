package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/segment"
)

type modelVerdict struct {
	meanError, worstError float64 // of the expected time, against the mean of a point's runs
	inside                float64 // the share of runs in the 90% range
}

func judgeModel(m *model.Model, points []datasets.Point, seen times) (v modelVerdict) {
	for _, point := range points {
		prediction, runs := m.At(point).Prediction(), seen[point]
		miss := math.Abs(prediction.Seconds/stat.Mean(runs, nil) - 1)
		v.meanError, v.worstError = v.meanError+miss/float64(len(points)), max(v.worstError, miss)
		for _, seconds := range runs {
			if prediction.Low <= seconds && seconds <= prediction.High {
				v.inside += 1 / float64(len(points)*len(runs))
			}
		}
	}
	return v
}

type planVerdict struct {
	served    int
	refused   int     // points with no target, although one was in time in every run
	late      float64 // the share of the served points' runs
	extraCost float64 // over the cheapest target that was in time in every run, at the served points that have one
}

func judgePlan(
	route func(datasets.Point) *segment.PricedTarget, spec *profile.Spec, points []datasets.Point, seen map[string]times,
) (v planVerdict) {
	var runs, late, paid, least float64
	for _, point := range points {
		chosen, cheapest, cost := route(point), math.Inf(1), map[string]float64{}
		for _, target := range spec.Targets {
			seconds := seen[target.Name][point]
			cost[target.Name] = *target.USDPerHour * stat.Mean(seconds, nil)
			if slices.Max(seconds) <= spec.ObjectiveSeconds {
				cheapest = min(cheapest, cost[target.Name])
			}
		}
		feasible := !math.IsInf(cheapest, 1)
		if chosen == nil {
			if feasible {
				v.refused++
			}
			continue
		}
		v.served++
		for _, seconds := range seen[chosen.Name][point] {
			runs++
			if seconds > spec.ObjectiveSeconds {
				late++
			}
		}
		if feasible {
			paid, least = paid+cost[chosen.Name], least+cheapest
		}
	}
	if least > 0 {
		v.extraCost = paid/least - 1
	}
	v.late = late / max(runs, 1)
	return v
}
