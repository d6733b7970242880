package segment

import (
	"math"
	"slices"
	"sort"

	"github.com/perfkit/perfkit/internal/tuning"
)

// narrowRatio is the ratio of largest to smallest size below which a piece counts as narrow.
const narrowRatio = 1.05

// merger is a way to do without one piece: its neighbours' targets take over its sizes.
type merger struct {
	pieces []piece
	loss   float64 // the relative extra cost times the octaves that pay it; infinite if it is not allowed
}

// withoutIslands gives up narrow pieces that only just meet the objective between two that miss it.
// A ragged upper bound that runs along the objective would make dozens of them.
func (p planner) withoutIslands(all []piece) []piece {
	late, pieces := choice{why: tooSlow}, slices.Clone(all)
	for i := 1; i+1 < len(pieces); i++ {
		if pieces[i-1].label == late && pieces[i+1].label == late && p.isMarginal(pieces[i]) {
			pieces[i].label = late
		}
	}
	return joined(pieces)
}

// isMarginal reports whether a piece is narrow, and nowhere meets the objective by more than its model's error.
func (p planner) isMarginal(of piece) bool {
	t := of.label.target
	return t != nil && float64(of.max+p.step) < narrowRatio*float64(of.min) &&
		!slices.ContainsFunc(p.probesOf(of.span, t), func(size int64) bool {
			return p.bound(t, size).High*(1+t.Model.Error) <= p.objective
		})
}

// withoutSlivers hands pieces over to their neighbours, the least useful first, as long as no size
// then misses the objective and the models cannot tell that the plan is dearer.
func (p planner) withoutSlivers(cheapest []piece) []piece {
	type setting struct {
		sizes         span
		before, after *PricedTarget
	}
	known, pieces := map[setting]merger{}, slices.Clone(cheapest)
	for {
		at, best := -1, merger{loss: math.Inf(1)}
		for i, sliver := range pieces {
			s := setting{sliver.span, targetAt(pieces, i-1), targetAt(pieces, i+1)}
			m, ok := known[s]
			if !ok {
				m = p.merge(s.sizes, s.before, s.after, cheapest)
				known[s] = m
			}
			if m.loss < best.loss {
				at, best = i, m
			}
		}
		if at < 0 {
			return pieces
		}
		pieces = joined(slices.Replace(pieces, at, at+1, best.pieces...))
	}
}

func targetAt(pieces []piece, i int) *PricedTarget {
	if i < 0 || i == len(pieces) {
		return nil
	}
	return pieces[i].label.target
}

// merge tries to give sizes to the target before them, to the one after them, or a part to each.
func (p planner) merge(sizes span, before, after *PricedTarget, cheapest []piece) merger {
	ways := [][]piece{{{sizes, choice{target: before}}}, {{sizes, choice{target: after}}}}
	if before != nil && after != nil && before != after {
		shared := p.divide(sizes, []*PricedTarget{before, after}, byCost)
		if len(shared) == 2 && shared[0].label.target == before && shared[1].label.target == after {
			ways = append(ways, shared)
		}
	}
	best := merger{loss: math.Inf(1)}
	for _, way := range ways {
		loss := 0.0
		for _, part := range way {
			loss += p.extraCost(part, cheapest) * part.octaves(p.step)
		}
		if loss < best.loss {
			best = merger{way, loss}
		}
	}
	return best
}

// extraCost is how much, relatively, the sizes of a piece pay on average above their cheapest targets. It is
// infinite if the piece's target is late anywhere, or if the models can tell that it is dearer. Their errors in
// different octaves are taken to be independent, so a wide piece is told from a smaller difference.
func (p planner) extraCost(of piece, cheapest []piece) float64 {
	t := of.label.target
	if t == nil || !p.qualifies(t, of.span) {
		return math.Inf(1)
	}
	var extra, doubt float64
	octaves := of.octaves(p.step)
	for _, ideal := range cheapest[sort.Search(len(cheapest), func(i int) bool { return cheapest[i].max >= of.min }):] {
		if ideal.min > of.max {
			break
		}
		rival, shared := ideal.label.target, span{max(of.min, ideal.min), min(of.max, ideal.max)}
		for size, weight := range shared.evenly(p.step) {
			ours, theirs := p.bound(t, size).held, p.bound(rival, size).held
			if t.USDPerHour > 0 { // otherwise both are free, and time decides
				ours, theirs = p.bound(t, size).USD, p.bound(rival, size).USD
			}
			extra += weight / octaves * max(0, ours/theirs-1)
			doubt += weight / octaves * math.Hypot(t.Model.Doubt(size), rival.Model.Doubt(size))
		}
	}
	if extra > max(tuning.Tie, tuning.Indistinct*doubt/math.Sqrt(octaves)) {
		return math.Inf(1)
	}
	return extra
}

func (p planner) qualifies(t *PricedTarget, sizes span) bool {
	return !slices.ContainsFunc(p.probesOf(sizes, t), func(size int64) bool { return p.bound(t, size).High > p.objective })
}
