package policy

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// LATE (Zaharia et al.) is [FCFS] with backups for the tasks that have the longest approximate time to end:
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
		least := upperQuartile(slowness) * (1 - roundoff)
		return slices.DeleteFunc(all, func(one Suspect) bool { return one.Slowness < least })
	}
	return FCFS(c).Speculate(Speculation{TimeLeft: byScore(c), Stragglers: stragglers, SlowAbove: upperQuartile})
}

// upperQuartile interpolates as gonum's stat.LinInterp does. It reorders the figures, and needs no sort.
func upperQuartile(figures []float64) float64 {
	rank := 0.75 * float64(len(figures))
	above := int(math.Ceil(rank)) - 1
	partition(figures, above)
	if short := float64(above+1) - rank; short > 0 && above > 0 {
		return short*slices.Max(figures[:above]) + (1-short)*figures[above]
	}
	return figures[above]
}

// partition moves the figure of rank k to index k, with none larger before it: Hoare's selection.
func partition(figures []float64, k int) {
	for low, high := 0, len(figures)-1; low < high; {
		pivot, i, j := figures[k], low, high
		for i <= j {
			for figures[i] < pivot {
				i++
			}
			for pivot < figures[j] {
				j--
			}
			if i <= j {
				figures[i], figures[j], i, j = figures[j], figures[i], i+1, j-1
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
}
