package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// leastConfidence is how sure a change must be to be reported.
const leastConfidence = 0.95

// mean is a mean of ratios, each weighted by its precision.
type mean struct{ sum, weight float64 }

func (m *mean) add(r ratio) { m.sum, m.weight = m.sum+r.log/r.variance, m.weight+1/r.variance }

func (m mean) log() float64 { return m.sum / m.weight }

// beyond returns by how many standard errors the mean is further from no change than a margin.
func (m mean) beyond(margin float64) float64 {
	return (math.Abs(m.log()) - margin) * math.Sqrt(m.weight)
}

func (s *series) mean(from, to int) (m mean) {
	for _, r := range s.ratios[from:to] {
		m.add(r)
	}
	return m
}

func (s *series) student() distuv.StudentsT {
	const nearNormal = 200
	return distuv.StudentsT{Sigma: 1, Nu: min(max(s.freedom, 1), nearNormal)}
}

func (s *series) describe(from, to int) Range {
	m := s.mean(from, to)
	reach := s.student().Quantile(0.975) / math.Sqrt(m.weight)
	change := func(log float64) float64 { return math.Expm1(min(log, 700)) } // finite, for JSON
	return Range{s.ratios[from].min, s.ratios[to-1].max, change(m.log()), change(m.log() - reach), change(m.log() + reach)}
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
		change := Change{Kind: Slower, Range: s.describe(found.from, found.to), Confidence: search.confidence(m.beyond(0))}
		if m.log() < 0 {
			change.Kind = Faster
		}
		changes = append(changes, change)
	}
	return changes
}

// confidence turns standard errors into a probability, with Bonferroni's allowance for the search.
func (s search) confidence(errors float64) float64 {
	return max(0, 1-s.tests*s.student().Survival(errors))
}

// within returns the changes in a span: the clearest one, and those on either side of it.
// It tries the full threshold first, so that a large change is not diluted by small ones around it.
func (s search) within(all span) []span {
	for _, margin := range []float64{s.threshold, s.threshold / 2} {
		if best, errors := s.clearest(all, margin); errors > 0 && s.confidence(errors) >= leastConfidence &&
			s.mean(best.from, best.to).beyond(s.threshold) > 0 {
			return slices.Concat(s.within(span{all.from, best.from}), []span{best}, s.within(span{best.to, all.to}))
		}
	}
	return nil
}

// clearest returns the span whose mean is the most standard errors beyond a margin.
func (s search) clearest(all span, margin float64) (best span, errors float64) {
	for from := all.from; from < all.to; from++ {
		var m mean
		for to := from + 1; to <= all.to; to++ {
			m.add(s.ratios[to-1])
			if m.beyond(margin) > errors {
				best, errors = span{from, to}, m.beyond(margin)
			}
		}
	}
	return best, errors
}

// merged joins changes that touch and that differ by little, or by no more than noise.
func (s search) merged(spans []span) []span {
	var joined []span
	for _, next := range spans {
		if last := len(joined) - 1; last >= 0 && joined[last].to == next.from {
			a, b := s.mean(joined[last].from, next.from), s.mean(next.from, next.to)
			if a.sum*b.sum > 0 && math.Abs(a.log()-b.log()) < max(s.threshold, 3*math.Sqrt(1/a.weight+1/b.weight)) {
				joined[last].to = next.to
				continue
			}
		}
		joined = append(joined, next)
	}
	return joined
}
