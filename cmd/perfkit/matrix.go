package main

import (
	"math"
	"strings"

	"github.com/urfave/cli/v2"
	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/units"
)

// This file holds the flags of every command that takes an EET matrix.

func unitFlag() cli.Flag {
	return &cli.StringFlag{Name: "unit", Usage: "`UNIT` of the matrix's bare numbers: ns, us, ms, s, min or h (default: s)"}
}

// readMatrix reads the matrix at path in the unit of --unit.
func readMatrix(c *cli.Context, path string) (*eet.Matrix, error) {
	unit, err := parsed(c, "unit", units.ParseTimeUnit)
	if err != nil {
		return nil, err
	}
	return eet.Read(path, eet.ReadOptions{Unit: unit})
}

func fleetFlag() cli.Flag {
	return &cli.StringFlag{Name: "fleet", Usage: "`COUNTS` of machines, as in cpu=9,gpu=4 (default: one of each type)"}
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
	return &cli.StringFlag{Name: "mix", Usage: "`SHARES` of the task types, as in blur=0.7,fft=0.3, or even (default: the workload's, else even)"}
}

func mixOf(c *cli.Context, m *eet.Matrix) (eet.Mix, error) {
	switch c.String("mix") {
	case "":
		return m.DefaultMix(), nil
	case "even":
		return m.EvenMix(), nil
	}
	return parsed(c, "mix", func(text string) (eet.Mix, error) {
		weights, err := m.ParseWeights(text)
		if err != nil {
			return nil, err
		}
		// Counts add up to anything, but shares that miss 1 suggest a forgotten type.
		if total := floats.Sum(weights); total > 0 && floats.Max(weights) < 1 && math.Abs(total-1) > 0.011 {
			warn(c, "the shares of --mix add up to %.3g and are scaled to 1; a task type that is left out gets none", total)
		}
		return eet.NewMix(weights)
	})
}

// systemOf reads the matrix at path with --unit, --fleet and --mix.
func systemOf(c *cli.Context, path string) (system eet.System, err error) {
	if system.Matrix, err = readMatrix(c, path); err != nil {
		return system, err
	}
	if system.Fleet, err = fleetOf(c, system.Matrix); err != nil {
		return system, err
	}
	system.Mix, err = mixOf(c, system.Matrix)
	return system, err
}
