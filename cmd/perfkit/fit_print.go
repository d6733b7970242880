package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// printModels describes a few models in full, and more of them in a table unless details are asked for.
func printModels(w io.Writer, set *model.Set, details bool) error {
	const mostInFull = 12
	if len(set.Models) > mostInFull && !details {
		return printModelTable(w, set)
	}
	for i, m := range set.Models {
		if i > 0 {
			fmt.Fprintln(w)
		}
		printModel(w, m)
	}
	return nil
}

func printModel(w io.Writer, m *model.Model) {
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintln(w, terminal.Hang(fmt.Sprintf("  %-12s", label), text))
		}
	}
	say(w, "%s on %s: %s, %s", m.Function, m.Target, counted(len(m.Points), "size"), sizeSpan(m.MinSize, m.MaxSize))
	if len(m.Points) > 0 {
		line("model", strings.TrimSuffix(string(m.Family)+": "+m.Formula, ": "))
		line("time", m.Growth)
		line("throughput", saturationText(m))
		for _, cliff := range m.Cliffs {
			line("cliff", cliff.String())
		}
		line("alignment", m.AlignmentText())
		line("error", errorText(m))
		line("slow runs", m.SlowText())
	}
	line("failures", m.FailureText())
	if lowest, highest := m.Domain(); lowest < m.MinSize || highest > m.MaxSize {
		line("unmeasured", "the rest of "+sizeSpan(lowest, highest)+", which was asked for")
	}
	line("dropped", droppedText(m))
	for _, limit := range m.Limits {
		line("limit", limit.String())
	}
}

func sizeSpan(lowest, highest int64) string {
	if lowest == highest {
		return units.Size(lowest)
	}
	return units.Size(lowest) + ".." + units.Size(highest)
}

func saturationText(m *model.Model) string {
	if m.Saturation == nil {
		return "not saturated, with work " + m.Setup.Work.String()
	}
	return fmt.Sprintf("saturates from size %s at %s/s, with work %s", units.Size(m.Saturation.Size), units.Amount(m.Saturation.Throughput), m.Setup.Work)
}

func errorText(m *model.Model) string {
	text := units.Percent(m.Error) + " on average"
	if len(m.Quartiles) > 1 {
		worst := slices.MaxFunc(m.Quartiles, func(a, b model.Quartile) int { return cmp.Compare(a.Mean, b.Mean) })
		text += ", and highest at " + sizeSpan(worst.Min, worst.Max)
	}
	return text
}

func droppedText(m *model.Model) string {
	const mostListed = 3
	var parts []string
	for _, d := range m.Dropped[:min(len(m.Dropped), mostListed)] {
		parts = append(parts, fmt.Sprintf("%s at size %s (%s)", units.Seconds(d.Seconds), units.Size(d.Size), d.Reason))
	}
	if m.DroppedRuns > mostListed {
		parts = append(parts, counted(m.DroppedRuns-mostListed, "more run"))
	}
	if parts == nil {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}

func printModelTable(w io.Writer, set *model.Set) error {
	const mostListed = 200
	t := terminal.NewTable("function", "target", "model", "saturates", "throughput", "error", "dropped")
	for _, m := range set.Models[:min(len(set.Models), mostListed)] {
		size, throughput, errorCell := "no", "", ""
		if m.Saturation != nil {
			size, throughput = units.Size(m.Saturation.Size), units.Amount(m.Saturation.Throughput)+"/s"
		}
		if len(m.Points) > 0 {
			errorCell = units.Percent(m.Error)
		}
		t.Add(m.Function, m.Target, string(m.Family), size, throughput, errorCell, strconv.Itoa(m.DroppedRuns))
	}
	if err := t.Write(w); err != nil {
		return err
	}
	summary := fmt.Sprintf("%d curves", len(set.Models))
	if len(set.Models) > mostListed {
		summary = fmt.Sprintf("The first %d of %s", mostListed, summary)
	}
	if limited := len(slices.DeleteFunc(slices.Clone(set.Models), func(m *model.Model) bool { return m.Limits == nil && m.Failures == nil })); limited > 0 {
		summary += fmt.Sprintf(", %d with calls that fail", limited)
	}
	say(w, "%s. --details gives each one's formula, growth, cliffs, limits and dropped runs.", summary)
	return nil
}

// warnOfModels prints the models' first few warnings.
func warnOfModels(c *cli.Context, set *model.Set) {
	const mostListed = 10
	count := 0
	for _, m := range set.Models {
		for _, warning := range m.Warnings {
			if count++; count <= mostListed {
				warn(c, "%s on %s: %s", m.Function, m.Target, warning)
			}
		}
	}
	if count > mostListed {
		warn(c, "and %d more, which the models file lists", count-mostListed)
	}
}

// counted returns "1 size" or "3 sizes".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
