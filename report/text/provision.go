package text

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/segment"
)

// PlanForTraffic says what a plan that was fitted to traffic costs in all, and then which target takes which inputs.
func PlanForTraffic(w io.Writer, plan *segment.Plan, r *provision.Result) (err error) {
	say(w, "Traffic: %s.", describeTraffic(r.Summary))
	for _, chosen := range r.Functions {
		f, _ := plan.Function(chosen.Name)
		share, objective := onTime(chosen.OnTime, f.Percentile), units.Seconds(f.ObjectiveSeconds)
		say(w, "\n%s costs %s, idle instances included, and answers %s of requests within %s.",
			f.Name, perHour(chosen.USDPerHour), share, objective)
		if !chosen.Met {
			say(w, "That misses the %g%% that was asked for, and no choice of targets or instances does better.", f.Percentile)
		}
		if chosen.Unplanned > 0 {
			say(w, "The plan has no target for %s, which count as late.", counted(int(chosen.Unplanned), "request"))
		}
		t := terminal.NewTable("plan", "always running", "total cost", "on time", "cold starts")
		add := func(name string, o provision.Outcome) {
			t.Add(name, keptRunning(o), perHour(o.USDPerHour), onTime(o.OnTime, f.Percentile), fmt.Sprint(o.ColdStarts))
		}
		add("this one", chosen.Outcome)
		if chosen.Single != nil && !maps.Equal(chosen.MinInstances, chosen.Single.MinInstances) {
			add("best single target", *chosen.Single)
		}
		add("by the cost of a call", chosen.ByCall)
		err = errors.Join(err, t.Write(w))
		if chosen.Single != nil && chosen.Saving > 0 {
			say(w, "In total it saves %s on the best single target.", units.Percent(chosen.Saving))
		} else if chosen.Saving < 0 {
			say(w, "In total it costs %s than the best single target, which is always late for some rare inputs.",
				words.LessOrMore(chosen.Saving))
		}
	}
	if len(r.Functions) > 1 {
		say(w, "\nTogether they cost %s.", perHour(r.USDPerHour))
	}
	fmt.Fprintln(w)
	return errors.Join(err, segmentsWith(w, plan, func(io.Writer, *segment.Function) {}))
}

func keptRunning(o provision.Outcome) string {
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(o.MinInstances)) {
		counts = append(counts, fmt.Sprintf("%d × %s", o.MinInstances[name], name))
	}
	return strings.Join(counts, ", ")
}
