package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
)

type predictor func(size int64) model.Prediction

// method makes a predictor of each curve.
type method struct {
	name        string
	hasInterval bool
	fit         func([]datasets.Curve) ([]predictor, error)
}

var methods = []method{
	{"perfkit", true, fitted(model.Auto)},
	{"log-log lines", false, interpolated(func() interp.FittablePredictor { return &interp.PiecewiseLinear{} })},
	{"log-log monotone cubic", false, interpolated(func() interp.FittablePredictor { return &interp.FritschButland{} })},
	{"--method slate", true, fitted(model.Slate)},
}

func fitted(method model.Method) func([]datasets.Curve) ([]predictor, error) {
	return func(curves []datasets.Curve) ([]predictor, error) {
		set, err := model.Fit(curves, model.Options{Method: method})
		if err != nil {
			return nil, err
		}
		var predictors []predictor
		for _, m := range set.Models {
			predictors = append(predictors, m.Predict)
		}
		return predictors, nil
	}
}

// interpolated joins the points in log-log space, and continues the last gap's slope beyond them.
// A point is the geometric mean of the runs within 1.5 times the fastest.
func interpolated(newInterpolator func() interp.FittablePredictor) func([]datasets.Curve) ([]predictor, error) {
	return func(curves []datasets.Curve) ([]predictor, error) {
		var predictors []predictor
		for _, curve := range curves {
			sizes, runs := runsBySize(curve)
			var x, y []float64
			for _, size := range sizes {
				limit := 1.5 * slices.Min(runs[size])
				kept := slices.DeleteFunc(runs[size], func(seconds float64) bool { return seconds > limit })
				x, y = append(x, math.Log(float64(size))), append(y, math.Log(stat.GeometricMean(kept, nil)))
			}
			inner := newInterpolator()
			if err := inner.Fit(x, y); err != nil {
				return nil, err
			}
			last := len(x) - 1
			slope := (y[last] - y[last-1]) / (x[last] - x[last-1])
			predictors = append(predictors, func(size int64) model.Prediction {
				at := math.Log(float64(size))
				return model.Prediction{Seconds: math.Exp(inner.Predict(at) + slope*max(0, at-x[last]))}
			})
		}
		return predictors, nil
	}
}
