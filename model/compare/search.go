package compare

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
)

// leastConfidence is how sure a change must be to be reported.
const leastConfidence = 0.95

// widestReach stands for an interval without ends, as a log ratio.
const widestReach = 7

func (s *series) mean(from, to int) mean { return meanOf(s.ratios[from:to]) }

func (s *series) describe(from, to int) Range {
	m := s.mean(from, to)
	return s.rangeOf(s.ratios[from:to], m.log(), s.test.reach(m, 1-leastConfidence))
}

// rangeOf describes the mean of some ratios, which for one size must be neighbours.
func (s *series) rangeOf(ratios []ratio, log, reach float64) Range {
	reach = min(reach, widestReach)
	change := func(log float64) float64 { return math.Expm1(min(log, 700)) } // finite, for JSON
	r := Range{Change: change(log), Low: change(log - reach), High: change(log + reach)}
	if s.names == nil {
		r.Min, r.Max = ratios[0].at[0], ratios[len(ratios)-1].max
	} else {
		r.Region = Around(s.names, pointsOf(ratios), pointsOf(s.ratios))
	}
	return r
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
	if s.names != nil {
		return search.regions(curves)
	}
	return list.Map(search.merged(search.within(span{0, len(s.ratios)})), func(found span) Change {
		return search.change(s.ratios[found.from:found.to])
	})
}

func (s search) change(ratios []ratio) Change {
	m := meanOf(ratios)
	change := Change{Kind: Slower, Range: s.rangeOf(ratios, m.log(), s.test.reach(m, 1-leastConfidence)),
		Confidence: s.confidence(m, 0)}
	if m.log() < 0 {
		change.Kind = Faster
	}
	return change
}

// margins are those that a change is tried against: the full threshold first, so that a large change is not diluted
// by small ones around it.
func (s search) margins() []float64 { return []float64{s.threshold, s.threshold / 2} }

// isChange reports whether a mean is past the threshold, and surely past a margin.
func (s search) isChange(m mean, margin float64) bool {
	return math.Abs(m.log()) > s.threshold && s.confidence(m, margin) >= leastConfidence
}

func (s search) confidence(m mean, margin float64) float64 {
	return 1 - s.test.chance(m, margin, s.tests)
}

// within returns the changes in a span: the clearest one, and those on either side of it.
func (s search) within(all span) []span {
	cells := make([]mean, all.to-all.from)
	for i := range cells {
		cells[i].add(s.ratios[all.from+i])
	}
	for _, margin := range s.margins() {
		best, _ := s.clearest(cells, margin)
		best = span{all.from + best.from, all.from + best.to}
		if s.isChange(s.mean(best.from, best.to), margin) {
			return slices.Concat(s.within(span{all.from, best.from}), []span{best}, s.within(span{best.to, all.to}))
		}
	}
	return nil
}

// clearest returns the span of cells whose mean is the most surely beyond a margin, or an empty one.
func (s search) clearest(cells []mean, margin float64) (best span, highest float64) {
	for from := range cells {
		var m mean
		for to := from + 1; to <= len(cells); to++ {
			// A range along one product of several parameters can hold points that lie anywhere, so it ends at one
			// that plainly has not changed.
			if last := cells[to-1]; s.names != nil && math.Abs(last.log())+3*last.noise() < s.threshold/2 {
				break
			}
			m.join(cells[to-1])
			sign := math.Copysign(1, m.sum)
			if sign*m.sum <= margin*m.weight || min(sign*cells[from].log(), sign*cells[to-1].log()) < s.threshold/2 {
				continue // a size that has not changed is no end of a change, however much it steadies the mean
			}
			if clarity := s.test.clarity(m, margin, s.tests); clarity > highest {
				best, highest = span{from, to}, clarity
			}
		}
	}
	return best, highest
}

// alike reports whether two changes differ by little, or by no more than noise.
func (s search) alike(a, b mean) bool {
	return a.sum*b.sum > 0 && math.Abs(a.log()-b.log()) < max(s.threshold, 3*math.Hypot(a.noise(), b.noise()))
}

// merged joins changes that touch and are alike.
func (s search) merged(spans []span) []span {
	var joined []span
	for _, next := range spans {
		if last := len(joined) - 1; last >= 0 && joined[last].to == next.from {
			if s.alike(s.mean(joined[last].from, next.from), s.mean(next.from, next.to)) {
				joined[last].to = next.to
				continue
			}
		}
		joined = append(joined, next)
	}
	return joined
}
