package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/schedule/mapping"
)

func TestGammaHasTheMeanAndSpreadsAskedFor(t *testing.T) {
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

func TestLayeredWorkflowOnAPool(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	p := mapping.Problem{Seconds: [][]float64{{1}}, Tasks: make([]mapping.Task, 95), Clusters: Pool(7, 100, random), Edges: Layered(95, 10, 1, random)}
	levels, err := p.Levels()
	if err != nil || len(levels) != 10 || len(levels[9]) != 5 || p.Machines() != 100 {
		t.Errorf("levels %v, %d machines, error %v", levels, p.Machines(), err)
	}
}
