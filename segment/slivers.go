package segment

import (
	"math"
	"slices"
)

// merger is a way to do without one piece: its neighbours' targets take over its sizes.
type merger struct {
	pieces []piece // nil if the piece has to stay
	loss   float64 // the largest relative extra cost, times the octaves that pay it
}

// withoutSlivers hands pieces over to their neighbours, the least useful first, as long as no size
// then misses the objective or costs more than the models' error above its cheapest target.
func (c cut) withoutSlivers(pieces []piece) []piece {
	type setting struct {
		piece         piece
		before, after *Target
	}
	known := map[setting]merger{}
	for {
		at, best := -1, merger{loss: math.Inf(1)}
		for i, p := range pieces {
			s := setting{p, targetAt(pieces, i-1), targetAt(pieces, i+1)}
			m, ok := known[s]
			if !ok {
				m = c.merge(p, s.before, s.after)
				known[s] = m
			}
			if m.pieces != nil && m.loss < best.loss {
				at, best = i, m
			}
		}
		if at < 0 {
			return pieces
		}
		pieces = joined(slices.Replace(pieces, at, at+1, best.pieces...))
	}
}

func targetAt(pieces []piece, i int) *Target {
	if i < 0 || i == len(pieces) {
		return nil
	}
	return pieces[i].label.target
}

// merge tries to give a piece to the target before it, to the one after it, or a part to each.
func (c cut) merge(p piece, before, after *Target) merger {
	best := merger{loss: math.Inf(1)}
	if p.label.target == nil {
		return best
	}
	ways := [][]piece{{{p.span, choice{before, true}}}, {{p.span, choice{after, true}}}}
	if before != nil && after != nil && before != after {
		shared := c.among([]*Target{before, after}, p.span)
		if len(shared) == 2 && shared[0].label.target == before && shared[1].label.target == after {
			ways = append(ways, shared)
		}
	}
	for _, way := range ways {
		loss := 0.0
		for _, part := range way {
			loss += c.loss(part)
		}
		if loss < best.loss {
			best = merger{way, loss}
		}
	}
	return best
}

// loss is what it costs to keep a piece's target throughout. It is infinite if that is not allowed.
func (c cut) loss(p piece) float64 {
	t, worst := p.label.target, 0.0
	if t == nil {
		return math.Inf(1)
	}
	for _, size := range p.within(c.probes) {
		ours := t.bound(size)
		if ours.High > c.objective {
			return math.Inf(1)
		}
		cheapest := choose(c.targets, size, c.objective).target
		seconds := cheapest.bound(size).Seconds
		extra := t.Cost(ours.Seconds)/cheapest.Cost(seconds) - 1
		if t.USDPerHour == 0 { // both are free, so time decides
			extra = ours.Seconds/seconds - 1
		}
		if extra > max(t.Model.Error, cheapest.Model.Error) {
			return math.Inf(1)
		}
		worst = max(worst, extra)
	}
	return worst * p.octaves(c.step)
}
