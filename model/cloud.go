package model

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/datasets"
)

// cloud is an ellipsoid around the logs of the measured points. A point can be inside their box and far from
// all of them, as when two parameters always changed together: that is hidden extrapolation, which the Mahalanobis
// distance shows.
type cloud struct {
	centre    [datasets.MaxParams]float64
	precision [datasets.MaxParams][datasets.MaxParams]float64
	reach     float64 // the squared distance of its edge
}

func newCloud(sites []Site, params int) (c cloud) {
	const thinnest, beyondFarthest = 1e-4, 2
	if len(sites) < 2 {
		return c
	}
	logs := mat.NewDense(len(sites), params, nil)
	logs.Apply(func(i, axis int, _ float64) float64 { return math.Log(float64(sites[i].At[axis])) }, logs)
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, logs, nil)
	for i := range params {
		c.centre[i] = stat.Mean(mat.Col(nil, i, logs), nil)
		covariance.SetSym(i, i, covariance.At(i, i)+thinnest)
	}
	var precision mat.Dense
	_ = precision.Inverse(&covariance) // it is positive definite, and far from singular
	for i := range params {
		copy(c.precision[i][:], precision.RawRowView(i))
	}
	for _, s := range sites {
		c.reach = max(c.reach, square(beyondFarthest)*c.distance(s.At))
	}
	return c
}

func (c *cloud) distance(p datasets.Point) (squared float64) {
	var offsets [datasets.MaxParams]float64
	for i, value := range p.Values() {
		offsets[i] = math.Log(float64(value)) - c.centre[i]
		for j, offset := range offsets[:i] {
			squared += 2 * c.precision[i][j] * offsets[i] * offset
		}
		squared += c.precision[i][i] * square(offsets[i])
	}
	return squared
}

func (c *cloud) holds(p datasets.Point) bool { return c.distance(p) <= c.reach }
