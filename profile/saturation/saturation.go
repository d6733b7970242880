// Package saturation decides which sizes to measure with how many calls in flight. It has no clock, does no I/O and
// keeps no state: [Next] gives the next window of load from those so far, so replaying them resumes a profile.
//
//  1. Climb a ladder at the smallest and the largest size: double the calls in flight until the throughput
//     has been flat for two steps, or calls fail.
//  2. Add each ladder's knee, where more calls start only to wait, or close in on where calls begin to fail.
//  3. Add a ladder between the first two, and measure every point again.
//  4. Add a ladder between any two that clearly gain differently from concurrency.
//  5. Repeat the points whose windows disagree.
//
// Package sampling has chosen the sizes to pick from, one call at a time. Package profile makes the calls.
package saturation

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// Options says what may be measured, and how well.
type Options struct {
	Sizes       []Size // those that work one call at a time, ascending
	Listed      bool   // the user chose the sizes, so each of a few gets a ladder
	Concurrency Concurrency

	Accuracy       float64 // the relative standard error of a point's throughput to stop at
	BudgetSeconds  float64 // wall time for all windows
	TimeoutSeconds float64 // for a call
}

// Size is a size with the wall time of a call that has the instance to itself.
type Size struct {
	Size    int64
	Seconds float64
}

// Window is a load to measure, for at least both Seconds and Calls.
type Window struct {
	Size        int64
	Concurrency int
	Seconds     float64
	Calls       int
}

// Stop is why there is no next window.
type Stop uint8

// The reasons to stop.
const (
	NotYet      Stop = iota // there is a next window
	Done                    // every ladder is complete, and its points have been repeated
	Unrepeated              // the budget ended after the ladders were complete
	OutOfBudget             // it ended before
)

const (
	mostLadders = 9
	mostWindows = 6 // at one point
)

// Next returns the window to measure after the given ones, which took spentSeconds.
func Next(opts Options, loads []datasets.Load, spentSeconds float64) (Window, Stop) {
	if len(opts.Sizes) == 0 {
		return Window{}, Done
	}
	ladders, whole := opts.ladders(loads)
	stop := Done
	if !whole {
		stop = OutOfBudget
	}
	affordable := func(l *ladder, concurrency int) (Window, bool) {
		window, seconds := opts.window(l, concurrency)
		return window, spentSeconds+seconds <= opts.BudgetSeconds
	}
	for _, l := range ladders {
		if concurrency := l.next(opts); concurrency > 0 {
			if window, ok := affordable(l, concurrency); ok {
				return window, NotYet
			}
			stop = OutOfBudget
		}
	}
	// The least measured come first, so that a point's windows lie apart in time.
	for windows := 1; windows < mostWindows; windows++ {
		for _, l := range ladders {
			for _, p := range l.points {
				if len(p.throughputs) != windows || p.timedOut || windows > 1 && !(p.doubt() > opts.Accuracy) {
					continue
				}
				if window, ok := affordable(l, p.concurrency); ok {
					return window, NotYet
				}
				stop = max(stop, Unrepeated)
			}
		}
	}
	return Window{}, stop
}

// ladders returns the ladders so far and those to begin, in the order to work on them. It reports whether the
// budget lets them reach the largest size.
func (o Options) ladders(loads []datasets.Load) (ladders []*ladder, whole bool) {
	const leastCalls = 20 // that a ladder takes, one after the other
	top := len(o.Sizes) - 1
	for top > 0 && leastCalls*o.Sizes[top].Seconds > o.BudgetSeconds/2 {
		top--
	}
	for i, size := range o.Sizes {
		l := newLadder(i, size, loads)
		if i == 0 || i == top || len(l.points) > 0 || i < top && o.Listed && len(o.Sizes) <= mostLadders {
			ladders = append(ladders, l)
		}
	}
	if between := o.between(ladders); between > 0 {
		ladders = append(ladders, newLadder(between, o.Sizes[between], loads))
	}
	// The ends come first: the model answers only between ladders.
	inner := func(l *ladder) int { return min(l.index, top-l.index, 1) }
	slices.SortStableFunc(ladders, func(a, b *ladder) int { return inner(a) - inner(b) })
	return ladders, top == len(o.Sizes)-1
}

// between returns the index of a size to begin a ladder at, or 0. It lies between the neighbours that differ most.
func (o Options) between(ladders []*ladder) (index int) {
	const alike = 1.15                                     // the ratio of two gains from concurrency
	widest, bendless := math.Log(alike), len(ladders) == 2 // two alone cannot show a bend
	if len(ladders) >= mostLadders || !bendless && slices.ContainsFunc(ladders, (*ladder).unrepeated) {
		return 0
	}
	for i := 1; i < len(ladders); i++ {
		low, high := ladders[i-1], ladders[i]
		gap := math.Abs(math.Log(low.gain()/high.gain())) - 2*math.Hypot(low.doubtOfGain(), high.doubtOfGain())
		apart := high.Size.Size > 2*low.Size.Size || high.Seconds > 1.5*low.Seconds
		if high.index-low.index < 2 || !bendless && !(apart && gap > widest) {
			continue
		}
		// How a call shares an instance follows from how much of it is work, which its time shows better than its size.
		middle := math.Sqrt(low.Seconds * high.Seconds)
		distance := func(s Size) float64 { return math.Abs(math.Log(s.Seconds / middle)) }
		inside := o.Sizes[low.index+1 : high.index]
		nearest := slices.MinFunc(inside, func(a, b Size) int { return cmp.Compare(distance(a), distance(b)) })
		index, widest = slices.Index(o.Sizes, nearest), gap
	}
	return index
}

// window sizes a window, and estimates the wall time that it will take.
func (o Options) window(l *ladder, concurrency int) (Window, float64) {
	const (
		usualSeconds = 0.25 // which spans many of the scheduler's and the collector's cycles
		leastSeconds = 0.02
		usualCalls   = 60  // so that two windows have a 99th percentile
		usualWindows = 100 // in a profile
	)
	share, throughput := o.BudgetSeconds/usualWindows, l.expectedThroughput(concurrency)
	w := Window{Size: l.Size.Size, Concurrency: concurrency, Seconds: max(min(usualSeconds, share), leastSeconds)}
	w.Calls = max(concurrency, 2, int(min(float64(max(usualCalls, 2*concurrency)), share*throughput)))
	round := float64(concurrency) / throughput // the ramp takes one, and so do the calls in flight at the end
	return w, max(w.Seconds/5, round) + max(w.Seconds, float64(w.Calls)/throughput) + round
}
