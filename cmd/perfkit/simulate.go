package main

import (
	"cmp"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/simulation"
)

func simulateCommand() *cli.Command {
	return readsTables("arrival=2", &cli.Command{
		Name:      "simulate",
		Usage:     "run traffic through a plan, or tasks through a fleet under several policies",
		ArgsUsage: "[PLAN | EET | FOLDER | MODELS | RESULTS]",
		Description: `Given a plan, it compares the plan with each single-target group on cost, latency and
missed objectives. Given an EET matrix, it compares scheduling policies on a fleet.

    perfkit simulate plan.json --traffic spiked --rate 50/s
    perfkit simulate eet.csv --fleet cpu=8,gpu=2 --tasks 100k
    perfkit simulate eet.csv --fleet cpu=8,gpu=2 --trace day.csv --policy fcfs,affinity`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "tasks", Aliases: []string{"requests"}, Value: "10k", Usage: "make up `N` tasks or requests"},
			textFlag("rate", "arrivals' `RATE` (default: 10/s for a plan, all at once for a matrix)"),
			fileFlag("trace", "read them from the table in `FILE` instead"),
			textFlag("noise", "run times' `SPREAD`: 0, 20%, exponential, or model (a plan's default)"),
			fileFlag("prices", "take prices from `FILE`: a table of machine and usd_per_hour, a plan or models"),
			speedFlag(), unitFlag(), seedFlag(),
		}, planSimulationFlags(), fleetSimulationFlags()),
		Action: runSimulate,
	})
}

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
	if err != nil {
		return err
	}
	if c.IsSet("fleet") && c.IsSet("trace") && !files.TimesByMatrix(trafficOf(f).Trace) {
		return replayOnModels(f, files)
	}
	matrix := files.Path(perfkit.Matrix)
	if forPlan != "" && matrix != "" && files.Path(perfkit.Plan, perfkit.Models, perfkit.Results) == "" {
		return input.Errorf("--%s is for a plan, and %s is an EET matrix", forPlan, matrix)
	}
	arrivals := simulation.Arrivals{
		Tasks: read(f, "tasks", units.ParseSize), Rate: read(f, "rate", units.ParseRate), Seed: c.Uint64("seed"),
	}
	trace := traceOf(f)
	// A run's folder has both a plan and a matrix. Its plan has prices already, and no bare numbers.
	prefersMatrix := files.Path(perfkit.Plan) == "" || c.IsSet("prices") || c.IsSet("unit")
	if forMatrix != "" || forPlan == "" && matrix != "" && prefersMatrix {
		return simulateFleet(f, files, simulation.FleetScenario{Arrivals: arrivals, Trace: trace})
	}
	return simulatePlan(f, files, simulation.PlanScenario{Traffic: simulation.Traffic{Arrivals: arrivals}, Trace: trace})
}

func firstSet(c *cli.Context, flags []cli.Flag) string {
	for _, flag := range flags {
		if name := flag.Names()[0]; c.IsSet(name) {
			return name
		}
	}
	return ""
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
