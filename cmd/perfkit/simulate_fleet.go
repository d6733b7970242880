package main

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/simulation"
)

func fleetSimulationFlags() []cli.Flag {
	var names []string
	for _, policy := range simulation.Policies() {
		names = append(names, policy.Name)
	}
	flags := []cli.Flag{
		fleetFlag(), mixFlag(),
		textFlag("policy", "only these `NAMES` of "+strings.Join(names, ",")),
		textFlag("deadline", "each task is due `TIME` after it arrives"),
		textFlag("users", "users' `SHARES` of the tasks, as in web=3,batch=1 (default: a user a task type)"),
		textFlag("capacity", "users' guaranteed `SHARES` of the machines (default: equal)"),
		textFlag("watts", "`POWER` of a busy machine, as in cpu=65,gpu=250"),
		textFlag("idle-watts", "`POWER` of an idle machine (default: 0)"),
		&cli.StringFlag{Name: "window", Value: units.Size(simulation.DefaultWindow),
			Usage: "a policy sees the `N` oldest waiting tasks"},
	}
	for _, flag := range flags {
		flag.(*cli.StringFlag).Category = "For a matrix"
	}
	return flags
}

func simulateFleet(f *flagReader, files *perfkit.Files, s simulation.FleetScenario) (err error) {
	s.System, err = systemIn(f, files)
	if err != nil {
		return err
	}
	figures := func(flag, kind string, names []string, missing float64) []float64 {
		if f.err != nil { // there may be no names
			return nil
		}
		return read(f, flag, func(text string) ([]float64, error) {
			return simulation.ParseFigures(text, kind, names, missing)
		})
	}
	s.Users = read(f, "users", simulation.ParseUsers)
	if s.Trace.Path != "" {
		s.Users = read(f, "capacity", simulation.ParseUsers)
	}
	s.UserWeights, s.Capacity = figures("users", "user", s.Users, 0), figures("capacity", "user", s.UserNames(), 0)
	s.Watts = figures("watts", "machine type", s.System.Matrix.MachineTypes, math.NaN())
	s.IdleWatts = figures("idle-watts", "machine type", s.System.Matrix.MachineTypes, 0)
	s.Seed, s.Noise, s.Window = f.Uint64("seed"), read(f, "noise", noise.Parse), int(read(f, "window", units.ParseSize))
	s.Policies = read(f, "policy", simulation.ParsePolicies)
	if f.IsSet("deadline") {
		s.Deadline = new(read(f, "deadline", units.ParseSeconds))
	}
	s.Prices, err = files.GivenPrices()
	if err := cmp.Or(f.err, err); err != nil {
		return err
	}
	c := f.Context
	report, err := s.Run(c.Context)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	warnOfAll(c, report.Warnings)
	if slices.ContainsFunc(report.Policies, func(p simulation.PolicyResult) bool { return p.WindowFull }) {
		note(c, "More than %s tasks waited at once, and policies chose among the oldest; --window changes that.",
			c.String("window"))
	}
	defer wrote(c, "", "try another --fleet, or let perfkit fleet "+sameMatrix(c, matrixPaths(files)...)+" choose one")
	return printResult(c, report, func(w io.Writer) error { return text.FleetSimulation(w, report) })
}
