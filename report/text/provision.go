package text

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/segment"
)

// PlanForTraffic says what to keep running for some traffic and what that costs in all, which target takes which
// inputs, and how other plans would do.
func PlanForTraffic(w io.Writer, plan *segment.Plan, r *provision.Result) error {
	for _, chosen := range r.Functions {
		f, _ := plan.Function(chosen.Name)
		sayProvision(w, f, chosen)
	}
	if len(r.Functions) > 1 {
		say(w, "Together they cost %s.\n", perHour(r.USDPerHour))
	}
	err := segmentsWith(w, plan, func(io.Writer, *segment.Function) {})
	say(w, "\nTraffic: %s.", describeTraffic(r.Summary))
	for _, chosen := range r.Functions {
		f, _ := plan.Function(chosen.Name)
		err = errors.Join(err, otherPlans(w, f, chosen))
	}
	return err
}

func sayProvision(w io.Writer, f *segment.Function, chosen provision.Function) {
	objective, condition := units.Seconds(f.ObjectiveSeconds), ""
	startsAtOnce := func(t *segment.PricedTarget) bool { return t.Candidate && t.ColdStartSeconds == 0 }
	if chosen.ColdStarts > 0 && slices.ContainsFunc(f.Targets, startsAtOnce) {
		condition = ", if instances start in no time"
	}
	if !chosen.Met {
		say(w, "No plan answers %g%% of the requests to %s within %s. This one comes closest.",
			f.Percentile, f.Name, objective)
	}
	say(w, "For %s, %s. That costs %s, idle time included, and answers %s of requests within %s%s.", f.Name,
		whatToRun(chosen.Outcome), perHour(chosen.USDPerHour), onTime(chosen.OnTime, f.Percentile), objective, condition)
	if chosen.Unplanned > 0 {
		say(w, "It has no target for %s, whose inputs were not measured or are too slow on every target. They count as late.",
			counted(int(chosen.Unplanned), "request"))
	}
	if chosen.Single != nil && chosen.Saving > 0 {
		say(w, "It costs %s than the best single target.", words.LessOrMore(chosen.Saving))
	} else if chosen.Saving < 0 {
		say(w, "It costs %s than the best single target, which is always late for some rare inputs.",
			words.LessOrMore(chosen.Saving))
	}
	fmt.Fprintln(w)
}

func whatToRun(o provision.Outcome) string {
	names := slices.Sorted(maps.Keys(o.MinInstances))
	onDemand := list.Where(names, func(name string) bool { return o.MinInstances[name] == 0 })
	switch len(onDemand) {
	case len(names):
		return "keep nothing running and start instances as requests come"
	case 0:
		return "keep " + keptRunning(o) + " running and start more as needed"
	}
	return "keep " + keptRunning(o) + " running and start more, or " + units.Few(onDemand) + ", as needed"
}

func keptRunning(o provision.Outcome) string {
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(o.MinInstances)) {
		if count := o.MinInstances[name]; count > 0 {
			counts = append(counts, fmt.Sprintf("%d × %s", count, name))
		}
	}
	if counts == nil {
		return "nothing"
	}
	return strings.Join(counts, " + ")
}

func otherPlans(w io.Writer, f *segment.Function, chosen provision.Function) error {
	t := terminal.NewTable("plan for "+f.Name, "always running", "total cost", "on time", "instances started")
	add := func(name string, o provision.Outcome) {
		t.Add(name, keptRunning(o), perHour(o.USDPerHour), onTime(o.OnTime, f.Percentile), fmt.Sprint(o.ColdStarts))
	}
	add("this one", chosen.Outcome)
	if chosen.Single != nil && !maps.Equal(chosen.MinInstances, chosen.Single.MinInstances) {
		for name := range chosen.Single.MinInstances {
			add(name+" alone", *chosen.Single)
		}
	}
	if !maps.Equal(chosen.MinInstances, chosen.ByCall.MinInstances) {
		add("made without traffic", chosen.ByCall)
	}
	return t.Write(w)
}
