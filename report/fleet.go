package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// fleet is the section about the EET matrix.
type fleet struct {
	Shape   string
	Facts   []fact
	Remarks []string
	Charts  []*chart

	system  eet.System
	targets []*target // one a column
}

func (r *Report) describeFleet(ctx context.Context, in Input) error {
	m := in.Matrix
	if m == nil {
		return nil
	}
	f := &fleet{system: eet.System{Matrix: m, Fleet: in.Fleet, Mix: in.Mix}}
	if in.Fleet == nil {
		f.system.Fleet = m.OneOfEach()
	}
	if in.Mix == nil {
		f.system.Mix = m.DefaultMix()
	}
	if err := f.system.Check(); err != nil {
		return err
	}
	f.targets = list.Map(m.MachineTypes, r.targets.named)
	f.Shape = count(len(m.TaskTypes), "task type") + " on " + count(len(m.MachineTypes), "machine type")
	f.score()
	if m.Concurrency != nil {
		f.Remarks = append(f.Remarks,
			"Machines run several tasks at once, so a cell is the time between two finished tasks, not a latency.")
	}
	f.Charts = []*chart{f.heatMap()}
	if frontier, err := f.frontier(ctx, in.FleetPrices); err != nil {
		f.Remarks = append(f.Remarks, fmt.Sprintf("There is no chart of the cheapest fleets: %v.", err))
	} else {
		f.Charts = append(f.Charts, frontier)
	}
	r.fleet = f
	return ctx.Err()
}

// machines gives "2 × cpu and 1 × gpu".
func (f *fleet) machines(counts eet.Fleet) string {
	const mostSpelledOut = 3
	if len(counts) > mostSpelledOut && slices.Equal(counts, f.system.Matrix.OneOfEach()) {
		return "one machine of each type"
	}
	var parts []string
	for j, n := range counts {
		if n > 0 {
			parts = append(parts, grouped(n)+" × "+f.targets[j].Label())
		}
	}
	return listed(parts)
}

func (f *fleet) score() {
	score, mix := f.system.Score(), "the given mix of tasks"
	if slices.Min(f.system.Mix) == slices.Max(f.system.Mix) {
		mix = "an even mix of tasks"
	}
	fleet := fmt.Sprintf("%s, on %s from one shared queue", f.machines(f.system.Fleet), mix)
	if score.Throughput == 0 {
		f.Remarks = []string{"HEET is not defined for " + fleet + ": no machine of it can run " +
			listed(f.system.Stranded()) + "."}
		return
	}
	if f.system.Fleet.Machines() == 1 { // its HEET would only be its mean time
		f.Facts = []fact{{units.Amount(score.Throughput), "tasks a second"}}
		f.Remarks = []string{"The figure is for " + fleet + "."}
		return
	}
	f.Facts = []fact{
		{units.Seconds(score.HEETSeconds), "HEET"},
		{units.Seconds(score.SHEETSeconds), "S-HEET"},
		{units.Amount(score.Throughput), "tasks a second"},
	}
	f.Remarks = []string{"The figures are for " + fleet + ". The same number of identical machines would be as fast if " +
		"each took the HEET time for a task. S-HEET is that time divided by the number of machines. Lower is better."}
	if names := f.system.Selective(); names != nil {
		f.Remarks = append(f.Remarks,
			"A machine that cannot run every task type takes the oldest task that it can: "+listed(names)+".")
	}
}
