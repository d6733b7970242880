package text

import (
	"fmt"
	"io"
	"slices"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/simulation"
)

// PlanSimulation writes the service and the costs of a plan and of its single-target groups.
func PlanSimulation(w io.Writer, r *simulation.PlanReport) error {
	ours, s := r.Groups[0], r.Scenario
	source := fmt.Sprintf("%s traffic at %s", s.Traffic.Pattern, units.Rate(s.Traffic.Rate))
	if s.Trace.Path != "" {
		source = "from " + s.Trace.Path
	}
	say(w, "%s, %s", counted(int(ours.Requests), "request"), source)
	failures := slices.ContainsFunc(r.Groups, func(g simulation.GroupResult) bool { return g.Failed > 0 })
	service := terminal.NewTable(slices.Concat([]string{"group", "median", "p95", "p99", "missed"},
		cellIf(failures, "failed"), []string{"not served", "cold starts", "peak instances"})...)
	costs := terminal.NewTable("group", "request cost", "execution cost", "total", "against the plan", "if rented")
	for i, g := range r.Groups {
		name, against := g.Single+" alone", ""
		switch {
		case i == 0:
			name = "plan"
		case g.Served != ours.Served:
			against = "serves other requests"
		case ours.TotalUSD > 0:
			against = fmt.Sprintf("%+.1f%%", 100*(g.TotalUSD/ours.TotalUSD-1))
		}
		row := []string{name, "", "", "", exactShare(g.Missed(), g.Requests)}
		if g.Served > 0 {
			row[1], row[2], row[3] = units.Seconds(g.Latency.P50), units.Seconds(g.Latency.P95), units.Seconds(g.Latency.P99)
		}
		service.Add(slices.Concat(row, cellIf(failures, fmt.Sprint(g.Failed)),
			[]string{fmt.Sprint(g.Unplanned + g.Refused), fmt.Sprint(g.ColdStarts), fmt.Sprint(g.PeakInstances)})...)
		costs.Add(name, units.Dollars(g.RequestUSD), units.Dollars(g.ExecutionUSD), units.Dollars(g.TotalUSD), against,
			units.Dollars(g.InstanceUSD))
	}
	priced := slices.ContainsFunc(r.Groups, func(g simulation.GroupResult) bool { return g.TotalUSD > 0 })
	if err := service.Write(w); err != nil || !priced {
		return err
	}
	fmt.Fprintln(w)
	return costs.Write(w)
}

// FleetSimulation writes how each policy did and, for a few named users, their latencies.
func FleetSimulation(w io.Writer, r *simulation.FleetReport) error {
	first, s, source := r.Policies[0], r.Scenario, "all waiting from the start"
	if s.Trace.Path != "" {
		source = "from " + s.Trace.Path
	} else if s.Arrivals.Rate > 0 {
		source = "arriving at random at " + units.Rate(s.Arrivals.Rate)
	}
	say(w, "%s, %s, on %s", counted(int(first.Tasks), "task"), source, s.System.Matrix.FormatFleet(s.System.Fleet))
	policies := terminal.NewTable(slices.Concat(
		[]string{"policy", "makespan", "tasks/s", "mean latency", "p99", "busy", "fairness"},
		cellIf(first.Deadlines > 0, "on time"), cellIf(first.USD != nil, "cost"), cellIf(first.Joules != nil, "energy"))...)
	for _, p := range r.Policies {
		row := []string{p.Policy, units.Seconds(p.MakespanSeconds), units.Amount(p.Throughput),
			units.Seconds(p.Latency.Mean), units.Seconds(p.Latency.P99), units.Percent(p.Utilization), "-"}
		if p.Fairness != nil {
			row[len(row)-1] = fmt.Sprintf("%.2f", *p.Fairness)
		}
		row = append(row, cellIf(p.Deadlines > 0, exactShare(p.DeadlinesMet, p.Deadlines))...)
		if p.USD != nil {
			row = append(row, units.Dollars(*p.USD))
		}
		if p.Joules != nil {
			row = append(row, units.Amount(*p.Joules)+"J")
		}
		policies.Add(row...)
	}
	const mostUsers = 7
	if err := policies.Write(w); err != nil || len(s.Users) < 2 || len(s.Users) > mostUsers {
		return err
	}
	users := terminal.NewTable(append([]string{"policy"}, s.Users...)...)
	for _, p := range r.Policies {
		row := slices.Repeat([]string{"-"}, len(p.Users))
		for i, user := range p.Users {
			if user.Tasks > 0 {
				row[i] = units.Seconds(user.MeanLatencySeconds)
			}
		}
		users.Add(append([]string{p.Policy}, row...)...)
	}
	fmt.Fprintln(w, "\nMean latency by user")
	return users.Write(w)
}

// cellIf is a cell of a column that not every table has.
func cellIf(shown bool, cell string) []string {
	if !shown {
		return nil
	}
	return []string{cell}
}

// exactShare is a percentage that is 0% or 100% only if it is exactly that.
func exactShare(part, whole int64) string {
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
