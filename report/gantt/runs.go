package gantt

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/simulation"
)

// Runs lays out what one policy of a simulation ran where, up to a time: a row for each slot in use, coloured by job
// or, if there are too many, by user. It returns nil if the runs or the slots are too many to tell apart.
func Runs(r *simulation.FleetReport, policy *cluster.Result, end float64) *figure.Figure {
	const mostRows, mostNames, rowsHeight = 128, 24, 260
	spans := slices.Clone(policy.Timeline.Spans)
	slices.SortStableFunc(spans, func(a, b cluster.Span) int {
		return cmp.Or(a.Machine-b.Machine, cmp.Compare(a.Start, b.Start))
	})
	var rows [][]cluster.Span
	var names []string
	for _, onMachine := range list.GroupBy(spans, func(s cluster.Span) int { return s.Machine }) {
		first := len(rows)
		for _, span := range onMachine {
			row := slices.IndexFunc(rows[first:], func(row []cluster.Span) bool { return row[len(row)-1].End <= span.Start })
			if row < 0 {
				row, rows, names = len(rows)-first, append(rows, nil), append(names, "")
			}
			rows[first+row] = append(rows[first+row], span)
		}
		machine := onMachine[0].Machine
		names[first] = fmt.Sprintf("%s (%d)", figure.Shorten(machineType(r.Scenario.Cluster, machine), longestName), machine)
	}
	for row, free := 0, 0; row < len(names); row++ { // names must not overlap
		if row < free {
			names[row] = ""
		} else if names[row] != "" {
			free = row + 1 + len(rows)/mostNames
		}
	}
	if len(rows) == 0 || len(rows) > mostRows || end == 0 {
		return nil
	}
	unit, unitName := units.TimeUnitFor(end)
	slices.Reverse(rows)
	slices.Reverse(names)
	f := &figure.Figure{
		Title: "Runs under " + policy.Policy, Width: 720, Height: 110 + vg.Length(min(24*len(rows), rowsHeight)),
		X: figure.Linear("time", func(at float64) string { return fmt.Sprintf("%.6g %s", at, unitName) }),
		Y: figure.Names("", names),
	}
	ownerOf, owners := ownersOf(r, spans)
	for i := 0; i < len(owners) && len(owners) <= mostColours; i++ {
		mark := figure.Box{Color: figure.Fade(figure.NewSeries(i).Color, 0.8)}
		f.Legend = append(f.Legend, figure.Key{Label: figure.Shorten(owners[i], longestName), Mark: mark})
	}
	for row, spans := range rows {
		for i, span := range spans {
			colour := figure.NewSeries(slices.Index(owners, ownerOf(span)) % mostColours).Color
			if span.Backup {
				colour = figure.Muted
			}
			f.Add(bar(float64(row), span.Start/unit, span.End/unit, figure.Fade(colour, 0.8-0.14*float64(i%2))))
		}
	}
	f.Add(figure.Edge{X: end / unit, Color: figure.Paper}) // gives every policy the same axis
	return f
}

// ownersOf names what a span is coloured by, and lists those names in an order that all policies share.
func ownersOf(r *simulation.FleetReport, spans []cluster.Span) (func(cluster.Span) string, []string) {
	ownerOf := func(s cluster.Span) string { return s.Job }
	if jobs := r.Policies[0].Jobs; jobs == 0 || jobs > mostColours && len(r.Users) > 1 {
		ownerOf = func(s cluster.Span) string { return r.Users[s.User] }
	}
	return ownerOf, slices.Sorted(slices.Values(list.Distinct(spans, ownerOf)))
}

func machineType(spec *cluster.Spec, machine int) string {
	for _, t := range spec.Machines {
		machine -= t.Count
		if machine < 0 {
			return t.Name
		}
	}
	return ""
}
