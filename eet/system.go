package eet

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// MaxMachines is the most machines of one type in a fleet.
const MaxMachines = 1_000_000_000

// System is a fleet at work on a mix of tasks. Its methods expect it to pass [System.Check].
type System struct {
	Matrix *Matrix
	Fleet  Fleet
	Mix    Mix
}

// Check reports the first fault in the matrix, the fleet or the mix.
func (s System) Check() error {
	if err := s.Matrix.Check(); err != nil {
		return err
	}
	return cmp.Or(s.Fleet.check(s.Matrix), s.Mix.check(s.Matrix))
}

// Stranded names the task types of the mix that no machine of the fleet can run.
func (s System) Stranded() (names []string) {
	for i, name := range s.Matrix.TaskTypes {
		if s.Mix[i] > 0 && s.Fleet.Rate(s.Matrix.Seconds[i]) == 0 {
			names = append(names, name)
		}
	}
	return names
}

// Fleet is the number of machines of each type, in the order of a matrix's columns.
type Fleet []int

// OneOfEach is the default fleet.
func (m *Matrix) OneOfEach() Fleet { return slices.Repeat(Fleet{1}, len(m.MachineTypes)) }

// Machines is the number of machines of all types.
func (f Fleet) Machines() (total int) {
	for _, count := range f {
		total += count
	}
	return total
}

// Rate is the tasks a second that the fleet finishes when a task takes the given time on each type.
func (f Fleet) Rate(seconds []float64) (rate float64) {
	for j, count := range f {
		rate += float64(count) / seconds[j]
	}
	return rate
}

func (f Fleet) check(m *Matrix) error {
	switch {
	case len(f) != len(m.MachineTypes):
		return input.Errorf("the fleet has %d counts for %d machine types", len(f), len(m.MachineTypes))
	case slices.Min(f) < 0 || slices.Max(f) > MaxMachines:
		return input.Errorf("a count of machines is outside the limits of 0 to %d", MaxMachines)
	case f.Machines() == 0:
		return input.Errorf("the fleet is empty: give at least one machine, as in %s=1", m.MachineTypes[0])
	}
	return nil
}

// ParseFleet reads counts such as "cpu=9,gpu=4". A type that is left out has no machines.
func (m *Matrix) ParseFleet(text string) (Fleet, error) {
	fleet := make(Fleet, len(m.MachineTypes))
	err := units.ParsePairs(text, "machine type", m.MachineTypes, func(j int, value string) (err error) {
		fleet[j], err = strconv.Atoi(value)
		if err != nil || fleet[j] < 0 {
			return input.Errorf("%q is not a count: write a whole number from 0", value)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return fleet, fleet.check(m)
}

// FormatFleet writes a fleet as [Matrix.ParseFleet] reads it.
func (m *Matrix) FormatFleet(fleet Fleet) string {
	var pairs []string
	for j, count := range fleet {
		if count > 0 {
			pairs = append(pairs, m.MachineTypes[j]+"="+strconv.Itoa(count))
		}
	}
	return strings.Join(pairs, ",")
}

// Mix is each task type's share of the tasks, in the order of a matrix's rows. The shares add up to 1.
type Mix []float64

// EvenMix gives every task type the same share.
func (m *Matrix) EvenMix() Mix {
	return slices.Repeat(Mix{1 / float64(len(m.TaskTypes))}, len(m.TaskTypes))
}

// DefaultMix is the matrix's own mix, or else an even one.
func (m *Matrix) DefaultMix() Mix {
	if m.Mix != nil {
		return m.Mix
	}
	return m.EvenMix()
}

// NewMix turns weights, such as counts of requests, into shares.
func NewMix(weights []float64) (Mix, error) {
	total := floats.Sum(weights)
	switch {
	case total == 0 && !slices.ContainsFunc(weights, func(w float64) bool { return w != 0 }):
		return nil, input.Errorf("the mix is empty: give at least one task type a share above 0")
	case !(total < math.Inf(1)) || slices.Min(weights) < 0:
		return nil, input.Errorf("a share of the mix is negative or not finite")
	}
	return list.Map(weights, func(weight float64) float64 { return weight / total }), nil
}

// Apportion divides a number of tasks among the types, each within one task of its share.
func (x Mix) Apportion(tasks int) []int {
	counts := make([]int, len(x))
	share, given, total := 0.0, 0, floats.Sum(x)
	for i := range x {
		share += x[i]
		counts[i] = int(math.Round(share/total*float64(tasks))) - given
		given += counts[i]
	}
	return counts
}

func (x Mix) check(m *Matrix) error {
	if len(x) != len(m.TaskTypes) {
		return input.Errorf("the mix has %d shares for %d task types", len(x), len(m.TaskTypes))
	}
	if total := floats.Sum(x); !(math.Abs(total-1) < 1e-9) || slices.Min(x) < 0 {
		return input.Errorf("the shares of the mix must be at least 0 and add up to 1, not %g", total)
	}
	return nil
}

// ParseWeights reads "blur=0.7,fft=0.3", "blur=70%,fft=30%" or counts, for [NewMix].
// A type that is left out has no weight.
func (m *Matrix) ParseWeights(text string) ([]float64, error) {
	weights := make([]float64, len(m.TaskTypes))
	return weights, units.ParsePairs(text, "task type", m.TaskTypes, func(i int, value string) (err error) {
		number, percent := strings.CutSuffix(value, "%")
		weights[i], err = strconv.ParseFloat(number, 64)
		if err != nil || !(weights[i] >= 0) {
			return input.Errorf("%q is not a share such as 0.7 or 70%%", value)
		}
		if percent {
			weights[i] /= 100
		}
		return nil
	})
}
