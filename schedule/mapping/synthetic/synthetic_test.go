package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestGammaHasTheMeanAndSpreadsAskedFor(t *testing.T) {
	t.Parallel()
	g := Gamma{Rows: 4000, Columns: 200, Mean: 50, TaskHeterogeneity: 0.6, MachineHeterogeneity: 0.1, Consistent: true}
	m, err := g.Matrix(rand.New(rand.NewPCG(1, 1)))
	if err != nil {
		t.Fatal(err)
	}
	var means, spreads []float64
	for _, row := range m.Seconds {
		if !slices.IsSorted(row) {
			t.Fatal("a consistent matrix has a row out of order")
		}
		mean, deviation := stat.MeanStdDev(row, nil)
		means, spreads = append(means, mean), append(spreads, deviation/mean)
	}
	mean, deviation := stat.MeanStdDev(means, nil)
	if math.Abs(mean-50) > 1.5 || math.Abs(deviation/mean-0.6) > 0.03 || math.Abs(stat.Mean(spreads, nil)-0.1) > 0.002 {
		t.Errorf("mean %v, spread of tasks %v, of machines %v", mean, deviation/mean, stat.Mean(spreads, nil))
	}
}
