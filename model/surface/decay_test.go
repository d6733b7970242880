package surface

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestCovariancesInBulkAreThoseOfTheKernel(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 1))
	p := Process{Kernel: Kernel{Lengths: []float64{0.5, 2, 9}, Signal: 1.3, Level: 0.1, Slope: 0.2}}
	for i := range mostRows {
		far := math.Pow(1000, float64(i)/mostRows) - 1
		at := features{far * random.Float64(), far * random.Float64(), random.Float64()}
		p.Rows, p.scaled = append(p.Rows, Row{At: at}), append(p.scaled, p.scale(&at))
	}
	from, scaled := &p.Rows[0].At, &p.scaled[0]
	for i, got := range p.covariances(from, scaled, new(room)) {
		if want, _, _ := p.covariance(from, &p.Rows[i].At, scaled, &p.scaled[i]); math.Abs(got-want) > 2e-15 {
			t.Errorf("to %v: got %v, want %v", p.Rows[i].At, got, want)
		}
	}
}
