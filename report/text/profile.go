package text

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/schedule/provision"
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
			from, to := units.RoundingLike(c.MinSize, c.MaxSize).Range(c.MinSize, c.MaxSize)
			if c.Params != nil {
				from = strings.Join(list.Map(c.Params, func(p datasets.Param) string { return units.Size(p.Min) }), ",")
				to = strings.Join(list.Map(c.Params, func(p datasets.Param) string { return units.Size(p.Max) }), ",")
			}
			cells = append(cells, from, to, units.Seconds(c.MinSeconds), units.Seconds(c.MaxSeconds))
		}
		t.Add(cells...)
	}
	if len(curves) > mostListed {
		defer say(w, "and %d more rows, which the JSON lists", len(curves)-mostListed)
	}
	several := list.Where(curves[:min(len(curves), mostListed)], func(c datasets.Extent) bool { return c.Params != nil })
	for _, own := range slices.Backward(list.GroupBy(several, func(c datasets.Extent) string { return c.Function })) {
		defer say(w, "The parameters of %s are %s.", own[0].Function, strings.Join(own[0].Params.Names(), ","))
	}
	return t.Write(w)
}

// Profile says how long a call takes on each target, how far that was measured, and why measuring stopped.
func Profile(w io.Writer, curves []profile.Summary, models *model.Set) error {
	if err := profileTables(w, curves, models); err != nil {
		return err
	}
	sayIfBusy(w, curves)
	return saturation(w, curves)
}

func profileTables(w io.Writer, curves []profile.Summary, models *model.Set) error {
	for i, own := range list.GroupBy(curves, func(c profile.Summary) string { return c.Function }) {
		if i > 0 {
			fmt.Fprintln(w)
		}
		heading := "Measured " + own[0].Function
		if slices.ContainsFunc(own, func(c profile.Summary) bool { return c.MaxSize > 1 || c.Params != nil }) {
			heading += " at " + strings.Join(workedRanges(own), ", ")
		}
		say(w, "%s", heading)
		stopped := list.Distinct(own, func(c profile.Summary) string { return whyStopped(c, models) })
		if err := profileTable(own, models, len(stopped) > 1).Write(w); err != nil {
			return err
		}
		if len(stopped) == 1 && stopped[0] != "" {
			say(w, "Stopped: %s.", stopped[0])
		}
		for _, c := range own {
			if c.QueueWaitSeconds > 0 {
				say(w, "%s waited %s in the queue.", c.Target, units.Seconds(c.QueueWaitSeconds))
			}
			if c.Simulated != "" {
				say(w, "%s is simulated: %s", c.Target, c.Simulated)
			}
		}
	}
	return nil
}

// whyStopped explains how a profile can reach its accuracy beside a model error that is larger.
func whyStopped(c profile.Summary, models *model.Set) string {
	m, err := models.Find(c.Function, c.Target)
	if err == nil && c.Disturbance.Busy() && strings.HasPrefix(c.Stopped, "reached") &&
		c.Accuracy > m.Setup.Provenance.Accuracy {
		return c.Stopped + ", apart from what a busy machine adds"
	}
	return c.Stopped
}

// profileTable leaves out the columns that say nothing.
func profileTable(curves []profile.Summary, models *model.Set, withStopped bool) *terminal.Table {
	type summary = profile.Summary
	some := func(is func(summary) bool) bool { return slices.ContainsFunc(curves, is) }
	inputs := "sizes"
	if some(func(c summary) bool { return c.Params != nil }) {
		inputs = "points"
	}
	return tableOf(curves, []column[summary]{
		{"target", true, func(c summary) string { return c.Target }},
		{"a call takes", true, func(c summary) string {
			m, err := models.Find(c.Function, c.Target)
			if err != nil || !m.Fitted() {
				return "never worked"
			}
			return timeSpan(m)
		}},
		{"up to size", some(func(c summary) bool { return c.MaxSize != curves[0].MaxSize }), func(c summary) string {
			return units.RoundingLike(curves[0].MinSize).Down(c.MaxSize)
		}},
		{inputs, some(func(c summary) bool { return len(c.Sizes)+c.Points > 1 }), func(c summary) string {
			return strconv.Itoa(len(c.Sizes) + c.Points)
		}},
		{"runs", true, func(c summary) string { return strconv.Itoa(c.Runs) }},
		{"failed", some(func(c summary) bool { return c.Failed > 0 }), func(c summary) string {
			return strconv.Itoa(c.Failed)
		}},
		{"model error", true, func(c summary) string { return accuracyText(c.Accuracy) }},
		{"stopped", withStopped, func(c summary) string { return whyStopped(c, models) }},
	})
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
		if p.Min == p.Max && p.Name == "sizes" {
			p.Name = "size"
		}
		return p.Name + " " + words.Range(units.RoundingLike(p.Min, p.Max), p.Min, p.Max)
	})
}

func sayIfBusy(w io.Writer, curves []profile.Summary) {
	busy := list.Where(curves, func(c profile.Summary) bool { return c.Disturbance.Busy() })
	if busy == nil {
		return
	}
	worst := slices.MaxFunc(busy, func(a, b profile.Summary) int {
		return cmp.Compare(a.Disturbance.Waited, b.Disturbance.Waited)
	})
	which := ""
	if len(busy) > 1 {
		which = fmt.Sprintf(" for %d targets, and busiest", len(busy))
	}
	say(w, "The machine was busy%s for %s on %s: %s.", which, worst.Function, worst.Target, worst.Disturbance)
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
	say(w, "\nWhat one instance carries. Once it saturates, more calls in flight only add waiting.")
	return t.Write(w)
}

// Run gives the plan, which may be nil, and then the profile that it rests on.
func Run(w io.Writer, curves []profile.Summary, models *model.Set, plan *segment.Plan, traffic ...*provision.Result,
) error {
	if plan == nil {
		return Profile(w, curves, models)
	}
	err := Plan(w, plan, traffic...)
	fmt.Fprintln(w)
	return errors.Join(err, profileTables(w, curves, models), saturation(w, curves))
}

func accuracyText(accuracy float64) string {
	if accuracy == 0 {
		return "-"
	}
	return units.Percent(accuracy)
}
