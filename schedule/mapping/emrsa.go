package mapping

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
)

// emrsa follows Mashayekhy et al.'s energy-aware MapReduce scheduling. It ranks clusters by energy over time, the
// least over a level's tasks (EMRSA-I) or their mean (EMRSA-II), and gives each task, longest first, to the first
// cluster in that order on which it ends in its level's part of the deadline.
// A slow machine of low power may use more energy than a fast one, so [Frugal] ranks by each task's energy.
//
// Departures: maps and reduces are any workflow's levels, and share the machines. The deadline is split among the
// levels as a schedule for speed spends its time, and that schedule is used if this one would be late.
func (in *instance) emrsa(deadline float64, variant Algorithm) Schedule {
	levels, mean := in.levels(), in.meanSeconds()
	fast, ends := in.newPartial(), make([]float64, len(levels))
	for i, level := range levels {
		slices.SortStableFunc(level, func(s, t int) int { return cmp.Compare(mean[t], mean[s]) })
		for _, t := range level {
			fast.placeBest(t, earliestEnd)
			ends[i] = max(ends[i], fast.schedule[t].End, ends[max(i-1, 0)])
		}
	}
	b, makespan := in.newPartial(), fast.schedule.Makespan()
	for i, level := range levels {
		ranked, due := in.byEnergyRate(level, variant == EMRSAII), deadline*cmp.Or(ends[i], 1)/cmp.Or(makespan, 1)
		for _, t := range level {
			if variant == Frugal {
				slices.SortStableFunc(ranked, func(c, d int) int { return cmp.Compare(in.joules(t, c), in.joules(t, d)) })
			}
			a := b.arrival(t)
			inTime := func(c int) bool {
				return in.seconds(t, c) < never && !before(due, b.chooseIn(c, t, &a, earliestEnd).End)
			}
			if at := slices.IndexFunc(ranked, inTime); at >= 0 {
				b.place(t, b.chooseIn(ranked[at], t, &a, earliestEnd).Assignment)
			} else {
				b.placeBest(t, earliestEnd)
			}
		}
	}
	if late := b.schedule.Makespan(); before(deadline, late) && makespan < late {
		return fast.schedule
	}
	return b.schedule
}

func (in *instance) watts(t, c int) float64 {
	return in.Watts[in.Tasks[t].Type][in.Clusters[in.source[c]].Type]
}

// joules is of no use where the task cannot run.
func (in *instance) joules(t, c int) float64 { return in.watts(t, c) * in.seconds(t, c) }

func (in *instance) byEnergyRate(tasks []int, byMean bool) []int {
	return descending(tabulate(in.clusters(), func(c int) float64 {
		least, sum, count := never, 0.0, 0.0
		for _, t := range tasks {
			if in.seconds(t, c) < never {
				least, sum, count = min(least, in.watts(t, c)), sum+in.watts(t, c), count+1
			}
		}
		if byMean && count > 0 {
			return -sum / count
		}
		return -least
	}))
}

// Joules returns the energy that a schedule's tasks use, by [Problem.Watts].
func (p *Problem) Joules(s Schedule) (joules float64) {
	places := p.Places()
	for t, a := range s {
		joules += (a.End - a.Start) * p.Watts[p.Tasks[t].Type][p.Clusters[places[a.Machine].Cluster].Type]
	}
	return joules
}

// WattsOf returns Problem.Watts for a matrix, from each task's joules in one with the same row and column names.
func WattsOf(m, joules *eet.Matrix) ([][]float64, error) {
	return ratios(m, joules, func(watts float64) error {
		if !isTime(watts) {
			return input.Errorf("it can run, and has no energy")
		}
		return nil
	})
}

func (p *Problem) checkWatts() error {
	if p.Watts != nil && len(p.Watts) != len(p.Seconds) {
		return input.Errorf("there must be a row of power for each task type")
	}
	for _, row := range p.Watts {
		for _, c := range p.Clusters {
			if c.Machines > 0 && (c.Type >= len(row) || math.IsNaN(row[c.Type])) {
				return input.Errorf("Options.Watts: cluster %q has no figure", c.Name)
			} else if c.Machines > 0 && !isTime(row[c.Type]) {
				return input.Errorf("the power of cluster %q is negative or too large", c.Name)
			}
		}
	}
	return nil
}
