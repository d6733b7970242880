package concurrency

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/internal/units"
)

// Prediction is an instance that always has some number of calls of one size in flight.
type Prediction struct {
	Concurrency int
	Seconds     float64 // the mean latency of the calls that do not fail
	Throughput  float64 // such calls a second
	Doubt       float64 // standard deviation of the log of either
	Failures    clean.Failures

	Extrapolated bool   // outside what was measured. Without a Reason, throughput had saturated before
	Reason       string // why the measurements give no answer. The numbers are then a guess, or 0 if calls failed

	spread    spread // of latency, in units of Seconds
	tailDoubt float64
}

// Quantile returns the latency that a share q of the calls that do not fail stay below, allowing for the doubt.
func (p Prediction) Quantile(q float64) float64 {
	s := p.doubted()
	return p.Seconds * math.Exp(s.at(scoreOf(q)))
}

// Within returns the share of the calls that do not fail whose latency is at most seconds: the inverse of Quantile.
func (p Prediction) Within(seconds float64) float64 {
	s := p.doubted()
	return s.below(logRatio(seconds, p.Seconds))
}

// Bound returns the latency within which a share q of all calls end. A failed call is late, so it may be +Inf.
//
// It is a tolerance bound. An error in the mean is the same for every call, so the doubt is added to their spread
// and not averaged with it.
func (p Prediction) Bound(q float64) float64 {
	q /= 1 - p.Failures.Rate()
	if q >= 1 || p.Seconds == 0 {
		return math.Inf(1)
	}
	s := p.spread.widened(p.tailDoubt)
	return max(p.Quantile(q), p.Seconds*math.Exp(s.at(scoreOf(q))+tailScore*p.Doubt))
}

// Scatter returns a function from a standard normal number to a call's latency over Seconds. Its mean is 1.
func (p Prediction) Scatter() func(normal float64) float64 {
	const points = 200
	low, high := scores[0], scores[len(scores)-1]
	var sum, weights float64
	for i := range points + 1 {
		score := lerp(low, high, float64(i)/points)
		weight := math.Exp(-score * score / 2)
		sum, weights = sum+weight*math.Exp(p.spread.at(score)), weights+weight
	}
	return func(normal float64) float64 {
		return math.Exp(p.spread.at(min(max(normal, low), high))) * weights / sum
	}
}

// ThroughputRange returns a 90% interval.
func (p Prediction) ThroughputRange() (low, high float64) {
	return p.Throughput * math.Exp(-tailScore*p.Doubt), p.Throughput * math.Exp(tailScore*p.Doubt)
}

func (p Prediction) doubted() spread { return p.spread.widened(math.Hypot(p.Doubt, p.tailDoubt)) }

// Predict gives a size with c calls in flight, from the time of a lone call at that size.
// A nil model, of a curve that has no loads, gives a reason.
func (m *Model) Predict(size int64, c int, alone Alone) Prediction {
	if m == nil {
		return Prediction{Concurrency: c, Extrapolated: true, Reason: "it was measured only one call at a time"}
	}
	low, high := m.around(size, c)
	p := newGap(low, high, size, alone, m.Blend).predict(c)
	if low != high { // the fewer the ladders, the less they say of the blend
		blended := func(blend float64) float64 {
			return newGap(low, high, size, alone, blend).seconds(low.Latency, high.Latency, c)
		}
		p.Doubt = math.Hypot(p.Doubt, logRatio(blended(0), blended(1))/float64(len(m.Ladders)))
	}
	first, last := m.Ladders[0].Size, m.Ladders[len(m.Ladders)-1].Size
	for _, l := range [...]*Ladder{low, high} {
		p.Reason = cmp.Or(p.Reason, l.reason(c))
		if c > l.top().Concurrency && l.breaks() {
			return Prediction{Concurrency: c, Extrapolated: true, Reason: l.reason(c)}
		}
	}
	switch {
	case size < first || size > last:
		p.Reason = fmt.Sprintf("it was measured under load only at sizes %s..%s", units.Size(first), units.Size(last))
	case c > m.Max:
		p.Reason = cmp.Or(p.Reason, fmt.Sprintf("it was profiled for at most %d in flight", m.Max))
	}
	p.Extrapolated = p.Extrapolated || p.Reason != ""
	return p
}

// around returns the ladders on either side of a size, or one twice. It passes over those that stop short of a
// concurrency, if there is one further out that does not.
func (m *Model) around(size int64, c int) (low, high *Ladder) {
	last := len(m.Ladders) - 1
	j := min(last, sort.Search(last+1, func(i int) bool { return m.Ladders[i].Size >= size }))
	i := j
	if i > 0 && m.Ladders[i].Size > size {
		i--
	}
	from, to := i, j
	for from >= 0 && m.Ladders[from].stopsShort(c) {
		from--
	}
	for to <= last && m.Ladders[to].stopsShort(c) {
		to++
	}
	if from < 0 || to > last {
		from, to = i, j
	}
	return m.Ladders[from], m.Ladders[to]
}

