package concurrency

import (
	"fmt"
	"math"
	"sort"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/internal/units"
)

// step is what a ladder adds to its shapes at one concurrency.
type step struct {
	latency, cycle float64 // the log of the measured time over the shape's
	spread         spread  // in units of the mean
	doubt          float64 // about the means
	tailDoubt      float64 // further doubt about single calls
	failures       clean.Failures
}

func (l *Ladder) prepare() {
	l.steps = nil
	for _, r := range l.timed() {
		// As much of a miss as the rung's doubt can explain is taken for noise.
		miss := func(s Shape, seconds float64) float64 {
			off := logRatio(seconds, s.Seconds) - s.slowdown(r.Concurrency)
			return math.Copysign(max(0, math.Abs(off)-r.Doubt), off)
		}
		s := step{
			latency: miss(l.Latency, r.Latency.Mean), cycle: miss(l.Cycle, r.cycle()),
			spread: spreadOf(r.Latency, r.Latency.Mean), tailDoubt: r.TailDoubt,
			failures: r.failures(),
		}
		// Other programs slow all rungs alike, so they are no noise to the shapes. They cost from nothing to their share.
		s.doubt = math.Hypot(r.Doubt, r.Busy/3)
		if r.Windows > 0 {
			s.spread = s.spread.seenIn(r.Calls - r.Failed)
		}
		l.steps = append(l.steps, s)
	}
}

// top is the highest rung that has a time.
func (l *Ladder) top() *Rung { return &l.Rungs[len(l.steps)-1] }

// belowTop returns the place of the nearest rung that is far enough below the top to show a trend, or -1.
func (l *Ladder) belowTop() int {
	const farEnough = 1.3
	top := float64(l.top().Concurrency)
	return sort.Search(len(l.steps), func(i int) bool { return float64(l.Rungs[i].Concurrency)*farEnough > top }) - 1
}

// Saturated reports whether throughput had all but stopped rising at the top of the ladder.
func (l *Ladder) Saturated() bool {
	const flat = 0.2 // a doubling adds under 15%
	i, top := l.belowTop(), l.top()
	return i >= 0 &&
		logRatio(top.Throughput, l.Rungs[i].Throughput) < flat*logRatio(top.Concurrency, l.Rungs[i].Concurrency)
}

// Overloaded reports whether a rung's calls surely failed more often than they do one at a time.
func (l *Ladder) Overloaded(r Rung) bool {
	const rare = 0.001
	return r.Throughput == 0 || r.Failed > 0 && r.failures().SurelyAbove(max(rare, 2*l.Rungs[0].failures().Rate()))
}

// breaks reports whether load makes calls fail at the top of the ladder.
func (l *Ladder) breaks() bool { return l.Overloaded(l.Rungs[len(l.Rungs)-1]) }

// stopsShort reports whether the ladder has nothing to say about a concurrency.
func (l *Ladder) stopsShort(c int) bool {
	return c > l.top().Concurrency && !l.Saturated() && !l.breaks()
}

// reason says why the ladder cannot answer for a concurrency, if it cannot.
func (l *Ladder) reason(c int) string {
	last, size := &l.Rungs[len(l.Rungs)-1], units.Size(l.Size)
	switch {
	case c <= l.top().Concurrency:
	case l.breaks():
		return fmt.Sprintf("at size %s, %d of %d calls failed with %d in flight", size, last.Failed, last.Calls,
			last.Concurrency)
	case !l.Saturated():
		return fmt.Sprintf("size %s was measured only up to %d in flight, where throughput was still rising", size,
			last.Concurrency)
	}
	return ""
}

func (l *Ladder) at(c int) step {
	i := sort.Search(len(l.steps), func(i int) bool { return l.Rungs[i].Concurrency >= c })
	switch {
	case i == len(l.steps):
		return l.above(c)
	case l.Rungs[i].Concurrency == c:
		return l.steps[i]
	}
	low, high := &l.Rungs[i-1], &l.Rungs[i]
	t := logRatio(c, low.Concurrency) / logRatio(high.Concurrency, low.Concurrency)
	s := l.steps[i-1].towards(l.steps[i], t)
	// Throughput is concave in the concurrency, so it lies above the chord between the rungs, and below both the
	// higher rung and the lower one's rate for each caller. That range is taken for three standard deviations.
	chord := lerp(low.Throughput, high.Throughput, float64(c-low.Concurrency)/float64(high.Concurrency-low.Concurrency))
	most := min(max(low.Throughput, high.Throughput), float64(c)/low.cycle())
	s.doubt = math.Hypot(s.doubt, logRatio(most, chord)/3)
	// Calls that queue wait for whole turns, so some can take a turn more than the mean, though not at either rung.
	turn := min(math.Abs(logRatio(high.Latency.Mean, low.Latency.Mean)), math.Exp(-l.Latency.slowdown(c)))
	s.tailDoubt = math.Hypot(s.tailDoubt, turn*math.Sqrt(t*(1-t))/2)
	return s
}

// above continues the ladder. A full instance only makes more calls wait, which is less sure if it has left its shape.
func (l *Ladder) above(c int) step {
	const ifFull, ifNot = 0.05, 0.45 // the doubt that each factor of e in the concurrency adds
	s, top := l.steps[len(l.steps)-1], l.top().Concurrency
	beyond, rate := logRatio(c, top), ifNot
	if l.Saturated() {
		i := l.belowTop()
		rate = ifFull + math.Abs(s.cycle-l.steps[i].cycle)/logRatio(top, l.Rungs[i].Concurrency)
	}
	s.doubt = math.Hypot(s.doubt, rate*beyond)
	return s
}

// towards interpolates, but keeps the higher failure rate: nothing says where between the two it rises.
func (s step) towards(other step, t float64) step {
	return step{
		lerp(s.latency, other.latency, t), lerp(s.cycle, other.cycle, t), s.spread.towards(other.spread, t),
		lerp(s.doubt, other.doubt, t), lerp(s.tailDoubt, other.tailDoubt, t), worse(s.failures, other.failures),
	}
}
