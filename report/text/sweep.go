package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/sweep"
)

// FleetSweep writes how well HEET and the plain means predict the makespans of many fleets.
func FleetSweep(w io.Writer, r *sweep.Result) error {
	if best := r.Cheapest; best != nil {
		say(w, "The cheapest of these fleets that finishes %s tasks a second is %s. It finishes %s, for %s.\n",
			units.Amount(r.Goal), fleetWords(r.Matrix.MachineTypes, best.Counts),
			units.Amount(best.Throughput), perHour(*best.USDPerHour))
	} else if r.Goal > 0 {
		say(w, "None of these fleets finishes %s tasks a second.\n", units.Amount(r.Goal))
	}
	fleets := counted(len(r.Points), "simulated fleet")
	if r.Measured {
		fleets = counted(len(r.Points), "measured fleet")
	} else if r.Sampled {
		fleets = "a sample of " + fleets
	}
	best := slices.MinFunc(r.Measures, func(a, b sweep.Measure) int { return cmp.Compare(a.Error, b.Error) })
	say(w, "Over %s, the time for a batch of tasks (the makespan) is best predicted by the formula %q.", fleets, best.Name)
	t := terminal.NewTable("formula", "mean error", "pairs of fleets in the right order")
	for _, m := range r.Measures {
		t.Add(m.Name, fmt.Sprintf("%.1f%%", 100*m.Error), fmt.Sprintf("%.1f%%", 100*m.Ordered))
	}
	err := t.Write(w)
	say(w, "HEET goes by the fleet's throughput alone, and the expected makespan adds the wait for the last tasks. "+
		"The means are plain averages of the matrix's times.")
	return err
}
