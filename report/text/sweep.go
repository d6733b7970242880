package text

import (
	"fmt"
	"io"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/sweep"
)

// FleetSweep writes how well HEET and the plain means predict the makespans of many fleets.
func FleetSweep(w io.Writer, r *sweep.Result) error {
	source := "simulated"
	if r.Measured {
		source = "measured"
	}
	if r.Sampled {
		say(w, "The makespans of a sample of %s, %s:", counted(len(r.Points), "fleet"), source)
	} else {
		say(w, "The makespans of %s, %s:", counted(len(r.Points), "fleet"), source)
	}
	t := terminal.NewTable("predicted by", "mean error", "pairs of fleets in the right order")
	for _, m := range r.Measures {
		t.Add(m.Name, fmt.Sprintf("%.1f%%", 100*m.Error), fmt.Sprintf("%.1f%%", 100*m.Ordered))
	}
	err := t.Write(w)
	if best := r.Cheapest; best != nil {
		say(w, "\nThe cheapest of them that delivers %s is %s: %s for %s.", units.Rate(r.Goal),
			fleetCounts(r.Matrix, best.Counts), units.Rate(best.Throughput), perHour(*best.USDPerHour))
	} else if r.Goal > 0 {
		say(w, "\nNone of them delivers %s.", units.Rate(r.Goal))
	}
	return err
}
