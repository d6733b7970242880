package model

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/perfkit/perfkit/internal/tuning"
)

// The filter must agree with the textbook Gaussian process, which inverts the whole covariance matrix.
func TestFilterEqualsTheDenseGaussianProcess(t *testing.T) {
	const n, unmeasured = 7, 3
	random, tex := seeded(1), kernel{jitter: 0.01, walk: 0.03, bend: 0.2}
	sites, values := make([]site, n), make([]float64, n)
	for i := range sites {
		sites[i] = site{measured: i != unmeasured, rough: 1, noise: 0.02 * random.Float64()}
		if i > 0 {
			sites[i].x, values[i] = sites[i-1].x+2*random.Float64(), random.NormFloat64()
		}
	}
	link(sites)
	bendLength := tuning.BendLength
	kernel := func(a, b float64) float64 {
		fades := math.Exp(-a/bendLength) + math.Exp(-b/bendLength) - math.Exp(-math.Abs(a-b)/bendLength) - 1
		return unknownLevel + tex.walk*min(a, b) + tex.bend*bendLength*(2*min(a, b)+bendLength*fades)
	}
	k, towards := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i, a := range sites {
		for j, b := range sites {
			k.Set(i, j, kernel(a.x, b.x))
		}
		k.Set(i, i, k.At(i, i)+a.noise+tex.jitter)
		towards.SetVec(i, kernel(a.x, sites[unmeasured].x))
	}
	k.Set(unmeasured, unmeasured, 1e15) // as good as not measured
	var inverse mat.Dense
	_ = inverse.Inverse(k)
	var pulls mat.VecDense
	pulls.MulVec(&inverse, mat.NewVecDense(n, values))

	f := newFilter(sites)
	f.prepare(tex)
	estimates, whitened := f.smooth(values), make([]float64, n)
	f.whiten(whitened, values, make([]pair, 1))
	x := sites[unmeasured].x
	got := []float64{estimates[unmeasured].mean, estimates[unmeasured].variance, floats.Dot(whitened, whitened)}
	want := []float64{mat.Dot(towards, &pulls), kernel(x, x) - mat.Inner(towards, &inverse, towards),
		mat.Dot(&pulls, mat.NewVecDense(n, values))}
	for i, e := range estimates {
		got, want = append(got, e.own.weight, e.own.precision), append(want, pulls.AtVec(i), inverse.At(i, i))
	}
	later := mat.NewVecDense(n, []float64{0, 0, 1, 1, 1, 1, 1})
	got = append(got, estimates[1].step.weight, estimates[1].step.precision)
	want = append(want, mat.Dot(later, &pulls), mat.Inner(later, &inverse, later))
	if !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
