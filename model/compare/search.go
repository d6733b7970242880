package compare

import (
	"math"
	"slices"
)

// leastConfidence is how sure a change must be to be reported.
const leastConfidence = 0.95

// widestReach stands for an interval without ends, as a log ratio.
const widestReach = 7

func (s *series) mean(from, to int) (m mean) {
	for _, r := range s.ratios[from:to] {
		m.add(r)
	}
	return m
}

func (s *series) describe(from, to int) Range {
	m := s.mean(from, to)
	return rangeOf(s.ratios[from].min, s.ratios[to-1].max, m.log(), s.test.reach(m, 1-leastConfidence))
}

func rangeOf(lowest, highest int64, log, reach float64) Range {
	reach = min(reach, widestReach)
	change := func(log float64) float64 { return math.Expm1(min(log, 700)) } // finite, for JSON
	return Range{Min: lowest, Max: highest, Change: change(log), Low: change(log - reach), High: change(log + reach)}
}

// span is the ratios from one index up to, and without, another.
type span struct{ from, to int }

// search finds the changes of one series.
type search struct {
	*series
	threshold float64 // as a log ratio
	tests     float64 // ranges searched in the whole comparison
}

func (s *series) changes(threshold float64, curves int) []Change {
	n := float64(len(s.ratios))
	search := search{s, math.Log1p(threshold), float64(curves) * n * (n + 1) / 2}
	var changes []Change
	for _, found := range search.merged(search.within(span{0, len(s.ratios)})) {
		m := s.mean(found.from, found.to)
		change := Change{Kind: Slower, Range: s.describe(found.from, found.to), Confidence: search.confidence(m, 0)}
		if m.log() < 0 {
			change.Kind = Faster
		}
		changes = append(changes, change)
	}
	return changes
}

func (s search) confidence(m mean, margin float64) float64 {
	return 1 - s.test.chance(m, margin, s.tests)
}

// within returns the changes in a span: the clearest one, and those on either side of it.
// It tries the full threshold first, so that a large change is not diluted by small ones around it.
func (s search) within(all span) []span {
	for _, margin := range []float64{s.threshold, s.threshold / 2} {
		best := s.clearest(all, margin)
		if m := s.mean(best.from, best.to); math.Abs(m.log()) > s.threshold && s.confidence(m, margin) >= leastConfidence {
			return slices.Concat(s.within(span{all.from, best.from}), []span{best}, s.within(span{best.to, all.to}))
		}
	}
	return nil
}

// clearest returns the span whose mean is the most surely beyond a margin, or an empty one.
func (s search) clearest(all span, margin float64) (best span) {
	var highest float64
	for from := all.from; from < all.to; from++ {
		var m mean
		for to := from + 1; to <= all.to; to++ {
			m.add(s.ratios[to-1])
			sign := math.Copysign(1, m.sum)
			if sign*m.sum <= margin*m.weight || min(sign*s.ratios[from].log, sign*s.ratios[to-1].log) < s.threshold/2 {
				continue // a size that has not changed is no end of a change, however much it steadies the mean
			}
			if clarity := s.test.clarity(m, margin, s.tests); clarity > highest {
				best, highest = span{from, to}, clarity
			}
		}
	}
	return best
}

// merged joins changes that touch and that differ by little, or by no more than noise.
func (s search) merged(spans []span) []span {
	var joined []span
	for _, next := range spans {
		if last := len(joined) - 1; last >= 0 && joined[last].to == next.from {
			a, b := s.mean(joined[last].from, next.from), s.mean(next.from, next.to)
			if a.sum*b.sum > 0 && math.Abs(a.log()-b.log()) < max(s.threshold, 3*math.Hypot(a.noise(), b.noise())) {
				joined[last].to = next.to
				continue
			}
		}
		joined = append(joined, next)
	}
	return joined
}
