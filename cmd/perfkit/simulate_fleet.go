package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/schedule/simulation"
)

func fleetSimulationFlags() []cli.Flag {
	var names []string
	for _, policy := range simulation.Policies() {
		names = append(names, policy.Name)
	}
	flags := []cli.Flag{
		fleetFlag(), mixFlag(), unitFlag(),
		&cli.StringFlag{Name: "policy", Usage: "only these `NAMES` of " + strings.Join(names, ",")},
		&cli.StringFlag{Name: "deadline", Usage: "each task is due `TIME` after it arrives"},
		&cli.StringFlag{Name: "users", Usage: "users' `SHARES` of the tasks, as in web=3,batch=1 (default: a user a task type)"},
		&cli.StringFlag{Name: "capacity", Usage: "users' guaranteed `SHARES` of the machines (default: equal)"},
		&cli.StringFlag{Name: "prices", Usage: "read machine and usd_per_hour from `FILE`", TakesFile: true},
		&cli.StringFlag{Name: "watts", Usage: "`POWER` of a busy machine, as in cpu=65,gpu=250"},
		&cli.StringFlag{Name: "idle-watts", Usage: "`POWER` of an idle machine (default: 0)"},
		&cli.StringFlag{Name: "window", Value: units.Size(simulation.DefaultWindow), Usage: "a policy sees the `N` oldest waiting tasks"},
	}
	for _, flag := range flags {
		flag.(*cli.StringFlag).Category = "For a matrix"
	}
	return flags
}

// fleetRun is a simulation of a fleet, as the flags describe it.
type fleetRun struct {
	system  eet.System
	opts    simulation.FleetOptions
	tasks   simulation.Workload
	source  string
	users   []string // empty if each task type stands for a user
	results []simulation.PolicyResult
}

func simulateFleet(c *cli.Context, path string) (err error) {
	var run fleetRun
	if run.system, err = systemOf(c, path); err != nil {
		return err
	}
	if name := firstSet(c, planSimulationFlags()); name != "" {
		return input.Errorf("--%s is for a plan, and %s is an EET matrix", name, path)
	}
	for _, read := range []func(*cli.Context) error{run.readMachines, run.readTasks, run.readOptions} {
		if err := read(c); err != nil {
			return err
		}
	}
	policies, err := policiesOf(c)
	if err != nil {
		return err
	}
	if run.results, err = simulation.ComparePolicies(c.Context, run.system, run.tasks, policies, run.opts); err != nil {
		return err
	}
	if err := checkColumns(c); err != nil {
		return err
	}
	run.warn(c)
	document := struct {
		Users    []string                  `json:"users"`
		Policies []simulation.PolicyResult `json:"policies"`
	}{run.userNames(), run.results}
	defer wrote(c, "", "try another --fleet, or let perfkit fleet "+sameMatrix(c, path)+" choose one")
	return printResult(c, document, run.print)
}

func (r *fleetRun) warn(c *cli.Context) {
	first := r.results[0]
	if first.Stranded > 0 {
		warn(c, "no machine of the fleet can run %s of the trace; the figures are for the rest", counted(int(first.Stranded), "task"))
	}
	for i, share := range r.opts.Shares {
		if share > 0 && (i >= len(first.Users) || first.Users[i].Tasks == 0) {
			warn(c, "--capacity gives a share to %q, who has no tasks: is the name right?", r.userNames()[i])
		}
	}
	if slices.ContainsFunc(r.results, func(p simulation.PolicyResult) bool { return p.WindowFull }) {
		note(c, "More than %s tasks waited at once, and policies chose among the oldest; --window changes that.", c.String("window"))
	}
}

func policiesOf(c *cli.Context) (policies []simulation.NamedPolicy, err error) {
	for name := range strings.FieldsSeq(strings.ReplaceAll(c.String("policy"), ",", " ")) {
		policy, err := simulation.FindPolicy(name)
		if err != nil {
			return nil, err
		}
		policies = append(policies, policy)
	}
	if policies == nil {
		policies = slices.DeleteFunc(simulation.Policies(), func(p simulation.NamedPolicy) bool { return p.NeedsWatts && !c.IsSet("watts") })
	}
	return policies, nil
}

// figuresOf reads a flag of name=number pairs. A name that is left out gets missing. It is nil if the flag is not set.
func figuresOf(c *cli.Context, flag, kind string, names []string, missing float64) ([]float64, error) {
	return parsed(c, flag, func(text string) ([]float64, error) {
		figures := slices.Repeat([]float64{missing}, len(names))
		return figures, eet.ParsePairs(text, kind, names, func(at int, value string) (err error) {
			if figures[at], err = strconv.ParseFloat(strings.TrimRight(value, "W%"), 64); err != nil || !(figures[at] >= 0) || math.IsInf(figures[at], 0) {
				return input.Errorf("%q is not a number from 0", value)
			}
			return nil
		})
	})
}

