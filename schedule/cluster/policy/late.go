package policy

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// LATE, by Zaharia et al., is [FCFS] with backups for the tasks that have the longest approximate time to end:
// (1 − score) / (score / elapsed). Only the slowest quarter of tasks get one, and never on the slowest quarter
// of machines.
//
// Departures: a backup must be expected to end first, no task has to run for a minute, and a machine is judged by
// how long its tasks took and not by their sum of progress, which would call an idle machine slow.
func LATE(c *cluster.Cluster) *Scheduler {
	const roundoff = 1e-9
	var slowness []float64
	stragglers := func(all []Suspect) []Suspect {
		slowness = slowness[:0]
		for _, one := range all {
			slowness = append(slowness, one.Slowness)
		}
		slices.Sort(slowness)
		least := upperQuartile(slowness) * (1 - roundoff)
		return slices.DeleteFunc(all, func(one Suspect) bool { return one.Slowness < least })
	}
	return FCFS(c).Speculate(Speculation{TimeLeft: byScore(c), Stragglers: stragglers, SlowAbove: upperQuartile})
}

func upperQuartile(sorted []float64) float64 { return stat.Quantile(0.75, stat.LinInterp, sorted, nil) }
