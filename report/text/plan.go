package text

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/segment"
)

// segments says which target takes which sizes of each function, and at what execution cost.
func segments(w io.Writer, plan *segment.Plan) error { return segmentsWith(w, plan, saySaving) }

func segmentsWith(w io.Writer, plan *segment.Plan, compare func(io.Writer, *segment.Function)) error {
	for i, f := range plan.Functions {
		if i > 0 {
			fmt.Fprintln(w)
		}
		figures, table := "figures are at each segment's largest size", segmentTable
		if f.Params != nil {
			figures, table = "shares and means are over "+words.Box(f.Params, f.Box())+", on a log scale", regionTable
		}
		say(w, "%s within %s for %g%% of calls (%s)", f.Name, units.Seconds(f.ObjectiveSeconds), f.Percentile, figures)
		if err := table(f).Write(w); err != nil {
			return err
		}
		sayDetails(w, f)
		for _, sentence := range words.Gaps(f, sizeSpan, func(target string) string { return target }) {
			say(w, "%s", sentence)
		}
		if command := f.MeasureOn(); command != "" {
			fmt.Fprintln(w, "To measure them:", terminal.Printable(command)) // unwrapped, to be pasted
		}
		if f.Shares() && f.Priced {
			say(w, words.SharedCost)
		}
		compare(w, f)
		for _, t := range f.Targets {
			if standIn := t.Model.Setup.Provenance.Simulated; t.Candidate && standIn != "" {
				say(w, "The times of %s are simulated (%s), not those of real hardware.", t.Name, standIn)
			}
		}
	}
	return nil
}

func segmentTable(f *segment.Function) *terminal.Table {
	header, shares := []string{"from", "to", "target", "expected", "upper bound"}, f.Shares()
	if shares {
		header = slices.Insert(header, 3, "in flight")
	}
	if f.Priced {
		header = append(header, "cost a million")
	}
	t := terminal.NewTable(header...)
	for _, s := range f.Segments {
		row := []string{units.Size(s.Min), units.Size(s.Max), s.Label()}
		if s.Target != "" && shares {
			row = append(row, strconv.Itoa(s.InFlight()))
		}
		if s.Target != "" {
			row = append(row, units.Seconds(s.Seconds), units.Seconds(s.High), perMillion(s.USD))[:len(header)]
		}
		t.Add(row...)
	}
	return t
}

func saySaving(w io.Writer, f *segment.Function) {
	if !f.Priced && len(f.Targets) > 1 {
		say(w, "There are no prices, so the fastest target wins. Add them to the spec, or give a price list.")
	}
	const spread = "With sizes spread evenly on a log scale"
	switch single := f.Summary.BestSingle; {
	case len(minimumInstances(f)) < 2:
	case single == nil:
		say(w, words.NoSingleTarget)
	case single.MeanUSD == 0:
		say(w, "%s, the plan takes %s time than %s alone.", spread, words.LessOrMore(single.Saving), single.Target)
	default:
		say(w, "%s, %s", spread, words.NetSaving(f, single.Target))
		if single.NetSaving < 0 {
			say(w, "To choose by the total cost of your own traffic, give perfkit segment a trace or a rate.")
		}
	}
}

// minimumInstances gives "2 × cpu" for each target that a function's plan uses.
func minimumInstances(f *segment.Function) (counts []string) {
	for _, t := range f.Targets {
		if t.Candidate {
			counts = append(counts, fmt.Sprintf("%d × %s", t.MinInstances, t.Name))
		}
	}
	return counts
}

// Plan says which target takes which sizes, which instances are kept running, and what both cost.
func Plan(w io.Writer, plan *segment.Plan) error {
	err := segments(w, plan)
	var groups []string
	for _, f := range plan.Functions {
		if counts := strings.Join(minimumInstances(f), ", "); counts != "" && len(plan.Functions) > 1 {
			groups = append(groups, counts+" for "+f.Name)
		} else if counts != "" {
			groups = append(groups, counts)
		}
	}
	if len(groups) == 0 {
		return err
	}
	say(w, "\nMinimum instance group: %s.", strings.Join(groups, "; "))
	if plan.GroupUSDPerHour > 0 {
		say(w, "%s", words.RequestCost(plan))
	}
	return err
}

// Sweeps gives each function a table of cost against objective.
func Sweeps(w io.Writer, sweeps []segment.Sweep) error {
	for _, sweep := range sweeps {
		say(w, "%s by objective (means over the feasible sizes, spread evenly on a log scale)", sweep.Function)
		t := terminal.NewTable("objective", "feasible", "mean time", "cost a million", "candidate types")
		for _, p := range sweep.Points {
			share, cost := p.FeasibleShare, "no prices"
			if share < 1 {
				share = min(share, 0.99) // it never rounds up to 100%
			}
			if sweep.Priced {
				cost = perMillion(p.MeanUSD)
			}
			row := []string{units.Seconds(p.ObjectiveSeconds), units.Percent(share)}
			if share > 0 {
				row = append(row, units.Seconds(p.MeanSeconds), cost, strings.Join(p.Targets, ", "))
			}
			t.Add(row...)
		}
		if err := t.Write(w); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	return nil
}
