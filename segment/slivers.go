package segment

import (
	"math"
	"slices"
	"sort"
)

// narrowRatio is the ratio of largest to smallest size below which a piece counts as narrow.
const narrowRatio = 1.05

// merger is a way to do without one piece: its neighbours' targets take over its sizes.
type merger struct {
	pieces []piece
	loss   float64 // the largest relative extra cost times the octaves that pay it; infinite if it is not allowed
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
			return p.bound(t, size).High*(1+t.modelError(size, true)) <= p.objective
		})
}

// withoutSlivers hands pieces over to their neighbours, the least useful first, as long as no size
// then misses the objective or costs more than the models' error above its cheapest target.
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

// extraCost is the most, relatively, that a size of the piece pays above its cheapest target.
// It is infinite if the piece's target is late anywhere, or dearer by more than the models' error.
func (p planner) extraCost(of piece, cheapest []piece) float64 {
	t, worst, narrow := of.label.target, 0.0, float64(of.max) < narrowRatio*float64(of.min)
	if t == nil || !p.qualifies(t, of.span) {
		return math.Inf(1)
	}
	for _, ideal := range cheapest[sort.Search(len(cheapest), func(i int) bool { return cheapest[i].max >= of.min }):] {
		if ideal.min > of.max {
			break
		}
		rival := ideal.label.target
		for _, size := range p.probesOf(span{max(of.min, ideal.min), min(of.max, ideal.max)}, t, rival) {
			ours, theirs := p.bound(t, size).held, p.bound(rival, size).held
			if t.USDPerHour > 0 { // otherwise both are free, and time decides
				ours, theirs = p.bound(t, size).USD, p.bound(rival, size).USD
			}
			if ours/theirs-1 > max(t.modelError(size, narrow), rival.modelError(size, narrow)) {
				return math.Inf(1)
			}
			worst = max(worst, ours/theirs-1)
		}
	}
	return worst
}

// modelError is the mean cross-validated error, which averages out over a wide range of sizes. A narrow
// range can rest on one measurement, so it answers to the worst error of its size quartile.
func (t *PricedTarget) modelError(size int64, narrow bool) float64 {
	for _, quartile := range t.Model.Quartiles {
		if narrow && size <= quartile.Max {
			return max(t.Model.Error, quartile.Worst)
		}
	}
	return t.Model.Error
}

func (p planner) qualifies(t *PricedTarget, sizes span) bool {
	return !slices.ContainsFunc(p.probesOf(sizes, t), func(size int64) bool { return p.bound(t, size).High > p.objective })
}