// gap is a size between two ladders, or at or beyond one.
type gap struct {
	low, high *Ladder
	alone     Alone
	blend     float64
	t         float64 // the place between them, in the log of the size
	w         float64 // the same, such that a time is a constant plus a multiple of a lone call's
	outside   float64 // the log of how far the size is beyond the ladders
}

func newGap(low, high *Ladder, size int64, alone Alone, blend float64) gap {
	g := gap{low: low, high: high, alone: alone, blend: blend}
	if low == high {
		g.outside = math.Abs(logRatio(size, low.Size))
		return g
	}
	g.t, g.w = logRatio(size, low.Size)/logRatio(high.Size, low.Size), float64(size-low.Size)/float64(high.Size-low.Size)
	// Where a lone call hardly changes with size, its noise would decide the place, so the size does.
	const slight = 0.1
	a, b := low.Alone.Seconds, high.Alone.Seconds
	if change := logRatio(b, a); change != 0 {
		place := min(max((1/a-1/alone.Seconds)/(1/a-1/b), 0), 1)
		g.w = lerp(g.w, place, change*change/(change*change+slight*slight))
	}
	return g
}

// scale interpolates a time, which both ladders give, as a multiple of a lone call.
func (g gap) scale(low, high float64) float64 {
	low, high = low/g.low.Alone.Seconds, high/g.high.Alone.Seconds
	affine, power := math.Log(lerp(low, high, g.w)), lerp(math.Log(low), math.Log(high), g.t)
	return g.alone.Seconds * math.Exp(lerp(affine, power, g.blend))
}

// seconds interpolates the two lines of a shape and not its times, which would round off the knee.
func (g gap) seconds(low, high Shape, c int) float64 {
	s := Shape{Seconds: g.scale(low.Seconds, high.Seconds), Sharpness: 1 / lerp(1/low.Sharpness, 1/high.Sharpness, g.t)}
	s.Knee = s.Seconds / g.scale(low.Seconds/low.Knee, high.Seconds/high.Knee)
	s.Crowding = lerp(low.Crowding, high.Crowding, g.t)
	return s.Seconds * math.Exp(s.slowdown(c))
}

func (g gap) predict(c int) Prediction {
	const unseen, unseenOutside = 0.02, 0.3 // the doubt that each factor of e in size adds, though the ladders agree
	low, high := g.low.at(c), g.high.at(c)
	s := low.towards(high, g.t)
	p := Prediction{Concurrency: c, Failures: s.failures, spread: s.spread, tailDoubt: s.tailDoubt}
	p.Seconds = g.seconds(g.low.Latency, g.high.Latency, c) * math.Exp(s.latency)
	p.Throughput = float64(c) / (g.seconds(g.low.Cycle, g.high.Cycle, c) * math.Exp(s.cycle))
	p.Extrapolated = math.Log(float64(c)) > 1e-9+
		lerp(math.Log(float64(g.low.top().Concurrency)), math.Log(float64(g.high.top().Concurrency)), g.t)

	slowdown := func(l *Ladder, s step) float64 {
		return logRatio(l.Latency.Seconds, l.Alone.Seconds) + l.Latency.slowdown(c) + s.latency
	}
	change, width := slowdown(g.high, high)-slowdown(g.low, low), logRatio(g.high.Size, g.low.Size)
	between := g.t * (1 - g.t) * (change*change/8 + unseen*unseen*width)
	// A lone call's range is wider between measured sizes, by the doubt about its time.
	atLadders := lerp(g.low.Alone.spread(), g.high.Alone.spread(), g.t)
	ofAlone := max(0, g.alone.spread()*g.alone.spread()-atLadders*atLadders)
	p.Doubt = math.Hypot(math.Hypot(s.doubt, unseenOutside*g.outside), math.Sqrt(between+ofAlone))
	return p
}

// NearPeak is the share of its peak throughput at which an instance counts as saturated.
const NearPeak = 0.92

// Saturation returns the fewest calls in flight that come near the peak throughput at a size: more only add waiting.
// It is not ok if throughput was still rising where the measurements end, and is then the most that they reach.
func (m *Model) Saturation(size int64, alone Alone) (p Prediction, ok bool) {
	p = m.Predict(size, 1, alone)
	if p.Reason != "" {
		return p, false
	}
	var known []Prediction
	for c := 1; c <= m.Max; c = max(c+1, min(c+c/16, m.Max)) {
		if p := m.Predict(size, c, alone); p.Reason == "" {
			known = append(known, p)
		}
	}
	peak := slices.MaxFunc(known, func(a, b Prediction) int { return cmp.Compare(a.Throughput, b.Throughput) })
	p = known[slices.IndexFunc(known, func(p Prediction) bool { return p.Throughput >= NearPeak*peak.Throughput })]
	last := known[len(known)-1]
	// Between a ladder that saturated and one that did not, the knee must be well inside what both reach.
	if low, high := m.around(size, last.Concurrency); low.Saturated() && high.Saturated() ||
		(low.Saturated() || high.Saturated()) && 2*p.Concurrency <= last.Concurrency {
		return p, true
	}
	return last, false
}
