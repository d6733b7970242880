package eet

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Explanation is the paper's way to HEET, by the stages of its Figure 2. It covers the
// task types of the mix, and the machine types of the fleet that can run them all.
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
func (s System) Explain() *Explanation {
	means := s.Matrix.MeanSeconds(s.Mix)
	tasks := positive(s.Mix)
	var machines []int
	for _, j := range positive(s.Fleet) {
		if CanRun(means[j]) {
			machines = append(machines, j)
		}
	}
	if len(machines) == 0 {
		return nil
	}
	part := s.Matrix.part(tasks, machines)
	e := &Explanation{TaskTypes: part.TaskTypes, MachineTypes: part.MachineTypes, Seconds: part.Seconds, TaskSpeedups: grid(len(tasks), len(machines))}
	mix := pick(s.Mix, tasks)
	var cells, weights []float64
	for b, j := range machines {
		column, speedups := make([]float64, len(tasks)), make([]float64, len(tasks))
		for a := range tasks {
			column[a], weights = part.Seconds[a][b], append(weights, mix[a]*float64(s.Fleet[j]))
		}
		slowest := floats.Max(column)
		for a, seconds := range column {
			speedups[a], e.TaskSpeedups[a][b] = slowest/seconds, slowest/seconds
		}
		mean := stat.HarmonicMean(speedups, mix)
		e.MeanTaskSpeedups, e.EquivalentSeconds = append(e.MeanTaskSpeedups, mean), append(e.EquivalentSeconds, slowest/mean)
		cells = append(cells, column...)
	}
	slowest, all := floats.Max(e.EquivalentSeconds), float64(s.Fleet.Machines())
	for b, j := range machines {
		e.MachineSpeedups = append(e.MachineSpeedups, slowest/e.EquivalentSeconds[b])
		e.MeanMachineSpeedup += e.MachineSpeedups[b] * float64(s.Fleet[j]) / all
	}
	e.HEETSeconds = slowest / e.MeanMachineSpeedup
	e.Baselines = Baselines{stat.Mean(cells, weights), stat.GeometricMean(cells, weights), stat.HarmonicMean(cells, weights)}
	return e
}

// LowRateSeconds is HEET at a low arrival rate, when one machine is busy at a time and
// they take turns: the mean time of a task over the machines that can run the whole mix.
func (s System) LowRateSeconds() float64 {
	var seconds, machines float64
	for j, mean := range s.Matrix.MeanSeconds(s.Mix) {
		if CanRun(mean) {
			seconds, machines = seconds+float64(s.Fleet[j])*mean, machines+float64(s.Fleet[j])
		}
	}
	if machines == 0 {
		return math.Inf(1)
	}
	return seconds / machines
}
