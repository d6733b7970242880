package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/segment"
)

func worded(f *segment.Function, traffic ...*provision.Result) words.Plan {
	return words.Plan{Function: f, Label: func(target string) string { return target }, Traffic: traffic}
}

// Plan says of each function which target to use for which inputs, and then why, at what cost and how surely.
// The traffic is what it was fitted to, if anything.
func Plan(w io.Writer, plan *segment.Plan, traffic ...*provision.Result) error {
	total, fitted := 0.0, 0
	for i, f := range plan.Functions {
		if i > 0 {
			fmt.Fprintln(w)
		}
		p := worded(f, traffic...)
		say(w, "%s: %s\n", f.Name, p.Advice())
		table := segmentTable
		if f.Params != nil {
			table = regionTable
		}
		if err := table(w, p); err != nil {
			return err
		}
		fmt.Fprintln(w)
		sayNotes(w, p.Reasons())
		if advice := f.MeasureOn(); strings.HasPrefix(advice, "perfkit ") {
			fmt.Fprintln(w, "To measure the rest:", terminal.Printable(advice)) // unwrapped, to be pasted
		} else if advice != "" {
			say(w, "To measure the rest, %s.", advice)
		}
		if _, chosen := p.Fitted(); chosen != nil {
			total, fitted = total+chosen.USDPerHour, fitted+1
		}
	}
	if fitted > 1 {
		say(w, "\nTogether, the traffic of these functions costs %s.", words.PerHour(total))
	}
	return nil
}

func segmentTable(w io.Writer, p words.Plan) error {
	header := []string{"from size", "to size", "target", "time", fmt.Sprintf("%g%% within", p.Percentile)}
	if p.Shares() {
		header = slices.Insert(header, 3, "in flight")
	}
	if p.Priced {
		header = append(header, "per million "+p.Billed())
	}
	first, rounded := 0, false
	if p.OneSize() {
		first = 2
	}
	t := terminal.NewTable(header[first:]...)
	for _, s := range p.Segments {
		from, to := p.Rounding().Range(s.Min, s.Max)
		row := []string{from, to, s.Label()}
		rounded = rounded || from != units.Size(s.Min) || to != units.Size(s.Max)
		if s.Target != "" && p.Shares() {
			row = append(row, strconv.Itoa(s.InFlight()))
		}
		if s.Target != "" {
			row = append(row, units.Seconds(s.Seconds), units.Seconds(s.High), perMillion(s.USD))[:len(header)]
		}
		t.Add(row[first:]...)
	}
	var small []string
	if p.Serves() && !p.OneSize() {
		small = []string{"Figures are for each row's largest size."}
	}
	if rounded {
		small = append(small, "The plan file has the exact edges.")
	}
	if small != nil {
		defer say(w, "%s", strings.Join(small, " "))
	}
	return t.Write(w)
}

func regionTable(w io.Writer, p words.Plan) error {
	header := []string{"where", "share", "target", "mean time"}
	if p.Priced {
		header = append(header, "per million")
	}
	t := terminal.NewTable(header...)
	for _, r := range p.Outline {
		s := p.Segments[r.Segment]
		row := []string{cmp.Or(r.Where, "everywhere"), words.Share(r.Share), s.Label()}
		if r.Purity < words.NearlyAll {
			row[2] += fmt.Sprintf(" for %.0f%%", 100*r.Purity)
		}
		if s.Target != "" {
			row = append(row, units.Seconds(r.Seconds), perMillion(r.USD))[:len(header)]
		}
		t.Add(row...)
	}
	defer say(w, "%s", p.Outlined())
	return t.Write(w)
}

// Sweeps gives each function a table of cost against objective.
func Sweeps(w io.Writer, sweeps []segment.Sweep) error {
	for _, sweep := range sweeps {
		say(w, "%s: what each deadline costs", sweep.Function)
		t := terminal.NewTable("deadline", "inputs in time", "mean time", "per million calls", "targets used")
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
		say(w, "Means are over the inputs that are in time, and count each doubling of the size alike.\n")
	}
	return nil
}
