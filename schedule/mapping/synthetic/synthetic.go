// Package synthetic makes up matrices for experiments with schedulers. The same random source gives the same result.
package synthetic

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/noise"
)

// MaxHeterogeneity is the most that either stage may spread. Beyond it nearly all draws are close to 0.
const MaxHeterogeneity = 2

// Gamma describes a matrix drawn in two stages. Each row's mean comes from a gamma distribution
// around Mean, and each cell from one around its row's mean. This is the coefficient-of-variation
// method of Ali et al., "Representing Task and Machine Heterogeneities for Heterogeneous Computing Systems" (2000).
type Gamma struct {
	Rows, Columns int
	Mean          float64
	// The two stages' standard deviations as shares of their means: 0.1 is low and 0.6 high.
	TaskHeterogeneity, MachineHeterogeneity float64
	// Consistent sorts each row, so that a machine that is faster for one task is faster for all.
	Consistent bool
}

// Parse reads a size such as 512x16, and the heterogeneity of tasks and machines, such as 60%,10% or 50% for both.
func Parse(size, heterogeneity string) (Gamma, error) {
	rows, columns, _ := strings.Cut(size, "x")
	tasks, tasksErr := strconv.Atoi(rows)
	machines, machinesErr := strconv.Atoi(columns)
	if tasksErr != nil || machinesErr != nil {
		return Gamma{}, input.Errorf("%q is not a number of tasks and of machines, as in 512x16", size)
	}
	ofTasks, ofMachines, both := strings.Cut(heterogeneity, ",")
	if !both {
		ofMachines = ofTasks
	}
	g := Gamma{Rows: tasks, Columns: machines}
	g.TaskHeterogeneity, tasksErr = units.ParseFraction(ofTasks)
	g.MachineHeterogeneity, machinesErr = units.ParseFraction(ofMachines)
	if err := cmp.Or(tasksErr, machinesErr); err != nil {
		return g, input.Errorf("the heterogeneity: %w", err)
	}
	return g, nil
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
	const tail = 10 // the two stages multiply, and would now and then pass any limit
	g.Mean, g.Consistent = mean, false
	return g.draw(0, max(tail, mean), random)
}

func (g Gamma) draw(least, most float64, random *rand.Rand) ([][]float64, error) {
	rows := noise.Distribution{Shape: noise.Gamma, Spread: g.TaskHeterogeneity}
	cells := noise.Distribution{Shape: noise.Gamma, Spread: g.MachineHeterogeneity}
	switch {
	case g.Rows < 1 || g.Columns < 1 || g.Rows > eet.MaxCells/g.Columns:
		return nil, input.Errorf("a synthetic matrix has from 1 to %d cells, not %d by %d", eet.MaxCells, g.Rows, g.Columns)
	case !(g.Mean > 0 && g.Mean <= eet.MaxSeconds):
		return nil, input.Errorf("the mean of a synthetic matrix must be above 0 and at most %g", eet.MaxSeconds)
	case !(min(rows.Spread, cells.Spread) >= 0 && max(rows.Spread, cells.Spread) <= MaxHeterogeneity):
		return nil, input.Errorf("heterogeneity must be from 0 to %d%%", 100*MaxHeterogeneity)
	}
	matrix := make([][]float64, g.Rows)
	for i := range matrix {
		mean := g.Mean * rows.Draw(random)
		matrix[i] = make([]float64, g.Columns)
		for j := range matrix[i] {
			matrix[i][j] = min(max(mean*cells.Draw(random), least), most)
		}
		if g.Consistent {
			slices.Sort(matrix[i])
		}
	}
	return matrix, nil
}
