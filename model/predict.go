package model

import (
	"math"
	"slices"
	"sort"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/internal/units"
)

// Prediction is the time of one run at one size.
type Prediction struct {
	Seconds      float64 // expected; positive and finite unless there is a Reason
	Low, High    float64 // 90% of single runs lie between them
	Extrapolated bool    // the size is outside those measured
	Reason       string  // why the function cannot run at this size; the times are then 0
}

// Knot is a row of a model's table. Between two knots the log of Seconds and
// the other columns are straight lines in the log of the size.
type Knot struct {
	Size    int64
	Seconds float64 // expected
	Doubt   float64 // standard deviation of the log of Seconds: what more sizes and runs could remove
	Noise   float64 // standard deviation of the log of one usual run
	Slow    clean.SlowMode
}

// The interval's share of runs on each side, and the range that predictions are held to.
const (
	tail            = 0.05
	tailDeviations  = 1.6448536269514722
	shortestSeconds = 1e-30
	longestSeconds  = 1e30
)

// Predict returns the time of a run. It extrapolates outside the measured sizes, and says so.
func (m *Model) Predict(size int64) Prediction { return m.predict(size, m.alignmentFactor(size)) }

// Envelope is [Model.Predict] for the worst aligned multiple of the step. It is smooth between
// [Model.Knots] and never below Predict at such a size, so a promise made from it holds for
// a whole range. For a model without Alignments the two are the same.
func (m *Model) Envelope(size int64) Prediction {
	var worst float64
	for _, a := range m.Alignments {
		worst += a.worst(size, m.Setup.Step)
	}
	return m.predict(size, math.Exp(worst))
}

// BestAligned returns the time of the best aligned sizes around a size over that of [Model.Envelope]: 1 without Alignments.
func (m *Model) BestAligned(size int64) float64 {
	var span float64
	for _, a := range m.Alignments {
		a.Strength = math.Abs(a.Strength)
		span += a.worst(size, m.Setup.Step)
	}
	return math.Exp(-span)
}

func (m *Model) predict(size int64, factor float64) Prediction {
	p := Prediction{Extrapolated: size < m.MinSize || size > m.MaxSize, Reason: m.reason(size)}
	if p.Reason == "" {
		k := m.at(size, factor)
		p.Seconds, p.Low, p.High = k.Seconds, min(k.quantile(tail, -tailDeviations), k.Seconds), max(k.quantile(1-tail, tailDeviations), k.Seconds)
	}
	return p
}

// Quantile returns the time that a share q of single runs stay below, or +Inf where the
// function cannot run. With q uniform in [0, 1] it draws the time of a run.
func (m *Model) Quantile(size int64, q float64) float64 {
	if m.reason(size) != "" {
		return math.Inf(1)
	}
	const rarest = 1e-9
	q = min(max(q, rarest), 1-rarest)
	return m.at(size, m.alignmentFactor(size)).quantile(q, math.Sqrt2*math.Erfinv(2*q-1))
}

// Doubt returns the model's own relative uncertainty about the expected time at a size,
// as a standard deviation, without the noise of a run. It is 0 where the function cannot run.
func (m *Model) Doubt(size int64) float64 {
	if m.reason(size) != "" {
		return 0
	}
	return m.at(size, 1).Doubt
}

// ExpectedError returns the mean relative error to expect of Seconds over the measured
// range, each doubling of the size counting alike. Unlike Error it does not count the
// noise of the points, nor the gap that leaving one out opens.
func (m *Model) ExpectedError() float64 {
	var sum, width float64
	for i := 1; i < len(m.Table); i++ {
		a, b := m.Table[i-1], m.Table[i]
		if a.Size >= m.MinSize && b.Size <= m.MaxSize && m.reason(a.Size) == "" && m.reason(b.Size) == "" {
			w := units.LogRatio(b.Size, a.Size)
			sum, width = sum+w*(a.Doubt+b.Doubt)/2, width+w
		}
	}
	const meanAbsoluteNormal = 0.8
	if width == 0 {
		return meanAbsoluteNormal * m.Doubt(m.MinSize)
	}
	return meanAbsoluteNormal * sum / width
}

