package main

import (
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/schedule/simulation"
	"github.com/perfkit/perfkit/segment"
)

func simulateCommand() *cli.Command {
	return readsTables("arrival=2", &cli.Command{
		Name:      "simulate",
		Usage:     "run traffic through a plan, or tasks through a fleet under several policies",
		ArgsUsage: "[PLAN | EET]",
		Description: `Given a plan, it compares the plan with each single-target group on cost, latency and
missed objectives. Given an EET matrix, it compares scheduling policies on a fleet.

    perfkit simulate plan.json --traffic spiked --rate 50/s
    perfkit simulate eet.csv --fleet cpu=8,gpu=2 --tasks 100k
    perfkit simulate eet.csv --fleet cpu=8,gpu=2 --trace day.csv --policy fcfs,affinity`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "tasks", Aliases: []string{"requests"}, Value: "10k", Usage: "make up `N` tasks or requests"},
			&cli.StringFlag{Name: "rate", Usage: "arrivals' `RATE` (default: 10/s for a plan, all at once for a matrix)"},
			&cli.StringFlag{Name: "trace", Usage: "read them from the table in `FILE` instead", TakesFile: true},
			&cli.StringFlag{Name: "noise", Usage: "run times' `SPREAD`: 0, 20%, exponential, or model (a plan's default)"},
			seedFlag(),
		}, planSimulationFlags(), fleetSimulationFlags()),
		Action: runSimulate,
	})
}

func runSimulate(c *cli.Context) error {
	fallback := planFile
	if firstSet(c, fleetSimulationFlags()) != "" {
		fallback = eetFile
	}
	path, err := oneArgument(c, fallback)
	if err != nil {
		return err
	}
	path = inFolder(path, fallback)
	for _, name := range []string{"tasks", "rate", "traffic", sizeFlagName, "mix"} {
		if c.IsSet("trace") && c.IsSet(name) {
			return input.Errorf("--%s describes made-up tasks, and --trace reads real ones: drop one of them", name)
		}
	}
	data, err := input.ReadFile(path)
	if err != nil {
		return err
	}
	if !segment.IsPlan(data) {
		return simulateFleet(c, path)
	}
	plan, err := segment.Decode(path, data)
	if err != nil {
		return err
	}
	if name := firstSet(c, fleetSimulationFlags()); name != "" {
		return input.Errorf("--%s is for an EET matrix, and %s is a plan: perfkit eet --plan makes a matrix from it", name, path)
	}
	return simulatePlan(c, path, plan)
}

func firstSet(c *cli.Context, flags []cli.Flag) string {
	for _, flag := range flags {
		if name := flag.Names()[0]; c.IsSet(name) {
			return name
		}
	}
	return ""
}

func arrivalsOf(c *cli.Context) (arrivals simulation.Arrivals, err error) {
	arrivals.Seed = c.Uint64("seed")
	if arrivals.Tasks, err = parsed(c, "tasks", units.ParseSize); err != nil {
		return arrivals, err
	}
	arrivals.Rate, err = parsed(c, "rate", units.ParseRate)
	return arrivals, err
}

// limitFlags are the scaling limits that simulate and serve share.
func limitFlags(category string, instances, queue int) []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Category: category, Name: "max-instances", Value: instances, Usage: "run at most `N` instances of a target"},
		&cli.IntFlag{Category: category, Name: "max-queue", Value: queue, Usage: "let at most `N` requests wait for a target"},
		&cli.StringFlag{Category: category, Name: "idle", Value: strconv.Itoa(scaling.DefaultIdleSeconds) + "s", Usage: "release a spare instance after `TIME` idle"},
	}
}

func limitsOf(c *cli.Context) (scaling.Limits, error) {
	idle, err := parsed(c, "idle", units.ParseSeconds)
	limits := scaling.Limits{Instances: c.Int("max-instances"), Queue: c.Int("max-queue"), IdleSeconds: idle}
	if err != nil {
		return limits, err
	}
	return limits, limits.Check()
}
