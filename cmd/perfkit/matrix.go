package main

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// This file holds the flags of every command that takes an EET matrix.

func unitFlag() cli.Flag {
	return textFlag("unit", "`UNIT` of the matrix's bare numbers: ns, us, ms, s, min or h (default: s)")
}

func warnOfAll(c *cli.Context, warnings []string) {
	for _, warning := range warnings {
		warn(c, "%s", warning)
	}
}

func fleetFlag() cli.Flag {
	return textFlag("fleet", "`COUNTS` of machines, as in cpu=9,gpu=4 (default: one of each type)")
}

func fleetOf(c *cli.Context, m *eet.Matrix) (eet.Fleet, error) {
	if !c.IsSet("fleet") {
		return m.OneOfEach(), nil
	}
	if strings.TrimSpace(c.String("fleet")) == "" {
		return nil, input.Errorf("--fleet is empty: give at least one machine, as in %s=1", m.MachineTypes[0])
	}
	return parsed(c, "fleet", m.ParseFleet)
}

func mixFlag() cli.Flag {
	return textFlag("mix", "`SHARES` of the task types, as in a=0.7,b=0.3, a table of them, or even")
}

func mixOf(c *cli.Context, m *eet.Matrix) (eet.Mix, error) {
	switch text := c.String("mix"); {
	case text == "" && m.Mix != nil:
		note(c, "Using the mix that came with the matrix; --mix sets another.")
		return m.Mix, nil
	case text == "" && len(m.TaskTypes) > 1 && !c.IsSet("trace"):
		note(c, "Using equal shares of %s; --mix sets others.", units.Few(m.TaskTypes))
		return m.EvenMix(), nil
	case text == "" || text == "even":
		return m.EvenMix(), nil
	case !strings.Contains(text, "=") && !slices.Contains(m.TaskTypes, text):
		return m.ReadMix(text, guideOf(c))
	}
	return parsed(c, "mix", func(text string) (eet.Mix, error) {
		weights, err := m.ParseWeights(text)
		if err != nil {
			return nil, err
		}
		// Counts add up to anything, but shares that miss 1 suggest a forgotten type.
		if total := floats.Sum(weights); total > 0 && floats.Max(weights) < 1 && math.Abs(total-1) > 0.011 {
			warn(c, "the shares of --mix add up to %.3g and are scaled to 1; a task type left out gets none", total)
		}
		return eet.NewMix(weights)
	})
}

// systemIn takes the matrix of some files with --fleet and --mix.
func systemIn(f *flagReader, files *perfkit.Files) (eet.System, error) {
	m, err := files.Matrix()
	if err != nil {
		return eet.System{}, err
	}
	fleet, fleetErr := fleetOf(f.Context, m)
	mix, mixErr := mixOf(f.Context, m)
	return eet.System{Matrix: m, Fleet: fleet, Mix: mix}, cmp.Or(fleetErr, mixErr)
}

func calibrateFlag() cli.Flag {
	return fileFlag("calibrate", "fit a dispatch overhead to the real runs in `FILE`")
}

// calibrationOf returns nil without --calibrate.
func calibrationOf(c *cli.Context, m *eet.Matrix, mix eet.Mix) (*eet.Calibration, error) {
	if !c.IsSet("calibrate") {
		return nil, nil
	}
	runs, err := eet.ReadRuns(c.String("calibrate"), guideOf(c), m, mix)
	if err != nil {
		return nil, err
	}
	calibration, err := eet.Calibrate(m, mix, runs)
	if err != nil {
		return nil, input.At(c.String("calibrate"), 0, "%w", err)
	}
	warnOfAll(c, calibration.Warnings)
	return &calibration, nil
}

// sameMatrix is the words that make another command read the matrix as this one did.
func sameMatrix(c *cli.Context, paths ...string) string {
	return harness.JoinCommand(paths) + sameFlags(c, paths, "unit", "mix", "calibrate")
}

// sameFlags repeats those of some flags that were given, and each --column for their files or for some others.
func sameFlags(c *cli.Context, paths []string, names ...string) (words string) {
	for _, name := range names {
		if c.IsSet(name) {
			words, paths = words+" --"+name+" "+shellWord(c.String(name)), append(slices.Clip(paths), c.String(name))
		}
	}
	for _, choice := range guideOf(c).UsedBy(paths...) {
		words += " --" + columnFlagName + " " + shellWord(choice.String())
	}
	return words
}

// matrixPaths are the files that a matrix is read or made from.
func matrixPaths(files *perfkit.Files) []string {
	if path := files.Path(perfkit.Matrix, perfkit.Models, perfkit.Plan); path != "" {
		return []string{path}
	}
	return files.Paths[perfkit.Results]
}

// flagWriter puts flags for the options that a library's text names. Each write must be whole lines.
type flagWriter struct{ io.Writer }

func (w flagWriter) Write(lines []byte) (int, error) {
	_, err := io.WriteString(w.Writer, withFlags(string(lines)))
	return len(lines), err
}
