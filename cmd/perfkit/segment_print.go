package main

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/segment"
)

// perMillion prints the cost of one call as that of a million, which has fewer zeros.
func perMillion(usd float64) string { return units.Dollars(usd * 1e6) }

func printPlan(w io.Writer, plan *segment.Plan) error {
	err := printFunctions(w, plan)
	printGroup(w, plan)
	return err
}

// printFunctions says which target takes which sizes, and at what execution cost.
func printFunctions(w io.Writer, plan *segment.Plan) error {
	for i, f := range plan.Functions {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if err := printSegments(w, f); err != nil {
			return err
		}
		printInfeasible(w, f)
		printSaving(w, f)
		for _, t := range f.Targets {
			if standIn := t.Model.Setup.Provenance.Simulated; t.Candidate && standIn != "" {
				say(w, "The times of %s are simulated (%s), not those of real hardware.", t.Name, standIn)
			}
		}
	}
	return nil
}

func printSegments(w io.Writer, f *segment.Function) error {
	say(w, "%s within %s for %g%% of calls (figures are at each segment's largest size)",
		f.Name, units.Seconds(f.ObjectiveSeconds), f.Percentile)
	header := []string{"from", "to", "target", "expected", "upper bound"}
	if f.Priced {
		header = append(header, "cost a million")
	}
	segments := terminal.NewTable(header...)
	for _, s := range f.Segments {
		row := []string{units.Size(s.Min), units.Size(s.Max), s.Label()}
		if s.Target != "" {
			row = append(row, units.Seconds(s.Seconds), units.Seconds(s.High), perMillion(s.USD))[:len(header)]
		}
		segments.Add(row...)
	}
	return segments.Write(w)
}

func printInfeasible(w io.Writer, f *segment.Function) {
	for _, s := range f.Segments {
		sizes := units.Size(s.Min) + ".." + units.Size(s.Max)
		if best := s.Best; best != nil {
			say(w, "At %s %s. The best on offer at %s, the hardest size, is %s: %s expected, up to %s.",
				sizes, s.Reason, units.Size(best.Size), best.Target, units.Seconds(best.Seconds), units.Seconds(best.High))
		} else if s.Unmeasured {
			say(w, "Sizes %s are unmeasured: %s.", sizes, s.Reason)
		} else if s.Target == "" {
			say(w, "At %s %s.", sizes, s.Reason)
		}
	}
	if command := f.MeasureOn(); command != "" {
		fmt.Fprintln(w, "To measure them:", terminal.Printable(command)) // unwrapped, to be pasted
	}
}

func printSaving(w io.Writer, f *segment.Function) {
	if !f.Priced && len(f.Targets) > 1 {
		say(w, "There are no prices, so the fastest target wins. Add them to the spec or pass --prices.")
	}
	single := f.Summary.BestSingle
	switch {
	case len(candidateTypes(f)) < 2:
	case single == nil:
		say(w, "No single target meets the objective wherever the plan does.")
	case single.MeanUSD == 0:
		say(w, "With sizes spread evenly on a log scale, the plan takes %s time than %s alone.", lessOrMore(single.Saving), single.Target)
	default:
		say(w, "With sizes spread evenly on a log scale, execution costs %s than on %s alone, the best single target.",
			lessOrMore(single.Saving), single.Target)
	}
}

func lessOrMore(saving float64) string {
	if saving < 0 {
		return units.Percent(math.Abs(saving)) + " more"
	}
	return units.Percent(saving) + " less"
}

// candidateTypes lists the targets that a function's plan uses, each with its minimum instances.
func candidateTypes(f *segment.Function) []string {
	var types []string
	for _, t := range f.Targets {
		if t.Candidate {
			types = append(types, fmt.Sprintf("%d × %s", t.MinInstances, t.Name))
		}
	}
	return types
}

func printGroup(w io.Writer, plan *segment.Plan) {
	var groups []string
	for _, f := range plan.Functions {
		if types := strings.Join(candidateTypes(f), ", "); types != "" && len(plan.Functions) > 1 {
			groups = append(groups, types+" for "+f.Name)
		} else if types != "" {
			groups = append(groups, types)
		}
	}
	if len(groups) == 0 {
		return
	}
	fmt.Fprintln(w)
	say(w, "Minimum instance group: %s.", strings.Join(groups, "; "))
	if plan.GroupUSDPerHour > 0 {
		say(w, "Request cost: %s a million, each %s of a second of that group (%s/h).",
			perMillion(plan.RequestUSD), units.Percent(plan.RequestShare), units.Dollars(plan.GroupUSDPerHour))
	}
	for _, f := range plan.Functions {
		if single := f.Summary.BestSingle; len(candidateTypes(f)) > 1 && single != nil && single.MeanUSD > 0 && single.NetSaving != single.Saving {
			say(w, "With that cost, the plan for %s costs %s than %s alone.", f.Name, lessOrMore(single.NetSaving), single.Target)
		}
	}
}

func printSweeps(w io.Writer, sweeps []segment.Sweep) error {
	for _, sweep := range sweeps {
		say(w, "%s by objective (means over the feasible sizes, spread evenly on a log scale)", sweep.Function)
		points := terminal.NewTable("objective", "feasible", "mean time", "cost a million", "candidate types")
		for _, p := range sweep.Points {
			row, cost := []string{units.Seconds(p.ObjectiveSeconds), feasibleShare(p.FeasibleShare)}, "no prices"
			if sweep.Priced {
				cost = perMillion(p.MeanUSD)
			}
			if p.FeasibleShare > 0 {
				row = append(row, units.Seconds(p.MeanSeconds), cost, strings.Join(p.Targets, ", "))
			}
			points.Add(row...)
		}
		if err := points.Write(w); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	return nil
}

// feasibleShare never rounds up to 100%.
func feasibleShare(share float64) string {
	if share < 1 {
		share = min(share, 0.99)
	}
	return units.Percent(share)
}
