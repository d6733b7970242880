package words

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/simulation"
)

// PolicyTable is a table with a row for each policy, whose first row is its header.
type PolicyTable struct {
	Title string // empty for the main one
	Rows  [][]string
}

// FleetScope says in a line what was simulated.
func FleetScope(r *simulation.FleetReport) string {
	first, spec := r.Policies[0], r.Scenario.Cluster
	work, machines := Count(int(first.Tasks), "task"), spec.Fleet()
	if first.Jobs > 0 {
		work = Count(int(first.Jobs), "job") + " of " + work
	}
	if spec.Slots() > spec.Size() {
		machines += " with " + Count(spec.Slots(), "slot")
	}
	return fmt.Sprintf("%s, %s, on %s", work, r.Scenario.Source(), machines)
}

// FleetVerdict names the policy with the lowest mean job time, or latency of lone tasks, and compares it with
// the first. It is empty if there is only one policy.
func FleetVerdict(r *simulation.FleetReport) string {
	const same = 1.005
	figure, mean := "mean latency", func(p cluster.Result) float64 { return p.Latency.Mean }
	if r.Policies[0].Jobs > 0 {
		figure, mean = "mean job time", func(p cluster.Result) float64 { return p.JobSeconds.Mean }
	}
	byMean := func(a, b cluster.Result) int { return cmp.Compare(mean(a), mean(b)) }
	best, other := slices.MinFunc(r.Policies, byMean), r.Policies[0]
	if mean(other) <= same*mean(best) {
		best, other = other, slices.MaxFunc(r.Policies, byMean)
	}
	switch {
	case len(r.Policies) == 1:
		return ""
	case mean(other) <= same*mean(best):
		return fmt.Sprintf("The policies hardly differ in %s, which is %s.", figure, units.Seconds(mean(best)))
	}
	return fmt.Sprintf("%s has the lowest %s: %s, against %s under %s.",
		best.Policy, figure, units.Seconds(mean(best)), units.Seconds(mean(other)), other.Policy)
}

// policyColumn is a column that is shown if its cell is not empty for some policy.
type policyColumn struct {
	title string
	cell  func(*cluster.Result) string
}

// ShownIf is a cell that may be empty.
func ShownIf(shown bool, cell string) string {
	if !shown {
		return ""
	}
	return cell
}

// Optional is the cell of a figure that may be unknown.
func Optional(figure *float64, format func(float64) string) string {
	if figure == nil {
		return ""
	}
	return format(*figure)
}

// Joules gives an energy.
func Joules(energy float64) string { return units.Amount(energy) + "J" }

func localShare(share float64) string {
	const whole = 1 << 40
	return ExactShare(int64(share*whole), whole)
}

// policyColumns returns what the work saw, and what it took of the machines.
func policyColumns(ofJobs, ofCluster bool) (columns, use []policyColumn) {
	type result = *cluster.Result
	makespan := policyColumn{"makespan", func(p result) string { return units.Seconds(p.MakespanSeconds) }}
	busy := policyColumn{"busy", func(p result) string { return units.Percent(p.Utilization) }}
	columns = []policyColumn{
		makespan,
		{"tasks/s", func(p result) string { return units.Amount(p.Throughput) }},
		{"mean latency", func(p result) string { return units.Seconds(p.Latency.Mean) }},
		{"p99", func(p result) string { return units.Seconds(p.Latency.P99) }},
		busy,
		{"fairness", func(p result) string {
			return cmp.Or(Optional(p.Fairness, func(index float64) string { return fmt.Sprintf("%.2f", index) }), "-")
		}},
	}
	if ofJobs {
		columns = []policyColumn{
			{"mean job", func(p result) string { return units.Seconds(p.JobSeconds.Mean) }},
			{"median", func(p result) string { return units.Seconds(p.JobSeconds.P50) }},
			{"p99", func(p result) string { return units.Seconds(p.JobSeconds.P99) }},
			{"slowdown", func(p result) string { return units.Amount(p.Slowdown.Mean) }},
			makespan, busy,
		}
	}
	onTime := func(p result) string { return ShownIf(p.Deadlines > 0, ExactShare(p.DeadlinesMet, p.Deadlines)) }
	return append(columns, policyColumn{"on time", onTime}), []policyColumn{
		{"local", func(p result) string { return Optional(p.LocalShare, localShare) }},
		{"backups", func(p result) string { return ShownIf(ofCluster && p.Backups > 0, fmt.Sprint(p.Backups)) }},
		{"wasted", func(p result) string { return ShownIf(ofCluster && p.Backups > 0, fmt.Sprint(p.WastedBackups)) }},
		{"killed", func(p result) string { return ShownIf(p.Kills > 0, fmt.Sprint(p.Kills)) }},
		{"cost", func(p result) string { return Optional(p.USD, units.Dollars) }},
		{"energy", func(p result) string { return Optional(p.Joules, Joules) }},
	}
}

// PolicyTables returns the table of the policies and, if there are from two to so many named users, theirs.
func PolicyTables(r *simulation.FleetReport, mostUsers int) []PolicyTable {
	s, ofJobs := r.Scenario, r.Policies[0].Jobs > 0
	tabulate := func(title string, columns []policyColumn) PolicyTable {
		rows := [][]string{{"policy"}}
		for _, p := range r.Policies {
			rows = append(rows, []string{p.Policy})
		}
		for _, column := range columns {
			cells := list.Map(r.Policies, func(p cluster.Result) string { return column.cell(&p) })
			for i := 0; i < len(rows) && cmp.Or(cells...) != ""; i++ {
				rows[i] = append(rows[i], cmp.Or(append([]string{column.title}, cells...)[i], "-"))
			}
		}
		return PolicyTable{title, rows}
	}
	byUser := func(title string, cell func(cluster.UserResult) string) PolicyTable {
		var columns []policyColumn
		for i, name := range s.Users {
			columns = append(columns, policyColumn{name, func(p *cluster.Result) string {
				if i >= len(p.Users) || p.Users[i].Tasks == 0 {
					return "-"
				}
				return cell(p.Users[i])
			}})
		}
		return tabulate(title, columns)
	}
	const mostColumns = 10 // that fit a terminal
	columns, use := policyColumns(ofJobs, ofJobs || s.Cluster.Slots() > s.Cluster.Size())
	tables := []PolicyTable{tabulate("", slices.Concat(columns, use))}
	if len(tables[0].Rows[0]) > mostColumns {
		tables = []PolicyTable{tabulate("", columns), tabulate("Use of the cluster", use)}
	}
	switch {
	case len(s.Users) < 2 || len(s.Users) > mostUsers:
		return tables
	case ofJobs:
		tables = append(tables,
			byUser("Mean job time by user", func(u cluster.UserResult) string { return units.Seconds(u.MeanJobSeconds) }))
	default:
		tables = append(tables,
			byUser("Mean latency by user", func(u cluster.UserResult) string { return units.Seconds(u.MeanLatencySeconds) }))
	}
	if len(s.Cluster.Resources) > 0 {
		tables = append(tables,
			byUser("Dominant share by user", func(u cluster.UserResult) string { return units.Percent(u.DominantShare) }))
	}
	return tables
}

// ExactShare is a percentage that is 0% or 100% only if it is exactly that.
func ExactShare(part, whole int64) string {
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
