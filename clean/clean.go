// Package clean turns the repeats of a curve into one point a size, and gives a
// reason for every run that it leaves out.
//
// Runs that waited for a core give way to those that did not: see [Disturbance].
// [Curve] takes each other run as usual, slow or failed. Slow runs that recur stay in the
// mean and the tail, however slow they are, and only a lone spike goes. Failed runs
// give a failure rate, or a [Limit] where a size never works. Both shares are pooled
// over sizes as far as the sizes agree. Cliffs and ramps stay, because no size is judged
// by its trend alone. [Slate] is the stricter cleaning of the SLATE paper.
// [NewSurface] cleans a function of several parameters.
// Package model fits the points.
package clean

import (
	"cmp"
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// Point is the runs of one size that were kept.
type Point struct {
	Size    int64
	Seconds float64 // the expected time of a run, slow runs included
	Runs    int
	Noise   float64 // standard deviation of the log of one usual run, pooled with nearby sizes; 0 if unknown
	Slow    SlowModes
	// Doubt is the standard deviation of the log of Seconds that disturbed runs leave. More such runs do not lower it,
	// and the points of a curve err by it in the same direction.
	Doubt float64
	// Burst is the like that is particular to this size, because its runs met the machine in a few states only.
	Burst float64
}

// Reason says why a run was left out.
type Reason string

// The reasons.
const (
	Spike     Reason = "spike"     // far slower than its repeats or both neighbouring sizes, and not recurring
	Dip       Reason = "dip"       // far faster than its repeats, and not recurring
	Scattered Reason = "scattered" // the paper's rule within a size
	OffTrend  Reason = "off trend" // the paper's rule between sizes
)

// Drop is a timed run that was left out.
type Drop struct {
	Size    int64           `json:"size,omitempty"`
	Seconds float64         `json:"seconds"`
	Reason  Reason          `json:"reason"`
	At      *datasets.Point `json:"at,omitempty"` // in place of Size, with several parameters
}

// Spikes sums up the slow runs that were dropped, if there are several. They are too few and too unlike
// to belong in a mean, but a promise about the slowest calls must allow for them.
type Spikes struct {
	Share        float64 `json:"share"`         // of all runs that finished
	DelaySeconds float64 `json:"delay_seconds"` // the median
}

// Result is a cleaned curve. Every list is in order of size.
type Result struct {
	Points   []Point
	Dropped  []Drop
	Spikes   Spikes
	Noise    float64 // standard deviation of the log of one usual run, over all sizes; 0 with no repeats
	Limits   []Limit
	Failures []Failures // cover the sizes that work; nil if none of their calls failed
	Cold     []int64    // sizes that had only warm-up runs, and whose point is the fastest of them

	Disturbance Disturbance
	Repeat      []int64 // sizes that have only disturbed runs, and are worth another

	// MinSize and MaxSize bound the sizes of Points and the failed sizes of Limits. They are 0 with neither.
	MinSize, MaxSize int64
}

// Curve cleans samples, which it leaves unchanged. Past [MaxSizes] distinct
// sizes, those within 1% of each other count as repeats of one size.
func Curve(samples []datasets.Sample) Result {
	groups, result := working(samples)
	result.clean(groups, samples, true)
	return result
}

// clean makes the points of the groups that work. If neighbours are alike, a lone run can be judged by them.
func (r *Result) clean(groups []group, samples []datasets.Sample, neighboursAlike bool) {
	r.Disturbance.giveWay(groups)
	sizes, delays := sortRuns(groups), []float64(nil)
	if neighboursAlike {
		sizes, delays = r.dropLoneSizes(sizes)
	}
	fitSlowModes(sizes)
	r.summarise(sizes, delays)
	r.allowForBursts(samples)
	r.doubtColdSizes(groups)
	r.doubtDisturbedSizes(groups, samples)
	r.Disturbance.Drift = r.driftOf(samples)
	r.finish(groups)
}

// finish orders the dropped runs and sets the range of sizes. groups are the sizes that work.
func (r *Result) finish(groups []group) {
	slices.SortStableFunc(r.Dropped, func(a, b Drop) int { return cmp.Compare(a.Size, b.Size) })
	include := func(smallest, largest int64) {
		r.MinSize, r.MaxSize = min(cmp.Or(r.MinSize, smallest), smallest), max(r.MaxSize, largest)
	}
	for _, g := range groups {
		if _, kept := r.find(g.size); kept {
			include(g.smallest, g.largest)
		}
	}
	for _, l := range r.Limits {
		include(l.FirstFailed, l.LastFailed)
	}
}

func (r *Result) drop(size int64, reason Reason, seconds ...float64) {
	for _, s := range seconds {
		r.Dropped = append(r.Dropped, Drop{Size: size, Seconds: s, Reason: reason})
	}
}