// Knots returns rising sizes from MinSize to MaxSize. Between two neighbours
// [Model.Envelope] is smooth. Both sides of each limit's edges are among them.
func (m *Model) Knots() []int64 {
	sizes := []int64{m.MinSize, m.MaxSize}
	for _, k := range m.Table {
		sizes = append(sizes, k.Size)
	}
	for _, l := range m.Limits {
		sizes = append(sizes, l.Min-1, l.Min, l.Max, l.Max+1)
	}
	for _, a := range m.Alignments {
		if a.Kind == Tile {
			sizes = append(sizes, a.Unit, a.Unit+1)
		}
	}
	sizes = slices.DeleteFunc(sizes, func(size int64) bool { return size < m.MinSize || size > m.MaxSize })
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

func (m *Model) reason(size int64) string {
	i := sort.Search(len(m.Limits), func(i int) bool { return m.Limits[i].Max >= size })
	switch {
	case i < len(m.Limits) && m.Limits[i].Min <= size:
		return m.Limits[i].String()
	case len(m.Table) == 0:
		return "no run gave a time"
	}
	return ""
}

func (m *Model) alignmentFactor(size int64) float64 {
	if len(m.Alignments) == 0 {
		return 1
	}
	var sum float64
	for _, a := range m.Alignments {
		sum += a.Strength * a.shape(size)
	}
	return math.Exp(sum)
}

// at reads the table at a size. Past its ends the first and last pieces continue.
func (m *Model) at(size int64, factor float64) Knot {
	size = max(size, 1)
	i := sort.Search(len(m.Table), func(i int) bool { return m.Table[i].Size >= size })
	k := m.Table[min(i, len(m.Table)-1)]
	if k.Size != size && len(m.Table) > 1 {
		i = min(max(i, 1), len(m.Table)-1)
		k = between(m.Table[i-1], m.Table[i], size)
	}
	k.Seconds = bounded(k.Seconds * factor)
	return k
}

func between(a, b Knot, size int64) Knot {
	t := units.LogRatio(size, a.Size) / units.LogRatio(b.Size, a.Size)
	inside := min(max(t, 0), 1)
	k := Knot{
		Size:    size,
		Seconds: a.Seconds * math.Exp(t*math.Log(b.Seconds/a.Seconds)),
		Doubt:   max(lerp(a.Doubt, b.Doubt, t), lerp(a.Doubt, b.Doubt, inside)),
		Noise:   lerp(a.Noise, b.Noise, inside),
	}
	k.Slow = slowBetween(a.Slow, b.Slow, inside)
	return k
}

func slowBetween(a, b clean.SlowMode, t float64) clean.SlowMode {
	share := lerp(a.Share, b.Share, t)
	if share <= 0 {
		return clean.SlowMode{}
	}
	return clean.SlowMode{Share: share, Factor: max(1, 1+(lerp(a.Lift(), b.Lift(), t)-1)/share), Spread: lerp(a.Spread, b.Spread, t)}
}

// quantile inverts the distribution of a run: log-normal, and a mixture of two where there is a slow mode.
// z is the standard normal quantile of q.
func (k Knot) quantile(q, z float64) float64 {
	spread := max(math.Sqrt(square(k.Doubt)+square(k.Noise)), 1e-12)
	log := z * spread
	if slow := k.Slow; slow.Share > 0 {
		shift, slowSpread := math.Log(slow.Factor)-square(slow.Spread)/2, max(spread, k.slowSpread())
		below := func(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }
		other := shift + z*slowSpread
		log = bisect(min(log, other), max(log, other), func(x float64) bool {
			return lerp(below(x/spread), below((x-shift)/slowSpread), slow.Share) < q
		})
	}
	return bounded(k.Seconds / k.Slow.Lift() * math.Exp(log-square(k.Noise)/2))
}

func (k Knot) slowSpread() float64 { return math.Hypot(k.Doubt, max(k.Noise, k.Slow.Spread)) }

// bisect returns the point of [low, high] where before turns false.
func bisect(low, high float64, before func(float64) bool) float64 {
	for range 40 {
		if middle := (low + high) / 2; before(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

func bounded(seconds float64) float64 { return min(max(seconds, shortestSeconds), longestSeconds) }

func lerp(a, b, t float64) float64 { return a + t*(b-a) }
