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
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/report"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/clusterfile"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/simulation"
)

func fleetSimulationFlags() []cli.Flag {
	names := list.Map(simulation.Policies(), func(p simulation.NamedPolicy) string { return p.Name })
	flags := []cli.Flag{
		fleetFlag(), mixFlag(),
		fileFlag("cluster", "read machines, racks, resources and users from the YAML `FILE`"),
		textFlag("policy", "these `NAMES`, or all, in place of those that suit the input: "+strings.Join(names, ", ")),
		textFlag("deadline", "each job or task is due `TIME` after it arrives"),
		textFlag("users", "users' `SHARES` of the tasks, as in web=3,batch=1 (default: a user a task type)"),
		textFlag("capacity", "users' guaranteed `SHARES` of the machines (default: equal)"),
		textFlag("watts", "`POWER` of a busy machine, as in cpu=65,gpu=250"),
		textFlag("idle-watts", "`POWER` of an idle machine (default: 0)"),
		&cli.StringFlag{Name: "window", Value: units.Size(cluster.DefaultWindow),
			Usage: "a policy sees the `N` oldest waiting tasks or jobs"},
		fileFlag("report", "compare the policies on a page in `FILE` (.html)"),
	}
	for _, flag := range flags {
		flag.(*cli.StringFlag).Category = "For a matrix or a cluster"
	}
	return flags
}

// simulateFleet has no files if the cluster and the trace say all.
func simulateFleet(f *flagReader, files *perfkit.Files) error {
	c, page := f.Context, f.String("report")
	f.refuse(page != "" && extensionOf(page) != "html" && extensionOf(page) != "htm",
		"--report: %s must end in .html", page)
	s, err := fleetScenario(f, files)
	if err := cmp.Or(f.err, err); err != nil {
		return err
	}
	result, err := s.Run(c.Context)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	for _, text := range result.Notes {
		note(c, "%s", text)
	}
	warnOfAll(c, result.Warnings)
	if slices.ContainsFunc(result.Policies, func(p simulation.PolicyResult) bool { return p.WindowFull }) {
		note(c, "More than %s tasks waited at once, and policies chose among the oldest; --window changes that.",
			c.String("window"))
	}
	next := "try --policy all"
	switch {
	case result.Policies[0].Jobs == 0 && files != nil:
		next = "try another --fleet, or let perfkit fleet " + sameMatrix(c, matrixPaths(files)...) + " choose one"
	case page == "":
		next = "add --report policies.html for distributions and a timeline"
	case c.IsSet("policy"):
		next = ""
	}
	if page != "" {
		if err := report.SavePolicies(page, result); err != nil {
			return err
		}
	}
	defer wrote(c, page, next)
	return printResult(c, result, func(w io.Writer) error { return text.FleetSimulation(w, result) })
}

func fleetScenario(f *flagReader, files *perfkit.Files) (s simulation.FleetScenario, err error) {
	s.Arrivals, s.Trace = arrivalsOf(f), traceOf(f)
	if files != nil {
		s.System, err = systemIn(f, files)
		if err != nil {
			return s, err
		}
	}
	described, err := clusterOf(f, &s)
	if err != nil {
		return s, err
	}
	s.Cluster, s.MapReduce, s.Users = described.Spec, described.MapReduce, read(f, "users", simulation.ParseUsers)
	if s.Trace.Path != "" {
		s.Users = list.Distinct(append(read(f, "capacity", simulation.ParseUsers), described.Users...), strings.Clone)
	}
	s.FleetOptions, err = described.OptionsFor(s.UserNames())
	if err != nil {
		return s, err
	}
	figures := func(into *[]float64, flag, kind string, names []string, missing float64) {
		if f.err == nil && f.IsSet(flag) { // after an error there may be no names
			*into = read(f, flag, func(text string) ([]float64, error) {
				return simulation.ParseFigures(text, kind, names, missing)
			})
		}
	}
	machines := list.Map(s.Cluster.Machines, func(m cluster.MachineType) string { return m.Name })
	figures(&s.UserWeights, "users", "user", s.Users, 0)
	figures(&s.Capacity, "capacity", "user", s.UserNames(), 0)
	figures(&s.Watts, "watts", "machine type", machines, math.NaN())
	figures(&s.IdleWatts, "idle-watts", "machine type", machines, 0)
	s.Seed, s.Noise, s.Window = f.Uint64("seed"), read(f, "noise", noise.Parse), int(read(f, "window", units.ParseSize))
	s.Policies, s.Timeline = read(f, "policy", simulation.ParsePolicies), f.String("report") != ""
	if f.IsSet("deadline") {
		s.Deadline = new(read(f, "deadline", units.ParseSeconds))
	}
	if files != nil {
		s.Prices, err = files.GivenPrices()
	} else if f.String("prices") != "" {
		s.Prices, err = pricing.Read(f.String("prices"), guideOf(f.Context))
	}
	return s, err
}

func clusterOf(f *flagReader, s *simulation.FleetScenario) (*clusterfile.File, error) {
	if s.System.Matrix != nil || f.String("cluster") != "" || f.String("fleet") != "" {
		return clusterfile.Read(f.String("cluster"), s.System.Matrix, f.String("fleet"))
	}
	if info, err := os.Stat(s.Trace.Path); err != nil || info.Mode().IsRegular() { // a pipe can be read only once
		if described, err := clusterfile.ForProcessors(s.Trace.Path); described != nil || err != nil {
			return described, err
		}
	}
	return nil, input.Errorf("there is nothing to run %s on: name a plan, an EET matrix or a run's folder, "+
		"or describe machines with --cluster FILE or --fleet node=100", s.Trace.Path)
}
