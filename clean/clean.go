// Package clean turns the repeats of a curve into one point a size, and gives a
// reason for every run that it leaves out.
//
// [Curve] deletes only what does not come back. A lone spike goes. A slow mode
// that recurs stays in the mean, and so do cliffs and ramps, because no size is
// judged by its trend alone. [Slate] is the stricter cleaning of the SLATE paper.
// Both also say at which sizes the function fails. Package model fits the points.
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
	Slow    SlowMode
}

// SlowMode is a recurring kind of run that takes longer than the usual one. The zero value is none.
type SlowMode struct {
	Share  float64 // of all runs
	Factor float64 // its mean time over the usual run's
	Spread float64 // standard deviation of the log of a slow run
}

// Lift returns the expected time over the usual run's time.
func (s SlowMode) Lift() float64 { return 1 + s.Share*(s.Factor-1) }

// Reason says why a run was left out.
type Reason string

// The reasons.
const (
	Spike      Reason = "spike"           // far slower than its repeats or both neighbouring sizes, and not recurring
	Dip        Reason = "dip"             // far faster than its repeats, and not recurring
	Unreliable Reason = "unreliable size" // most runs of its size failed
	Scattered  Reason = "scattered"       // the paper's rule within a size
	OffTrend   Reason = "off trend"       // the paper's rule between sizes
)

// Drop is a timed run that was left out.
type Drop struct {
	Size    int64   `json:"size"`
	Seconds float64 `json:"seconds"`
	Reason  Reason  `json:"reason"`
}

// Result is a cleaned curve. Every list is in order of size.
type Result struct {
	Points  []Point
	Dropped []Drop
	Noise   float64 // standard deviation of the log of one usual run, over all sizes; 0 with no repeats
	Limits  []Limit
	Flaky   int // failed runs that condemn no size

	// MinSize and MaxSize bound the sizes of Points and the failed sizes of Limits. They are 0 with neither.
	MinSize, MaxSize int64
}

// Curve cleans samples, which it leaves unchanged. Past [MaxSizes] distinct
// sizes, those within 1% of each other count as repeats of one size.
func Curve(samples []datasets.Sample) Result {
	groups, result := working(samples)
	sizes := sortRuns(groups)
	setStallsApart(sizes)
	settleSlowRuns(sizes)
	sizes = result.dropLoneSizes(sizes)
	result.summarise(sizes)
	result.finish(groups)
	return result
}

// finish orders the dropped runs and sets the range of sizes. groups are the sizes that work.
func (r *Result) finish(groups []group) {
	slices.SortStableFunc(r.Dropped, func(a, b Drop) int { return cmp.Compare(a.Size, b.Size) })
	include := func(smallest, largest int64) {
		r.MinSize, r.MaxSize = min(cmp.Or(r.MinSize, smallest), smallest), max(r.MaxSize, largest)
	}
	for _, g := range groups {
		if _, kept := slices.BinarySearchFunc(r.Points, g.size, func(p Point, size int64) int { return cmp.Compare(p.Size, size) }); kept {
			include(g.smallest, g.largest)
		}
	}
	for _, l := range r.Limits {
		include(l.FirstFailed, l.LastFailed)
	}
}

func (r *Result) drop(size int64, reason Reason, seconds ...float64) {
	for _, s := range seconds {
		r.Dropped = append(r.Dropped, Drop{size, s, reason})
	}
}
