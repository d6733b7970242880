package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/schedule/simulation"
	"github.com/perfkit/perfkit/segment"
)

func planSimulationFlags() []cli.Flag {
	const category = "For a plan"
	return append([]cli.Flag{
		&cli.StringFlag{Category: category, Name: "traffic", Value: string(simulation.Random), Usage: "`PATTERN`: uniform, random or spiked"},
		&cli.StringSliceFlag{Category: category, Name: sizeFlagName, Usage: "request these `SIZES`; for spiked, the usual and the spike's"},
		&cli.StringFlag{Category: category, Name: "function", Usage: "request only the function `NAME`"},
		&cli.BoolFlag{Category: category, Name: "no-cold-starts", Usage: "start instances at once", DisableDefaultText: true},
	}, limitFlags(category, segment.MaxInstances, scaling.MaxQueue)...)
}

func simulatePlan(c *cli.Context, path string, plan *segment.Plan) error {
	opts := simulation.PlanOptions{Seed: c.Uint64("seed"), NoColdStarts: c.Bool("no-cold-starts")}
	var err error
	if opts.Limits, err = limitsOf(c); err != nil {
		return err
	}
	if opts.Noise, err = parsed(c, "noise", simulation.ParseNoise); err != nil {
		return err
	}
	if !c.IsSet("noise") {
		opts.Noise.Shape = simulation.Modelled
	}
	requests, source, err := requestsOf(c, plan)
	if err != nil {
		return err
	}
	groups, err := simulation.ComparePlan(c.Context, plan, requests, opts)
	if err != nil {
		return err
	}
	if ours := groups[0]; ours.Unplanned > 0 {
		warn(c, "%d of %d requests have a size that has no target in the plan", ours.Unplanned, ours.Requests)
	}
	document := struct {
		Groups []simulation.GroupResult `json:"groups"`
	}{groups}
	defer wrote(c, "", "perfkit serve "+shellWord(path)+" FN, where FN is the folder of the function's spec")
	return printResult(c, document, func(w io.Writer) error {
		say(w, "%s, %s", counted(int(groups[0].Requests), "request"), source)
		return printGroups(w, groups)
	})
}

// requestsOf returns the workload that the flags ask for, and a few words about it.
func requestsOf(c *cli.Context, plan *segment.Plan) (simulation.Workload, string, error) {
	if path := c.String("trace"); path != "" {
		return simulation.Trace{Path: path, Guide: guideOf(c)}.Requests(plan, c.String("function")), "from " + path, nil
	}
	traffic := simulation.Traffic{Pattern: simulation.Pattern(c.String("traffic")), Function: c.String("function")}
	var err error
	if traffic.Arrivals, err = arrivalsOf(c); err != nil {
		return nil, "", err
	}
	const defaultRate = 10
	traffic.Rate = cmp.Or(traffic.Rate, defaultRate)
	if traffic.Sizes, err = sizesOf(c); err != nil {
		return nil, "", err
	}
	requests, err := traffic.Requests(plan)
	return requests, fmt.Sprintf("%s traffic at %s", traffic.Pattern, units.Rate(traffic.Rate)), err
}

func printGroups(w io.Writer, groups []simulation.GroupResult) error {
	service := terminal.NewTable("group", "median", "p95", "p99", "missed", "not served", "cold starts", "peak instances")
	costs := terminal.NewTable("group", "request cost", "execution cost", "total", "against the plan", "if rented")
	priced := false
	for i, g := range groups {
		name, against := "plan", ""
		if i > 0 {
			name = g.Single + " alone"
			if g.Served != groups[0].Served {
				against = "serves other requests"
			} else if groups[0].TotalUSD > 0 {
				against = fmt.Sprintf("%+.1f%%", 100*(g.TotalUSD/groups[0].TotalUSD-1))
			}
		}
		latency := []string{"", "", ""}
		if g.Served > 0 {
			latency = []string{units.Seconds(g.Latency.P50), units.Seconds(g.Latency.P95), units.Seconds(g.Latency.P99)}
		}
		service.Add(name, latency[0], latency[1], latency[2], shareOf(g.Missed(), g.Requests),
			strconv.FormatInt(g.Requests-g.Served, 10), strconv.FormatInt(g.ColdStarts, 10), strconv.Itoa(g.PeakInstances))
		costs.Add(name, units.Dollars(g.RequestUSD), units.Dollars(g.ExecutionUSD), units.Dollars(g.TotalUSD), against, units.Dollars(g.InstanceUSD))
		priced = priced || g.TotalUSD > 0
	}
	if err := service.Write(w); err != nil || !priced {
		return err
	}
	fmt.Fprintln(w)
	return costs.Write(w)
}

// shareOf prints a percentage that is 0% or 100% only if it is exactly that.
func shareOf(part, whole int64) string {
	switch share := float64(part) / float64(whole); {
	case part == 0:
		return "0%"
	case share < 0.0005:
		return "<0.1%"
	case part < whole && share > 0.99:
		return fmt.Sprintf("%.1f%%", min(100*share, 99.9))
	default:
		return units.Percent(share)
	}
}
