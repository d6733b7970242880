package compare

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

// clockGrain is the best that any ratio is known.
const clockGrain = 0.001

// The two sides, as indexes.
const oldSide, newSide = 0, 1

// runPair is a run of each side at one size, made one right after the other.
type runPair struct {
	runs  [2]datasets.Sample
	start int // of the functions; pairs with the same one are not independent
}

func timed(s datasets.Sample) bool { return s.Status == datasets.OK && s.Seconds > 0 }

// pairedTimes is the times of one size, with an entry on each side for every start.
type pairedTimes [2][]float64

// timesOf returns the times of the pairs in which both runs gave one.
func timesOf(pairs []runPair, adds float64) (times pairedTimes) {
	pairs = list.Where(pairs, func(p runPair) bool { return timed(p.runs[oldSide]) && timed(p.runs[newSide]) })
	for side := range times {
		seconds := corrected(list.Map(pairs, func(p runPair) datasets.Sample { return p.runs[side] }), adds)
		for from, to := 0, 1; to <= len(pairs); to++ {
			if to == len(pairs) || pairs[to].start != pairs[from].start {
				times[side], from = append(times[side], stat.Mean(seconds[from:to], nil)), to
			}
		}
	}
	return times
}

// corrected takes off each run the part of its wait for a core that adds to its time. Both sides get the same
// treatment, so a wrong part can cost pairs, but favours neither.
//
// A wait is now and then misjudged, so a run that waited is kept near the others, unless it is a plain stall.
func corrected(runs []datasets.Sample, adds float64) []float64 {
	const fewest, deviations, leastReach, stall = 5, 4, 0.04, 1.5 // median absolute deviations; factors
	seconds := list.Map(runs, func(s datasets.Sample) float64 { return s.Seconds * math.Pow(1-clean.Wait(s), adds) })
	if len(runs) < fewest || adds == 0 {
		return seconds
	}
	usual := list.Median(seconds)
	reach := deviations * list.Median(list.Map(seconds, func(s float64) float64 { return math.Abs(s - usual) }))
	reach = max(reach, leastReach*usual)
	for i, s := range seconds {
		if clean.Wait(runs[i]) > 0 && s < stall*usual {
			seconds[i] = min(max(s, usual-reach), usual+reach, runs[i].Seconds)
		}
	}
	return seconds
}

func (t pairedTimes) count() int { return len(t[oldSide]) }

func (t pairedTimes) mean(side int) float64 { return stat.Mean(t[side], nil) }

// ratio returns the log of the ratio of the mean times, so that stalls count in full. Its variance is by the delta
// method, from the differences within pairs: what slows both runs of a pair cancels. One pair has none.
func (t pairedTimes) ratio(at datasets.Point) ratio {
	before, after, n := t.mean(oldSide), t.mean(newSide), float64(t.count())
	r := ratio{at: at, max: at[0], log: math.Log(after / before), weight: 1, freedom: n - 1}
	r.oldRuns, r.newRuns = t.count(), t.count()
	for i := range t[oldSide] {
		r.variance += square(t[newSide][i]/after-t[oldSide][i]/before) / n / max(1, n-1)
	}
	r.variance += square(clockGrain) / n
	return r
}
