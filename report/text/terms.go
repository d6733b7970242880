package text

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/segment"
)

// PlanTerms follows [Plan] with how it was made, in the terms of the files and the papers.
func PlanTerms(w io.Writer, plan *segment.Plan, traffic ...*provision.Result) (err error) {
	var group []string
	for _, f := range plan.Functions {
		p := worded(f, traffic...)
		if kept := words.Listed(p.Kept()); kept != "" && len(plan.Functions) > 1 {
			group = append(group, kept+" for "+f.Name)
		} else if kept != "" {
			group = append(group, kept)
		}
		if _, chosen := p.Fitted(); chosen != nil {
			say(w, "\nWays to serve the traffic of %s", f.Name)
			err = errors.Join(err, alternatives(chosen, f.Percentile).Write(w))
		}
	}
	say(w, "\nA segment is a range of inputs with one target. A target qualifies where its upper bound, the time within "+
		"which enough calls finish, meets the objective, which is the deadline. The cheapest that qualifies wins. "+
		"Where none does, the segment is infeasible.")
	if group != nil {
		say(w, "\nThe minimum instance group is what stays running: %s.", strings.Join(group, "; "))
	}
	if plan.GroupUSDPerHour > 0 && traffic == nil {
		say(w, "%s That charge is the request cost.", words.RequestCost(plan))
	}
	return err
}

func alternatives(chosen *provision.Function, percentile float64) *terminal.Table {
	t := terminal.NewTable("plan", "kept running", "total cost", "on time", "instances started")
	add := func(name string, o provision.Outcome) {
		var kept []string
		for _, target := range slices.Sorted(maps.Keys(o.MinInstances)) {
			if count := o.MinInstances[target]; count > 0 {
				kept = append(kept, fmt.Sprintf("%d × %s", count, target))
			}
		}
		t.Add(name, cmp.Or(strings.Join(kept, " + "), "nothing"), perHour(o.USDPerHour), onTime(o.OnTime, percentile),
			fmt.Sprint(o.ColdStarts))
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
	return t
}

// MatrixTerms shows the matrix that a run leaves for schedulers, and scores it if it has several machine types.
func MatrixTerms(w io.Writer, a *sizing.Assessment) error {
	m := a.System.Matrix
	say(w, "\nThe EET (expected execution time) matrix is for schedulers. "+
		"Each row is a task type: here, a function at one size.")
	err := Matrix(w, m)
	for _, caveat := range m.Caveats {
		say(w, "%s.", caveat)
	}
	switch machines := units.Few(m.MachineTypes); {
	case len(m.MachineTypes) == 1:
	case a.HEETSeconds == nil:
		say(w, "\nThere is no HEET score, because none of %s can run every task type.", machines)
	default:
		say(w, "\nOne machine of each target (%s) together finish %s of an even mix of these tasks. So would %d "+
			"identical machines that took %s a task. That time is the fleet's HEET score: lower is better.",
			machines, units.Rate(a.Throughput), len(m.MachineTypes), units.Seconds(*a.HEETSeconds))
	}
	return err
}
