// Package synthetic makes up matrices, workflows and pools of machines for
// experiments with schedulers. The same random source gives the same result.
package synthetic

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/schedule/mapping"
)

// MaxHeterogeneity is the most that either stage may spread. Beyond it nearly all draws are close to 0.
const MaxHeterogeneity = 2

// Gamma describes a matrix drawn in two stages. Each row's mean comes from a gamma
// distribution around Mean, and each cell from a gamma distribution around its row's mean.
type Gamma struct {
	Rows, Columns int
	Mean          float64
	// The two stages' standard deviations as shares of their means: 0.1 is low and 0.6 high.
	TaskHeterogeneity, MachineHeterogeneity float64
	// Consistent sorts each row, so that a machine that is faster for one task is faster for all.
	Consistent bool
}

// Matrix draws expected times. Its task types are t0, t1, … and its machine types m0, m1, ….
func (g Gamma) Matrix(random *rand.Rand) (*eet.Matrix, error) {
	seconds, err := g.draw(eet.MinSeconds, eet.MaxSeconds, random)
	if err != nil {
		return nil, err
	}
	m := &eet.Matrix{Seconds: seconds}
	for i := range g.Rows {
		m.TaskTypes = append(m.TaskTypes, "t"+strconv.Itoa(i))
	}
	for j := range g.Columns {
		m.MachineTypes = append(m.MachineTypes, "m"+strconv.Itoa(j))
	}
	return m, m.Check()
}

// Spreads draws mapping.Noise.Spreads around a mean, in the same two stages and unrelated to the times.
func (g Gamma) Spreads(mean float64, random *rand.Rand) ([][]float64, error) {
	g.Mean, g.Consistent = mean, false
	return g.draw(0, mapping.MaxSpread, random)
}

func (g Gamma) draw(least, most float64, random *rand.Rand) ([][]float64, error) {
	switch {
	case g.Rows < 1 || g.Columns < 1 || g.Rows > eet.MaxCells/g.Columns:
		return nil, input.Errorf("a synthetic matrix has from 1 to %d cells, not %d by %d", eet.MaxCells, g.Rows, g.Columns)
	case !(g.Mean > 0 && g.Mean <= eet.MaxSeconds):
		return nil, input.Errorf("the mean of a synthetic matrix must be above 0 and at most %g", eet.MaxSeconds)
	case !(min(g.TaskHeterogeneity, g.MachineHeterogeneity) >= 0 && max(g.TaskHeterogeneity, g.MachineHeterogeneity) <= MaxHeterogeneity):
		return nil, input.Errorf("heterogeneity must be from 0 to %d%%", 100*MaxHeterogeneity)
	}
	matrix := make([][]float64, g.Rows)
	for i := range matrix {
		mean := around(g.Mean, g.TaskHeterogeneity, random)
		matrix[i] = make([]float64, g.Columns)
		for j := range matrix[i] {
			matrix[i][j] = min(max(around(mean, g.MachineHeterogeneity, random), least), most)
		}
		if g.Consistent {
			slices.Sort(matrix[i])
		}
	}
	return matrix, nil
}

// around draws from the gamma distribution with that mean and a standard deviation of spread × mean.
func around(mean, spread float64, random *rand.Rand) float64 {
	shape := 1 / (spread * spread)
	if math.IsInf(shape, 1) {
		return mean
	}
	return mean * distuv.Gamma{Alpha: shape, Beta: shape, Src: random}.Rand()
}

// Layered returns the edges of a workflow whose tasks stand in layers of width. A task
// has one to three parents in the two layers above it. An edge holds bytes on average.
func Layered(tasks, width int, bytes float64, random *rand.Rand) []mapping.Edge {
	var edges []mapping.Edge
	for t := width; t < tasks; t++ {
		layer := t / width * width
		parents := []int{layer - 1 - random.IntN(width)}
		for range random.IntN(3) {
			parents = append(parents, layer-1-random.IntN(min(2*width, layer)))
		}
		slices.Sort(parents)
		for _, parent := range slices.Compact(parents) {
			edges = append(edges, mapping.Edge{From: parent, To: t, Bytes: 2 * bytes * random.Float64()})
		}
	}
	return edges
}

// Pool deals machines to clusters of uneven sizes, at least one to each, with speeds from 1 to 4.
func Pool(clusters, machines int, random *rand.Rand) []mapping.Cluster {
	pool := make([]mapping.Cluster, clusters)
	for c := range pool {
		pool[c] = mapping.Cluster{Name: "c" + strconv.Itoa(c), Machines: 1, Speed: 1 + 3*random.Float64()}
	}
	for range machines - clusters {
		pool[int(float64(clusters)*random.Float64()*random.Float64())].Machines++
	}
	return pool
}
