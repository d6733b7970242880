package sizing

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/list"
)

// Explanation is the way to HEET by the stages of Figure 2 in its paper. It covers the
// task types of the mix, and the machine types of the fleet that can run them all. The paper has
// no others, so they count as idle here, though not in [eet.Score].
type Explanation struct {
	TaskTypes    []string `json:"task_types"`
	MachineTypes []string `json:"machine_types"`
	// (a) The matrix.
	Seconds [][]float64 `json:"seconds"`
	// (b) Each cell's speed-up over the slowest task type on its machine type.
	TaskSpeedups [][]float64 `json:"task_speedups"`
	// (c) The harmonic mean of each column of (b), weighted by the mix.
	MeanTaskSpeedups []float64 `json:"mean_task_speedups"`
	// (d) The time of the equivalent task: the slowest task type's over (c).
	EquivalentSeconds []float64 `json:"equivalent_seconds"`
	// (e) Each machine type's speed-up over the slowest in (d).
	MachineSpeedups []float64 `json:"machine_speedups"`
	// (f) The arithmetic mean of (e) over all machines. One that stays out of the queue counts as 0.
	MeanMachineSpeedup float64 `json:"mean_machine_speedup"`
	// (g) The slowest time in (d) over (f).
	HEETSeconds float64   `json:"heet_seconds"`
	Baselines   Baselines `json:"baselines"`
}

// Baselines are plain means of the cells, weighted by mix and fleet, which the paper sets against HEET.
type Baselines struct {
	ArithmeticSeconds float64 `json:"arithmetic_seconds"`
	GeometricSeconds  float64 `json:"geometric_seconds"`
	HarmonicSeconds   float64 `json:"harmonic_seconds"`
}

// Explain works out HEET stage by stage. It returns nil when no machine can run the whole mix.
func Explain(s eet.System) *Explanation {
	e, machines := &Explanation{}, []int{}
	for j, mean := range s.Matrix.MeanSeconds(s.Mix) {
		if s.Fleet[j] > 0 && eet.CanRun(mean) {
			machines, e.MachineTypes = append(machines, j), append(e.MachineTypes, s.Matrix.MachineTypes[j])
		}
	}
	if len(machines) == 0 {
		return nil
	}
	var mix []float64
	var rows [][]float64
	for i, share := range s.Mix {
		if share > 0 {
			mix, rows = append(mix, share), append(rows, s.Matrix.Seconds[i])
			e.TaskTypes = append(e.TaskTypes, s.Matrix.TaskTypes[i])
		}
	}
	e.Seconds, e.TaskSpeedups = make([][]float64, len(mix)), make([][]float64, len(mix))
	for _, j := range machines {
		column := list.Map(rows, func(row []float64) float64 { return row[j] })
		slowest, speedups := floats.Max(column), make([]float64, len(column))
		for i, seconds := range column {
			speedups[i] = slowest / seconds
			e.Seconds[i], e.TaskSpeedups[i] = append(e.Seconds[i], seconds), append(e.TaskSpeedups[i], speedups[i])
		}
		mean := stat.HarmonicMean(speedups, mix)
		e.MeanTaskSpeedups, e.EquivalentSeconds = append(e.MeanTaskSpeedups, mean), append(e.EquivalentSeconds, slowest/mean)
	}
	slowest, all := floats.Max(e.EquivalentSeconds), float64(s.Fleet.Machines())
	for at, j := range machines {
		e.MachineSpeedups = append(e.MachineSpeedups, slowest/e.EquivalentSeconds[at])
		e.MeanMachineSpeedup += e.MachineSpeedups[at] * float64(s.Fleet[j]) / all
	}
	e.HEETSeconds = slowest / e.MeanMachineSpeedup
	e.Baselines = PlainMeans(s)
	return e
}

// PlainMeans averages the cells that can run.
func PlainMeans(s eet.System) Baselines {
	var cells, weights []float64
	for i, row := range s.Matrix.Seconds {
		for j, seconds := range row {
			if weight := s.Mix[i] * float64(s.Fleet[j]); weight > 0 && eet.CanRun(seconds) {
				cells, weights = append(cells, seconds), append(weights, weight)
			}
		}
	}
	return Baselines{stat.Mean(cells, weights), stat.GeometricMean(cells, weights), stat.HarmonicMean(cells, weights)}
}