// readMachines reads the prices and the power figures, which every machine type in the fleet must have or none.
func (r *fleetRun) readMachines(c *cli.Context) (err error) {
	names := r.system.Matrix.MachineTypes
	if r.opts.Watts, err = figuresOf(c, "watts", "machine type", names, math.NaN()); err != nil {
		return err
	}
	if r.opts.IdleWatts, err = figuresOf(c, "idle-watts", "machine type", names, 0); err != nil {
		return err
	}
	if r.opts.IdleWatts != nil && r.opts.Watts == nil {
		return input.Errorf("--idle-watts needs --watts")
	}
	for j, watts := range r.opts.Watts {
		if r.system.Fleet[j] == 0 {
			r.opts.Watts[j] = 0
		} else if math.IsNaN(watts) {
			return input.Errorf("--watts: %s is in the fleet and has no figure", names[j])
		}
	}
	if !c.IsSet("prices") {
		return nil
	}
	prices, err := pricing.Read(c.String("prices"), guideOf(c))
	if err != nil {
		return err
	}
	for j, name := range names {
		price, err := prices.Of(name)
		if err != nil && r.system.Fleet[j] > 0 {
			return err
		}
		r.opts.USDPerHour = append(r.opts.USDPerHour, price.USDPerHour)
	}
	return nil
}

// namesIn returns the names in a list of name=value pairs.
func namesIn(pairs string) (names []string) {
	for pair := range strings.SplitSeq(pairs, ",") {
		if name, _, _ := strings.Cut(pair, "="); strings.TrimSpace(name) != "" {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

func (r *fleetRun) readTasks(c *cli.Context) error {
	if path := c.String("trace"); path != "" {
		if c.IsSet("users") {
			return input.Errorf("a trace names its users in a column called user: drop --users")
		}
		unit, _ := parsed(c, "unit", units.ParseTimeUnit) // the matrix was read with it
		r.users, r.system.Mix = namesIn(c.String("capacity")), nil
		trace := simulation.Trace{Path: path, Unit: unit, Guide: guideOf(c)}
		r.tasks, r.source = trace.Tasks(r.system.Matrix, &r.users), "from "+path
		return nil
	}
	if stranded := r.system.Stranded(); len(stranded) > 0 {
		return input.Errorf("no machine of the fleet can run %s: add one that can, or leave that out with --mix", stranded[0])
	}
	if r.users = namesIn(c.String("users")); r.users == nil && c.IsSet("users") {
		return input.Errorf("--users names nobody")
	}
	weights, err := figuresOf(c, "users", "user", r.users, 0)
	if err != nil {
		return err
	}
	if weights != nil && slices.Max(weights) == 0 {
		return input.Errorf("--users: no user has a share above 0")
	}
	arrivals, err := arrivalsOf(c)
	if err != nil {
		return err
	}
	if r.source = "all waiting from the start"; arrivals.Rate > 0 {
		r.source = "arriving at random at " + units.Rate(arrivals.Rate)
	}
	r.tasks, err = simulation.Shuffled(arrivals, r.system.Mix, weights)
	return err
}

func (r *fleetRun) readOptions(c *cli.Context) (err error) {
	window, err := parsed(c, "window", units.ParseSize)
	if r.opts.Seed, r.opts.Window = c.Uint64("seed"), int(window); err != nil {
		return err
	}
	if r.opts.Noise, err = parsed(c, "noise", simulation.ParseNoise); err != nil {
		return err
	}
	if r.opts.Shares, err = figuresOf(c, "capacity", "user", r.userNames(), 0); err != nil {
		return err
	}
	deadline, err := parsed(c, "deadline", units.ParseSeconds)
	if c.IsSet("deadline") {
		r.tasks = r.tasks.WithDeadline(deadline)
	}
	return err
}

func (r *fleetRun) userNames() []string {
	if len(r.users) == 0 {
		return r.system.Matrix.TaskTypes
	}
	return r.users
}

func (r *fleetRun) print(w io.Writer) error {
	first := r.results[0]
	say(w, "%s, %s, on %s", counted(int(first.Tasks), "task"), r.source, r.system.Matrix.FormatFleet(r.system.Fleet))
	header := []string{"policy", "makespan", "tasks/s", "mean latency", "p99", "busy", "fairness", "on time", "cost", "energy"}
	shown := []bool{true, true, true, true, true, true, true, first.Deadlines > 0, first.USD != nil, first.Joules != nil}
	keep := func(cells ...string) (kept []string) {
		for i, cell := range cells {
			if shown[i] {
				kept = append(kept, cell)
			}
		}
		return kept
	}
	policies := terminal.NewTable(keep(header...)...)
	for _, p := range r.results {
		policies.Add(keep(p.Policy, units.Seconds(p.MakespanSeconds), units.Amount(p.Throughput), units.Seconds(p.Latency.Mean),
			units.Seconds(p.Latency.P99), units.Percent(p.Utilization),
			ifKnown(p.Fairness, func(index float64) string { return fmt.Sprintf("%.2f", index) }), shareOf(p.DeadlinesMet, p.Deadlines),
			ifKnown(p.USD, units.Dollars), ifKnown(p.Joules, func(joules float64) string { return units.Amount(joules) + "J" }))...)
	}
	if err := policies.Write(w); err != nil {
		return err
	}
	return r.printUsers(w)
}

func ifKnown(value *float64, format func(float64) string) string {
	if value == nil {
		return "-"
	}
	return format(*value)
}

// printUsers shows named users, if they fit in a table.
func (r *fleetRun) printUsers(w io.Writer) error {
	const mostUsers = 7
	if len(r.users) < 2 || len(r.users) > mostUsers {
		return nil
	}
	fmt.Fprintln(w, "\nMean latency by user")
	latencies := terminal.NewTable(append([]string{"policy"}, r.users...)...)
	for _, p := range r.results {
		row := []string{p.Policy}
		for _, user := range p.Users {
			if row = append(row, "-"); user.Tasks > 0 {
				row[len(row)-1] = units.Seconds(user.MeanLatencySeconds)
			}
		}
		latencies.Add(row...)
	}
	return latencies.Write(w)
}
