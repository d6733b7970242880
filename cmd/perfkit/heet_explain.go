package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

func printExplanation(w io.Writer, r heetResult) (err error) {
	if e := r.Explanation; e != nil {
		err = errors.Join(printStages(w, e), printBaselines(w, e, r.system.Fleet.Machines()))
	}
	if r.RoutedThroughput > 0 {
		say(w, "\nThe best routing")
		err = errors.Join(err, printRouting(w, r.system.Matrix, r.routing))
	}
	return err
}

func printStages(w io.Writer, e *eet.Explanation) error {
	times := func(speedup float64) string { return units.Amount(speedup) + "x" }
	say(w, "\n(a) Expected times")
	err := printCells(w, e.TaskTypes, e.MachineTypes, func(i, j int) string { return units.Seconds(e.Seconds[i][j]) })
	say(w, "\n(b) Speed-up over the slowest task type on each machine type")
	err = errors.Join(err, printCells(w, e.TaskTypes, e.MachineTypes, func(i, j int) string { return times(e.TaskSpeedups[i][j]) }))
	t := terminal.NewTable("machine type", "(c) harmonic mean of (b)", "(d) equivalent task", "(e) speed-up over the slowest")
	for j, name := range e.MachineTypes {
		t.Add(name, times(e.MeanTaskSpeedups[j]), units.Seconds(e.EquivalentSeconds[j]), times(e.MachineSpeedups[j]))
	}
	fmt.Fprintln(w)
	err = errors.Join(err, t.Write(w))
	say(w, "\n(f) Arithmetic mean of (e) over all machines: %s", times(e.MeanMachineSpeedup))
	say(w, "(g) HEET, the slowest time in (d) over (f): %s\n", units.Seconds(e.HEETSeconds))
	return err
}

func printBaselines(w io.Writer, e *eet.Explanation, machines int) error {
	t := terminal.NewTable("measure", "time", "throughput it implies", "against HEET's")
	add := func(name string, seconds float64) {
		t.Add(name, units.Seconds(seconds), units.Rate(float64(machines)/seconds), fmt.Sprintf("%+.0f%%", 100*(e.HEETSeconds/seconds-1)))
	}
	add("HEET", e.HEETSeconds)
	add("arithmetic mean", e.Baselines.ArithmeticSeconds)
	add("geometric mean", e.Baselines.GeometricSeconds)
	add("harmonic mean", e.Baselines.HarmonicSeconds)
	return t.Write(w)
}
