// Package eet holds the expected execution time of each task type on each machine
// type, and says what a fleet of such machines delivers.
//
// A [Matrix] comes from a file, through [Read], or from fitted models. A [System]
// adds how many machines there are of each type, a [Fleet], and each task type's
// share of the tasks, a [Mix]. Its throughput depends on how tasks reach machines:
//
//   - [System.Score] is for one queue from which any free machine takes the next
//     task. It is the measure of "HEET: A Heterogeneity Measure to Quantify the
//     Difference across Distributed Computing Systems".
//   - [System.Route] sends each task type to the machines that suit it.
//
// Package sizing gathers all figures of a fleet, and searches for the best one.
package eet

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
)

// Limits on a matrix. The range of times keeps their products and ratios finite.
const (
	maxMachineTypes = 4096
	MaxCells        = 1 << 24
	MinSeconds      = 1e-15
	MaxSeconds      = 1e18
)

// Matrix is an EET matrix.
type Matrix struct {
	TaskTypes    []string    `json:"task_types"`
	MachineTypes []string    `json:"machine_types"`
	Seconds      [][]float64 `json:"seconds"` // by task type, then machine type; +Inf cannot run

	// The rest is known only of some matrices, and is otherwise nil or 0.

	Metric           Metric        `json:"metric,omitempty"`            // what Seconds holds in place of times
	Mix              Mix           `json:"mix,omitempty"`               // of the workload that it was made for
	Quantile         float64       `json:"quantile,omitempty"`          // the times are this quantile, not the mean
	ObjectiveSeconds []float64     `json:"objective_seconds,omitempty"` // by task type; 0 where there is none
	Extrapolated     [][]bool      `json:"extrapolated,omitempty"`      // cells that reach outside the measured sizes
	Concurrency      [][]int       `json:"concurrency,omitempty"`       // tasks at once; above 1 a cell is 1 / throughput
	Caveats          []string      `json:"caveats,omitempty"`           // what a user of the numbers should know
	Distributions    [][][]float64 `json:"distributions,omitempty"`     // each cell's equally likely times, rising
	BesidePrices     bool          `json:"-"`                           // its file also holds prices, for pricing.Read
}

// CanRun reports whether a cell holds a time.
func CanRun(seconds float64) bool { return !math.IsInf(seconds, 1) }

// Check reports the first fault in the matrix's shape, names or times.
func (m *Matrix) Check() error {
	shape := checkShape(len(m.TaskTypes), len(m.MachineTypes))
	if err := cmp.Or(shape, checkNames("task type", m.TaskTypes), checkNames("machine type", m.MachineTypes)); err != nil {
		return err
	}
	if len(m.Seconds) != len(m.TaskTypes) {
		return input.Errorf("%d rows of times for %d task types", len(m.Seconds), len(m.TaskTypes))
	}
	for i, row := range m.Seconds {
		if len(row) != len(m.MachineTypes) {
			return input.Errorf("%q has %d times for %d machine types", m.TaskTypes[i], len(row), len(m.MachineTypes))
		}
		for j, seconds := range row {
			if err := checkTime(seconds); err != nil {
				return input.Errorf("%q on %q: %w", m.TaskTypes[i], m.MachineTypes[j], err)
			}
		}
	}
	objectivesFit := m.ObjectiveSeconds == nil || len(m.ObjectiveSeconds) == len(m.Seconds)
	if !objectivesFit || !fits(m, m.Extrapolated) || !fits(m, m.Distributions) || !fits(m, m.Concurrency) {
		return input.Errorf("the objectives, extrapolated marks, concurrencies or distributions lack the matrix's shape")
	}
	if m.Mix != nil {
		return m.Mix.check(m)
	}
	return nil
}

// fits reports whether cells is nil or has the shape of the matrix.
func fits[T any](m *Matrix, cells [][]T) bool {
	return cells == nil || slices.EqualFunc(m.Seconds, cells, func(a []float64, b []T) bool { return len(a) == len(b) })
}

func checkShape(taskTypes, machineTypes int) error {
	switch {
	case taskTypes < 1:
		return input.Errorf("the matrix has no task types")
	case machineTypes < 1:
		return input.Errorf("the matrix has no machine types")
	case machineTypes > maxMachineTypes:
		return input.Errorf("%d machine types are above the limit of %d", machineTypes, maxMachineTypes)
	case taskTypes > MaxCells/machineTypes:
		return input.Errorf("%d by %d cells are above the limit of %d", taskTypes, machineTypes, MaxCells)
	}
	return nil
}

func checkNames(kind string, names []string) error {
	seen := make(map[string]bool, len(names))
	for at, name := range names {
		if name == "" {
			return input.Errorf("%s %d has no name", kind, at+1)
		}
		if seen[name] {
			return input.Errorf("two %ss are called %q", kind, name)
		}
		seen[name] = true
	}
	return nil
}

func checkTime(seconds float64) error {
	switch {
	case !(seconds > 0):
		return input.Errorf("the time %g is not positive", seconds)
	case CanRun(seconds) && (seconds < MinSeconds || seconds > MaxSeconds):
		return input.Errorf("the time %g s is outside the limits of %g to %g s", seconds, MinSeconds, MaxSeconds)
	}
	return nil
}

// WithOverhead returns the names and times with every task longer by a dispatch overhead.
func (m *Matrix) WithOverhead(seconds float64) *Matrix {
	longer := &Matrix{TaskTypes: m.TaskTypes, MachineTypes: m.MachineTypes}
	for i, row := range m.Seconds {
		longer.Seconds = append(longer.Seconds, slices.Clone(row))
		floats.AddConst(seconds, longer.Seconds[i])
	}
	return longer
}

// MeanSeconds returns the mean time of a task of the mix on each machine type.
// It is +Inf on one that cannot run the whole mix.
func (m *Matrix) MeanSeconds(mix Mix) []float64 {
	means := make([]float64, len(m.MachineTypes))
	for i, row := range m.Seconds {
		if mix[i] > 0 {
			floats.AddScaled(means, mix[i], row)
		}
	}
	return means
}

func pick[T any](values []T, indexes []int) []T {
	return list.Map(indexes, func(at int) T { return values[at] })
}

// Only returns the matrix with just the given machine types, in their order.
func (m *Matrix) Only(machineTypes []string) (*Matrix, error) {
	machineTypes, _ = distinct(machineTypes)
	machines := make([]int, len(machineTypes))
	for k, name := range machineTypes {
		machines[k] = slices.Index(m.MachineTypes, name)
		if machines[k] < 0 {
			return nil, input.Unknown("machine type", name, m.MachineTypes)
		}
	}
	only := *m
	only.MachineTypes, only.Seconds = machineTypes, pickColumns(m.Seconds, machines)
	only.Extrapolated, only.Distributions = pickColumns(m.Extrapolated, machines), pickColumns(m.Distributions, machines)
	only.Concurrency = pickColumns(m.Concurrency, machines)
	return &only, nil
}

func pickColumns[T any](rows [][]T, indexes []int) (picked [][]T) {
	for _, row := range rows {
		picked = append(picked, pick(row, indexes))
	}
	return picked
}

func (m *Matrix) caveat(format string, args ...any) {
	m.Caveats = append(m.Caveats, fmt.Sprintf(format, args...))
}
