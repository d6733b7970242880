package concurrency

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

// Fit makes a model of a curve's loads, or returns nil if none has a concurrency above 1. Alone gives the time of a
// lone call at a size. Loads at a size where it gives 0, and those that are not valid, are left out.
func Fit(curve datasets.Curve, alone func(size int64) Alone) *Model {
	loads := list.Where(curve.Loads, func(l datasets.Load) bool { return l.Validate() == nil && l.Calls > 0 })
	slices.SortStableFunc(loads, func(a, b datasets.Load) int {
		return cmp.Or(cmp.Compare(a.Size, b.Size), cmp.Compare(a.Concurrency, b.Concurrency))
	})
	m, drift := &Model{Max: min(curve.Setup.MaxConcurrency, datasets.MaxConcurrency)}, driftOf(loads)
	for _, windows := range list.GroupBy(loads, func(l datasets.Load) int64 { return l.Size }) {
		l := &Ladder{Size: windows[0].Size, Alone: alone(windows[0].Size)}
		if l.Alone.Seconds > 0 && l.fit(windows, drift) {
			m.Ladders, m.Max = append(m.Ladders, l), max(m.Max, l.Rungs[len(l.Rungs)-1].Concurrency)
		}
	}
	if m.Ladders == nil {
		return nil
	}
	m.chooseBlend()
	return m
}

// fit reports whether the windows say anything about more than one call in flight.
func (l *Ladder) fit(windows []datasets.Load, drift float64) bool {
	l.Rungs = []Rung{l.Alone.rung()}
	for _, same := range list.GroupBy(windows, func(w datasets.Load) int { return w.Concurrency }) {
		r := rungOf(same, drift)
		if r.Concurrency > 1 {
			l.Rungs = append(l.Rungs, r)
		} else if r.Throughput > 0 {
			l.Rungs[0] = r
		}
		if r.Throughput == 0 && r.Concurrency > 1 {
			break
		}
	}
	// An instance that refuses calls keeps the others' latency down, which says nothing of the rungs below.
	l.Latency = fitShape(slices.DeleteFunc(l.timed(), l.Overloaded), func(r Rung) float64 { return r.Latency.Mean })
	l.Cycle = fitShape(l.timed(), Rung.cycle)
	l.prepare()
	return len(l.Rungs) > 1
}

func (l *Ladder) timed() []Rung {
	return list.Where(l.Rungs, func(r Rung) bool { return r.Throughput > 0 })
}

// rung stands in for a concurrency of 1 that was not measured as a load.
func (a Alone) rung() Rung {
	const unlike = 0.05 // calls made back to back are not quite the same
	times := datasets.NewTimes(a.Seconds, func(share float64) float64 {
		return math.Sqrt(a.Low*a.High) * math.Exp(a.spread()*scoreOf(min(max(share, 1e-4), 1-1e-4)))
	})
	return Rung{Concurrency: 1, Throughput: 1 / a.Seconds, Latency: times, Doubt: unlike}
}

func answered(w datasets.Load) bool { return w.Calls > w.Failed }

func logLatency(w datasets.Load) float64 { return math.Log(w.Latency.Mean) }

func rungOf(windows []datasets.Load, drift float64) Rung {
	r := Rung{Concurrency: windows[0].Concurrency, Windows: len(windows)}
	r.Busy = min(max(datasets.BusyShare(windows), 0), 1)
	var seconds, firstByte float64
	for _, w := range windows {
		r.Calls, r.Failed = r.Calls+w.Calls, r.Failed+w.Failed
		seconds, firstByte = seconds+w.Seconds, firstByte+w.FirstByte.Mean*float64(w.Calls-w.Failed)
	}
	windows, calls := list.Where(windows, answered), float64(r.Calls-r.Failed)
	if windows == nil {
		return r
	}
	r.Throughput, r.Latency, r.FirstByte = calls/seconds, pooled(windows), firstByte/calls
	// The windows' own disagreement, with that of the whole curve counting as one more.
	n, variance := float64(len(windows)), drift*drift
	if n > 1 {
		variance = (variance + (n-1)*stat.Variance(list.Map(windows, logLatency), nil)) / n
		tails := list.Map(windows, func(w datasets.Load) float64 { return logRatio(w.Latency.P95, w.Latency.Mean) })
		r.TailDoubt = stat.StdDev(tails, nil) / math.Sqrt(n)
	}
	noise := logRatio(r.Latency.P90, r.Latency.P10) / (2 * scoreOf(0.9))
	r.Doubt = math.Sqrt(max(variance/n, noise*noise/calls))
	return r
}

// driftOf is the typical standard deviation of the log latency between windows at one size and concurrency.
func driftOf(loads []datasets.Load) float64 {
	const assumed = 0.03 // counts as one repeat
	squares, repeats := assumed*assumed, 1.0
	point := func(w datasets.Load) [2]int64 { return [2]int64{w.Size, int64(w.Concurrency)} }
	for _, windows := range list.GroupBy(list.Where(loads, answered), point) {
		if more := float64(len(windows) - 1); more > 0 {
			squares, repeats = squares+more*stat.Variance(list.Map(windows, logLatency), nil), repeats+more
		}
	}
	return math.Sqrt(squares / repeats)
}

// chooseBlend takes the blend that best predicts each ladder from its two neighbours.
func (m *Model) chooseBlend() {
	const usual, tieBreak = 0.25, 0.003
	least := math.Inf(1)
	for blend := 0.0; blend <= 1; blend += 0.25 {
		loss := tieBreak * (blend - usual) * (blend - usual)
		for i := 1; i+1 < len(m.Ladders); i++ {
			l := m.Ladders[i]
			g := newGap(m.Ladders[i-1], m.Ladders[i+1], l.Size, l.Alone, blend)
			for _, r := range l.timed() {
				off := logRatio(g.predict(r.Concurrency).Throughput, r.Throughput)
				loss += off * off / float64(len(l.Rungs))
			}
		}
		if loss < least {
			m.Blend, least = blend, loss
		}
	}
}
