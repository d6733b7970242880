package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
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
	say(w, "%s\n", planVerdict(r.Groups))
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
	defer say(w, "The total is the bill if you pay for each call. If you pay for instances, busy or idle, read the "+
		"last column.")
	return costs.Write(w)
}

// planVerdict sets the plan against the single target with the lowest rent that misses no more requests.
func planVerdict(groups []simulation.GroupResult) string {
	ours := groups[0]
	text := fmt.Sprintf("The plan answers %s of them in time.", exactShare(ours.Requests-ours.Missed(), ours.Requests))
	if ours.InstanceUSD == 0 {
		return text
	}
	text += " Its instances cost " + units.Dollars(ours.InstanceUSD) + " to rent"
	rivals := list.Where(groups[1:], func(g simulation.GroupResult) bool { return g.Missed() <= ours.Missed() })
	if rivals == nil {
		return text + ", and every single target misses more requests."
	}
	best := slices.MinFunc(rivals, func(a, b simulation.GroupResult) int {
		return cmp.Compare(a.InstanceUSD, b.InstanceUSD)
	})
	if best.InstanceUSD == ours.InstanceUSD || best.InstanceUSD == 0 {
		return text + "."
	}
	return fmt.Sprintf("%s, %s than %s alone, which is in time as often.",
		text, words.LessOrMore(1-ours.InstanceUSD/best.InstanceUSD), best.Single)
}

// cellIf is a cell of a column that not every table has.
func cellIf(shown bool, cell string) []string {
	if !shown {
		return nil
	}
	return []string{cell}
}

// FleetSimulation writes how each policy did and, for a few named users, how each of them did.
func FleetSimulation(w io.Writer, r *simulation.FleetReport) error {
	const mostUsers = 7
	say(w, "%s", words.FleetScope(r))
	if verdict := words.FleetVerdict(r); verdict != "" {
		say(w, "%s\n", verdict)
	}
	for _, table := range words.PolicyTables(r, mostUsers) {
		if table.Title != "" {
			fmt.Fprintln(w, "\n"+table.Title)
		}
		t := terminal.NewTable(table.Rows[0]...)
		for _, row := range table.Rows[1:] {
			t.Add(row...)
		}
		if err := t.Write(w); err != nil {
			return err
		}
	}
	return nil
}
