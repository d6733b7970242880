package model

import (
	"math"
	"slices"
	"sort"

	"github.com/perfkit/perfkit/datasets"
)

// Prediction is the time of one run at one size.
type Prediction struct {
	Seconds      float64 // expected; positive and finite unless there is a Reason
	Low, High    float64 // 90% of single runs lie between them
	FailureRate  float64 // the share of calls that fail; the times are those of the others
	Extrapolated bool    // the size is outside those measured
	Reason       string  // why the function cannot run at this size; the times are then 0
}

// The interval's share of runs on each side, and the range that predictions are held to.
const (
	tail            = 0.05
	tailDeviations  = 1.6448536269514722
	shortestSeconds = 1e-30
	longestSeconds  = 1e30
)

// Predict returns the time of a run. It extrapolates outside the measured sizes, and says so.
func (m *Model) Predict(size int64) Prediction { return m.At(datasets.Point{size}).Prediction() }

// Envelope is [Model.Predict] for the worst aligned multiple of the step around a size. It is smooth between
// [Model.Knots] and never below Predict at such a size, so a promise made from it holds for
// a whole range. For a model without Alignments the two are the same.
func (m *Model) Envelope(size int64) Prediction { return m.Around(datasets.Point{size}).Prediction() }

// Bound returns the expected time that [Model.Envelope] gives, and the time that a share q
// of finished runs stay below. Both are +Inf where the function cannot run.
func (m *Model) Bound(size int64, q float64) (expected, bound float64) {
	e := m.Around(datasets.Point{size})
	return e.Seconds, e.Bound(q)
}

func (m *Model) worstAligned(size int64) float64 {
	var worst float64
	for _, a := range m.Alignments {
		worst += a.worst(size, m.Setup.Step)
	}
	return math.Exp(worst)
}

// BestAligned returns the time of the best aligned sizes around a size over that of [Model.Envelope]: 1 without
// Alignments.
func (m *Model) BestAligned(size int64) float64 {
	var span float64
	for _, a := range m.Alignments {
		a.Strength = math.Abs(a.Strength)
		if !a.isExact(size) {
			span += a.worst(size, m.Setup.Step)
		}
	}
	return math.Exp(-span)
}

// Quantile is [Estimate.Quantile] at a size. With q uniform in [0, 1] it draws the time of a run.
func (m *Model) Quantile(size int64, q float64) float64 {
	return m.At(datasets.Point{size}).Quantile(q)
}

// Doubt is [Estimate.Doubt] at a size.
func (m *Model) Doubt(size int64) float64 { return m.At(datasets.Point{size}).Doubt() }

// Seconds returns the expected time alone, or +Inf where the function cannot run.
func (m *Model) Seconds(size int64) float64 { return m.At(datasets.Point{size}).Seconds }

// Draw is [Estimate.Draw] at a size.
func (m *Model) Draw(size int64, normal, uniform float64) float64 {
	return m.At(datasets.Point{size}).Draw(normal, uniform)
}

// Knots returns rising sizes from MinSize to MaxSize. Between two neighbours
// [Model.Envelope] is smooth. Both sides of each limit's edges are among them.
func (m *Model) Knots() []int64 {
	sizes := []int64{m.MinSize, m.MaxSize}
	for _, k := range m.Table {
		sizes = append(sizes, k.Size)
	}
	for _, l := range m.Limits {
		sizes = append(sizes, l.Min-1, l.Min, l.FirstFailed, l.LastFailed, l.Max, l.Max+1)
	}
	for _, f := range m.Failures {
		sizes = append(sizes, f.Min, f.Max)
	}
	for _, a := range m.Alignments {
		for tile := int64(1); a.Kind == Tile && tile <= exactTiles; tile++ {
			sizes = append(sizes, tile*a.Unit, tile*a.Unit+1)
		}
	}
	sizes = slices.DeleteFunc(sizes, func(size int64) bool { return size < m.MinSize || size > m.MaxSize })
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

const noTime = "no run gave a time"

func (m *Model) reason(size int64) string {
	switch limit := m.limitAt(size); {
	case limit != nil:
		return limit.String()
	case len(m.Table) == 0:
		return noTime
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
func (m *Model) at(size int64, factor float64) distribution {
	size = max(size, 1)
	i := sort.Search(len(m.Table), func(i int) bool { return m.Table[i].Size >= size })
	k, c := m.Table[min(i, len(m.Table)-1)], m.stepAround(size)
	if k.Size != size && len(m.Table) > 1 {
		i = min(max(i, 1), len(m.Table)-1)
		k = between(m.Table[i-1].withStep(c, -1), m.Table[i].withStep(c, -1), size)
	} else {
		k = k.withStep(c, -1)
	}
	k.Seconds = bounded(k.Seconds * factor)
	return distribution{k, c.seenFrom(size)}
}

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
