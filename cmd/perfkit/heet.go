package main

import (
	"cmp"
	"io"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/sweep"
)

func heetCommand() *cli.Command {
	return readsTables("task=Job", &cli.Command{
		Name:      "heet",
		Usage:     "say how many tasks a second a fleet finishes, and how long a batch takes",
		ArgsUsage: "[EET | DIR | PLAN | MODELS | RESULTS...]",
		Description: `HEET is the time a task would take if all the fleet's machines were alike and
delivered as much from one shared queue. The mix defaults to that of the workload
which the matrix was made for, or its column of shares, and otherwise is even.
With --sweep or --runs it sets HEET against the makespans of many fleets.
Exits 3 if one shared queue cannot serve the mix.

    perfkit heet eet.csv --fleet cpu=9,gpu=4 --mix blur=0.7,fft=0.3 --tasks 10k
    perfkit heet times.csv --unit ms --calibrate runs.csv --explain
    perfkit heet eet.csv --sweep --fleet cpu=12,gpu=4 --figures figures`,
		Flags: append([]cli.Flag{
			fleetFlag(), mixFlag(), unitFlag(), calibrateFlag(),
			&cli.StringFlag{Name: "tasks", Value: strconv.Itoa(sizing.DefaultTasks), Usage: "give the makespan of `N` tasks"},
			boolFlag("explain", "show every figure, the paper's stages and the best routing"),
		}, sweepFlags()...),
		Action: runHEET,
	})
}

func runHEET(c *cli.Context) error {
	f := &flagReader{Context: c}
	tasks := read(f, "tasks", units.ParseSize)
	files, err := f.open(perfkit.Matrix)
	if err != nil {
		return err
	}
	system, err := systemIn(f, files)
	if err != nil {
		return err
	}
	calibration, err := calibrationOf(c, system.Matrix, system.Mix)
	if err == nil && firstSet(c, sweepFlags()) != "" {
		return sweepFleets(f, files, system, sweep.Options{Tasks: int(tasks), Calibration: calibration})
	}
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	result, err := sizing.Assess(system, int(tasks), calibration)
	if err != nil {
		return err
	}
	if c.Bool("explain") {
		result.Explanation = sizing.Explain(system)
	}
	warnOfAll(c, result.Warnings)
	err = printResult(c, result, func(w io.Writer) error {
		if err := text.Assessment(flagWriter{w}, result); err != nil || !c.Bool("explain") {
			return err
		}
		return text.Explanation(w, result)
	})
	if err == nil && result.Throughput == 0 {
		return errAnswerNo
	}
	wrote(c, "", "perfkit fleet "+sameMatrix(c, matrixPaths(files)...)+" --throughput "+units.Amount(result.Throughput))
	return err
}
