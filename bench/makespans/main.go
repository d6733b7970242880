// Makespans scores the predicted makespans of fleets against runs that were really made.
//
//	go run ./bench/makespans MATRIX RUNS
//
// MATRIX is an EET matrix, and RUNS a table as for `perfkit heet --calibrate`, with one row for each fleet.
// The rows are dealt into groups of five. Each group in turn calibrates, and is judged on all the other rows.
package main

import (
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/units"
)

const calibrationRuns = 5

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: makespans MATRIX RUNS")
	}
	if err := run(os.Stdout, os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(w io.Writer, matrixPath, runsPath string) error {
	m, err := eet.Read(matrixPath, eet.ReadOptions{})
	if err != nil {
		return err
	}
	runs, err := eet.ReadRuns(runsPath, nil, m, m.DefaultMix())
	if err != nil {
		return err
	}
	groups := len(runs) / calibrationRuns
	if groups < 2 {
		return fmt.Errorf("%s has %d runs, and %d are needed", runsPath, len(runs), 2*calibrationRuns)
	}
	paper, expected, err := meanErrors(m, runs, nil)
	if err != nil {
		return err
	}
	calibrated := make([]float64, groups)
	for group := range groups {
		calibrated[group], err = calibratedError(m, runs, func(row int) bool {
			return row%groups == group && row/groups < calibrationRuns
		})
		if err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(w, "Mean error over %d fleets:\nThe paper's makespan: %s\nExpected makespan: %s\n"+
		"Calibrated on %d runs: %s on average over %d groups, and %s at worst\n",
		len(runs), units.Percent(paper), units.Percent(expected), calibrationRuns,
		units.Percent(stat.Mean(calibrated, nil)), groups, units.Percent(slices.Max(calibrated)))
	return err
}

func calibratedError(m *eet.Matrix, runs []eet.Run, calibrates func(row int) bool) (float64, error) {
	var known, others []eet.Run
	for row, r := range runs {
		if calibrates(row) {
			known = append(known, r)
		} else {
			others = append(others, r)
		}
	}
	calibration, err := eet.Calibrate(m, m.DefaultMix(), known)
	if err != nil {
		return 0, err
	}
	_, expected, err := meanErrors(m, others, &calibration)
	return expected, err
}

// meanErrors returns the mean relative errors of the paper's makespan and of the expected one.
func meanErrors(m *eet.Matrix, runs []eet.Run, calibration *eet.Calibration) (paper, expected float64, err error) {
	for _, r := range runs {
		a, err := sizing.Assess(eet.System{Matrix: m, Fleet: r.Fleet, Mix: m.DefaultMix()}, r.Tasks, calibration)
		if err != nil {
			return 0, 0, err
		}
		paper += math.Abs(*a.MakespanSeconds/r.MakespanSeconds-1) / float64(len(runs))
		expected += math.Abs(*a.ExpectedMakespanSeconds/r.MakespanSeconds-1) / float64(len(runs))
	}
	return paper, expected, nil
}
