package segment

import (
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
)

// bound remembers a target's bounds at a size: the same probes come up again and again, and an upper bound is slow
// to compute.
func (p planner) bound(t *PricedTarget, size int64) bounds {
	b, ok := p.known[t][size]
	if ok {
		return b
	}
	if t.calls > 1 {
		b = p.sharedBound(t, size)
	} else {
		b = p.bounds(t, datasets.Point{size})
	}
	p.known[t][size] = b
	return b
}

func (p planner) segment(of piece) (s Segment) {
	if t := of.label.target; t != nil {
		s = t.segment(p.bound(t, of.max))
	} else {
		s = p.refusal(of.label.why, func(why shortfall) string { return p.explain(of.span, why) })
	}
	if of.label.why == tooSlow || of.label.why == failsTooOften {
		s.Best = p.slowest(of.span, byUpperBound)
	}
	s.Min, s.Max = of.min, of.max
	return s
}

func (t *PricedTarget) segment(at bounds) Segment {
	return Segment{Target: t.Name, Concurrency: t.calls, Seconds: at.Seconds, High: at.High, USD: at.USD}
}

// explain says what is known of each target that has the given shortfall at some of the sizes.
func (p planner) explain(sizes span, why shortfall) string {
	var parts []string
	for _, t := range p.targets {
		probes := p.probesOf(sizes, t)
		at := slices.IndexFunc(probes, func(size int64) bool { return p.bound(t, size).shortfall(p.objective) == why })
		if at >= 0 && t.calls == 0 {
			parts = append(parts, t.explain(datasets.Point{probes[at]}, why))
		}
	}
	return strings.Join(parts, "; ")
}
