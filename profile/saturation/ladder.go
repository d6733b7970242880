package saturation

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

// ladder is the windows of one size.
type ladder struct {
	Size
	index  int      // in [Options.Sizes]
	points []*point // by concurrency, ascending
}

// point is the windows of one size and concurrency.
type point struct {
	concurrency   int
	throughputs   []float64
	calls, failed int
	timedOut      bool
}

func newLadder(index int, size Size, loads []datasets.Load) *ladder {
	l := &ladder{Size: size, index: index}
	for _, load := range loads {
		if load.Size != size.Size {
			continue
		}
		at, found := l.find(load.Concurrency)
		if !found {
			l.points = slices.Insert(l.points, at, &point{concurrency: load.Concurrency})
		}
		p := l.points[at]
		p.throughputs = append(p.throughputs, load.Throughput())
		p.calls, p.failed, p.timedOut = p.calls+load.Calls, p.failed+load.Failed, p.timedOut || load.TimedOut > 0
	}
	return l
}

func (l *ladder) find(concurrency int) (at int, found bool) {
	return slices.BinarySearchFunc(l.points, concurrency, func(p *point, c int) int { return p.concurrency - c })
}

func (p *point) throughput() float64  { return list.Median(p.throughputs) }
func (p *point) failureRate() float64 { return float64(p.failed) / float64(p.calls) }

// doubt is the relative standard error of a point's throughput. It is NaN after one window.
func (p *point) doubt() float64 {
	mean, deviation := stat.MeanStdDev(p.throughputs, nil)
	return deviation / mean / math.Sqrt(float64(len(p.throughputs)))
}

func (l *ladder) unrepeated() bool {
	once := func(p *point) bool { return len(p.throughputs) == 1 && !p.timedOut }
	return l.points == nil || slices.ContainsFunc(l.points, once)
}

// doubtOfGain takes the ladder's points to be alike in their noise, which two windows each would not show.
func (l *ladder) doubtOfGain() float64 {
	var variances []float64
	for _, p := range l.points {
		if doubt := p.doubt(); doubt >= 0 {
			variances = append(variances, doubt*doubt)
		}
	}
	return math.Sqrt(2 * stat.Mean(variances, nil))
}

// overloaded reports whether clearly more calls fail at a point than do one at a time.
func (l *ladder) overloaded(p *point) bool {
	const margin = 0.05
	return p.timedOut || p.failed == p.calls || p.failureRate() > 2*l.points[0].failureRate()+margin
}

// peak is the highest throughput up to a concurrency.
func (l *ladder) peak(upTo int) (peak float64) {
	for _, p := range l.points {
		if p.concurrency <= upTo && !l.overloaded(p) {
			peak = max(peak, p.throughput())
		}
	}
	return peak
}

// gain is how many calls the instance in effect serves at once. It is NaN until one at a time has been measured.
func (l *ladder) gain() float64 { return l.peak(math.MaxInt) / l.peak(1) }

// expectedThroughput errs on the low side: it takes it that further calls only wait.
func (l *ladder) expectedThroughput(concurrency int) float64 {
	if peak := l.peak(concurrency); peak > 0 {
		return peak
	}
	return 1 / l.Seconds
}

// next returns the concurrency that the ladder lacks, or 0.
func (l *ladder) next(opts Options) int {
	const flat = 1.05 // the gain from two doublings
	sampled, rungs := len(opts.Concurrency.List) == 0, opts.Concurrency.rungs()
	for i, rung := range rungs {
		at, found := l.find(rung)
		switch {
		// Calls that time out tell nothing new, at great cost. A list's are tried, since the user asked.
		case !found && sampled && rung > 1 && float64(rung)/l.expectedThroughput(rung) > opts.TimeoutSeconds:
			return l.knee(opts.Concurrency, rungs)
		case !found:
			return rung
		case l.overloaded(l.points[at]) && sampled:
			return l.edge(opts.Concurrency)
		case l.points[at].timedOut:
			return 0
		case sampled && i >= 2 && l.peak(rung) <= flat*l.peak(rungs[i-2]):
			return l.knee(opts.Concurrency, rungs)
		}
	}
	if !sampled {
		return 0
	}
	return l.knee(opts.Concurrency, rungs)
}

// knee returns the concurrencies on either side of the gain in turn, unless one near them has been measured.
func (l *ladder) knee(asked Concurrency, rungs []int) int {
	const near, mostExtra = 0.1, 2
	extra := list.Where(l.points, func(p *point) bool { return !slices.Contains(rungs, p.concurrency) })
	gain, top := l.gain(), l.points[len(l.points)-1].concurrency
	for _, knee := range []float64{math.Round(gain), math.Ceil(gain * (1 - near))} {
		isNear := func(p *point) bool { return math.Abs(float64(p.concurrency)-knee) < near*knee }
		if len(extra) < mostExtra && knee >= float64(asked.Min) && gain < (1-near)*float64(top) &&
			!slices.ContainsFunc(l.points, isNear) {
			return int(knee)
		}
	}
	return 0
}

// edge halves the gap between the last concurrency that works and the first that is overloaded.
func (l *ladder) edge(asked Concurrency) int {
	const near = 1.15
	at := slices.IndexFunc(l.points, l.overloaded)
	if at == 0 {
		return 0
	}
	works, fails := max(l.points[at-1].concurrency, asked.Min), l.points[at].concurrency
	if fails-works < 2 || float64(fails) < near*float64(works) || l.points[at].timedOut {
		return l.knee(asked, asked.rungs())
	}
	return (works + fails) / 2
}
