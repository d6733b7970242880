package main

import (
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/simulation"
)

func simulateCommand() *cli.Command {
	return readsTables("arrival=2", &cli.Command{
		Name:      "simulate",
		Usage:     "run traffic through a plan, or tasks and jobs through a fleet under several policies",
		ArgsUsage: "[PLAN | EET | FOLDER | MODELS | RESULTS]",
		Description: `Given a plan, it compares the plan with each single-target group on cost, latency and
missed objectives. Given an EET matrix, it compares scheduling policies on a fleet.
Given a trace of jobs (a table, SWIM or SWF), it compares them on a cluster.

    perfkit simulate plan.json --traffic spiked --rate 50/s
    perfkit simulate eet.csv --fleet cpu=8,gpu=2 --tasks 100k
    perfkit simulate eet.csv --fleet cpu=8,gpu=2 --trace day.csv --policy fcfs,affinity
    perfkit simulate --cluster cluster.yaml --trace jobs.csv --report policies.html`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "tasks", Aliases: []string{"requests"}, Value: "10k", Usage: "make up `N` tasks or requests"},
			textFlag("rate", "arrivals' `RATE` (default: 10/s for a plan, all at once for a matrix)"),
			fileFlag("trace", "read them from the table in `FILE` instead"),
			textFlag("noise", "run times' `SPREAD`: 0, 20%, exponential, or model (a plan's default)"),
			fileFlag("prices", "take prices from `FILE`: a table of machine and usd_per_hour, a plan or models"),
			speedFlag(), extrapolateFlag(), unitFlag(), seedFlag(),
		}, planSimulationFlags(), fleetSimulationFlags()),
		Action: runSimulate,
	})
}

func runSimulate(c *cli.Context) error {
	f := &flagReader{Context: c}
	for _, name := range []string{"tasks", "rate", "traffic", sizeFlagName, "mix", "users"} {
		f.refuse(c.IsSet("trace") && c.IsSet(name),
			"--%s describes made-up tasks, and --trace reads real ones: drop one of them", name)
	}
	forPlan, forMatrix := firstSet(c, planSimulationFlags()), firstSet(c, fleetSimulationFlags())
	f.refuse(forPlan != "" && forMatrix != "", "--%s is for a plan, and --%s for an EET matrix", forPlan, forMatrix)
	// A pipe cannot be looked into, and a damaged plan should get a plan's error.
	assume, named := perfkit.Matrix, arguments(c, ".")[0]
	info, err := os.Stat(named)
	if extensionOf(named) == "json" || err == nil && info.Mode()&os.ModeNamedPipe != 0 && forMatrix == "" {
		assume = perfkit.Plan
	}
	files, err := f.open(assume)
	// A cluster's file or a trace with durations can do without a matrix.
	describesCluster := c.IsSet("cluster") || err != nil && c.IsSet("trace") && forPlan == ""
	if c.NArg() == 0 && f.err == nil && describesCluster {
		return simulateFleet(f, nil)
	}
	if err != nil {
		return err
	}
	if !c.IsSet("cluster") && c.IsSet("fleet") && c.IsSet("trace") && !files.TimesByMatrix(trafficOf(f).Trace) {
		return replayOnModels(f, files)
	}
	matrix := files.Path(perfkit.Matrix)
	if forPlan != "" && matrix != "" && files.Path(perfkit.Plan, perfkit.Models, perfkit.Results) == "" {
		return input.Errorf("--%s is for a plan, and %s is an EET matrix", forPlan, matrix)
	}
	// A run's folder has both a plan and a matrix. Its plan has prices already, and no bare numbers.
	prefersMatrix := files.Path(perfkit.Plan) == "" || c.IsSet("prices") || c.IsSet("unit")
	if forMatrix != "" || forPlan == "" && matrix != "" && prefersMatrix {
		return simulateFleet(f, files)
	}
	traffic := simulation.Traffic{Arrivals: arrivalsOf(f)}
	return simulatePlan(f, files, simulation.PlanScenario{Traffic: traffic, Trace: traceOf(f)})
}

func arrivalsOf(f *flagReader) simulation.Arrivals {
	return simulation.Arrivals{
		Tasks: read(f, "tasks", units.ParseSize), Rate: read(f, "rate", units.ParseRate), Seed: f.Uint64("seed"),
	}
}

func firstSet(c *cli.Context, flags []cli.Flag) string {
	for _, flag := range flags {
		if name := flag.Names()[0]; c.IsSet(name) {
			return name
		}
	}
	return ""
}
