package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/segment"
)

// Imported gives a row to each of the first 40 curves.
func Imported(w io.Writer, curves []datasets.Extent) error {
	const mostListed = 40
	inputs := "sizes"
	if slices.ContainsFunc(curves, func(c datasets.Extent) bool { return c.Params != nil }) {
		inputs = "points"
	}
	t := terminal.NewTable("function", "target", "runs", "failed", inputs, "from", "to", "fastest", "slowest")
	for _, c := range curves[:min(len(curves), mostListed)] {
		cells := []string{c.Function, c.Target, strconv.Itoa(c.Runs), strconv.Itoa(c.Failed), strconv.Itoa(c.Sizes)}
		if c.Runs > 0 {
			from, to := units.Size(c.MinSize), units.Size(c.MaxSize)
			if c.Params != nil {
				from = strings.Join(list.Map(c.Params, func(p datasets.Param) string { return units.Size(p.Min) }), ",")
				to = strings.Join(list.Map(c.Params, func(p datasets.Param) string { return units.Size(p.Max) }), ",")
			}
			cells = append(cells, from, to, units.Seconds(c.MinSeconds), units.Seconds(c.MaxSeconds))
		}
		t.Add(cells...)
	}
	if len(curves) > mostListed {
		defer say(w, "and %d more curves, which the JSON lists", len(curves)-mostListed)
	}
	several := list.Where(curves[:min(len(curves), mostListed)], func(c datasets.Extent) bool { return c.Params != nil })
	for _, own := range slices.Backward(list.GroupBy(several, func(c datasets.Extent) string { return c.Function })) {
		defer say(w, "The parameters of %s are %s.", own[0].Function, strings.Join(own[0].Params.Names(), ","))
	}
	return t.Write(w)
}

// Profile says how far each curve was measured, and why measuring stopped.
func Profile(w io.Writer, curves []profile.Summary) error {
	wide := func(c profile.Summary) bool { return c.Params != nil || c.Settings != nil }
	if slices.ContainsFunc(curves, wide) {
		return cmp.Or(profileByFunction(w, curves), profileNotes(w, curves))
	}
	t := terminal.NewTable("function", "target", "domain", "sizes", "runs", "took", "cold start", "error", "stopped")
	for _, c := range curves {
		domain := "-"
		if c.MaxSize > 0 {
			domain = units.Size(c.MinSize) + ".." + units.Size(c.MaxSize)
		}
		t.Add(c.Function, c.Target, domain, strconv.Itoa(len(c.Sizes)), strconv.Itoa(c.Runs),
			units.Seconds(c.WallSeconds), units.Seconds(c.ColdStartSeconds), accuracyText(c.Accuracy), c.Stopped)
	}
	return cmp.Or(t.Write(w), profileNotes(w, curves))
}

// profileByFunction puts each function and its domain in a heading, which leaves room for the names of combinations.
func profileByFunction(w io.Writer, curves []profile.Summary) error {
	for i, function := range slices.Compact(list.Map(curves, func(c profile.Summary) string { return c.Function })) {
		own := list.Where(curves, func(c profile.Summary) bool { return c.Function == function })
		inputs := "sizes"
		if slices.ContainsFunc(own, func(c profile.Summary) bool { return c.Params != nil }) {
			inputs = "points"
		}
		if i > 0 {
			fmt.Fprintln(w)
		}
		say(w, "%s", strings.Join(append([]string{function}, workedRanges(own)...), ", "))
		t := terminal.NewTable("target", inputs, "runs", "failed", "took", "error", "stopped")
		for _, c := range own {
			t.Add(c.Target, strconv.Itoa(len(c.Sizes)+c.Points), strconv.Itoa(c.Runs), strconv.Itoa(c.Failed),
				units.Seconds(c.WallSeconds), accuracyText(c.Accuracy), c.Stopped)
		}
		if err := t.Write(w); err != nil {
			return err
		}
	}
	return nil
}

// workedRanges gives the ends of the size, or of each parameter, over all targets of one function.
func workedRanges(curves []profile.Summary) []string {
	var all datasets.Params
	for _, c := range curves {
		params := c.Params
		if c.MaxSize > 0 {
			params = datasets.Params{{Name: "sizes", Min: c.MinSize, Max: c.MaxSize}}
		}
		if all == nil {
			all = slices.Clone(params)
		}
		for i, p := range params {
			all[i].Min, all[i].Max = min(all[i].Min, p.Min), max(all[i].Max, p.Max)
		}
	}
	return list.Map(all, func(p datasets.Param) string {
		return p.Name + " " + units.Size(p.Min) + ".." + units.Size(p.Max)
	})
}

func profileNotes(w io.Writer, curves []profile.Summary) error {
	busy := list.Where(curves, func(c profile.Summary) bool { return c.Disturbance.Busy() && c.Settings != nil })
	for _, c := range curves {
		if c.QueueWaitSeconds > 0 {
			say(w, "%s on %s waited %s in the queue.", c.Function, c.Target, units.Seconds(c.QueueWaitSeconds))
		}
		if c.Disturbance.Busy() && (c.Settings == nil || len(busy) == 1) {
			say(w, "%s on %s met a busy machine: %s.", c.Function, c.Target, c.Disturbance)
		}
		if c.Simulated != "" {
			say(w, "%s on %s is simulated: %s", c.Function, c.Target, c.Simulated)
		}
	}
	if len(busy) > 1 {
		worst := slices.MaxFunc(busy, func(a, b profile.Summary) int {
			return cmp.Compare(a.Disturbance.Waited, b.Disturbance.Waited)
		})
		say(w, "%d combinations met a busy machine, most of all %s on %s: %s.", len(busy), worst.Function, worst.Target,
			worst.Disturbance)
	}
	return saturation(w, curves)
}

// saturation says what one instance carries, if any curve was measured under load.
func saturation(w io.Writer, curves []profile.Summary) error {
	if !slices.ContainsFunc(curves, func(c profile.Summary) bool { return c.Saturation != nil }) {
		return nil
	}
	t := terminal.NewTable("function", "target", "size", "saturates at", "throughput", "latency")
	for _, c := range curves {
		for _, s := range c.Saturation {
			calls := fmt.Sprintf("%d in flight", s.Concurrency)
			if !s.Reached {
				calls = "over " + calls
			}
			t.Add(c.Function, c.Target, units.Size(s.Size), calls, units.Rate(s.Throughput), units.Seconds(s.Seconds))
		}
	}
	fmt.Fprintln(w)
	return t.Write(w)
}

// Run gives a profile, its plan, which may be nil, and the HEET of one machine of each type.
func Run(w io.Writer, curves []profile.Summary, plan *segment.Plan, heet *sizing.Assessment) error {
	err := Profile(w, curves)
	fmt.Fprintln(w)
	if plan == nil {
		say(w, "There is no objective, so there is no plan: add `objective` to the spec.")
	} else if err := segments(w, plan); err != nil {
		return err
	}
	machines := units.Few(heet.System.Matrix.MachineTypes)
	if heet.HEETSeconds != nil {
		say(w, "\nWith one machine of each target (%s), an even mix of the matrix's %s runs at %s. "+
			"HEET is %s: the time of a task on as many equal machines with that throughput.",
			machines, counted(len(heet.Mix), "task type"), units.Rate(heet.Throughput), units.Seconds(*heet.HEETSeconds))
	} else {
		say(w, "\nThere is no HEET score: none of %s can run every task type of the matrix.", machines)
	}
	return err
}

func accuracyText(accuracy float64) string {
	if accuracy == 0 {
		return "-"
	}
	return units.Percent(accuracy)
}
