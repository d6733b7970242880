package segment

import (
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/model"
)

// planner cuts one function's domain, for any objective.
type planner struct {
	targets []*Target
	step    int64
	domain  span
	probes  []int64 // no target's upper bound turns between two of them
}

// choice is the outcome at one size.
type choice struct {
	target *Target // nil if infeasible
	runs   bool    // some target runs here, in time or not
}

type piece = run[choice]

func newPlanner(targets []*Target, step int64, domain span) *planner {
	var knots []int64
	for _, t := range targets {
		knots = append(knots, t.Model.Knots()...)
	}
	probes := domain.probes(knots, step)
	var turns []int64
	for _, t := range targets {
		turns = append(turns, turningPoints(probes, step, t.high)...)
	}
	return &planner{targets, step, domain, domain.tidy(append(probes, turns...))}
}

// bound is the prediction that planning relies on: that of the slowest alignment class, so that a
// promise holds for every size. Where the target cannot run, its times are infinite.
func (t *Target) bound(size int64) model.Prediction {
	p := t.Model.Envelope(size)
	if !usable(p) {
		p.Seconds, p.High = math.Inf(1), math.Inf(1)
	}
	return p
}

func (t *Target) high(size int64) float64 { return t.bound(size).High }

// choose returns the cheapest of targets that qualifies. Among equally cheap ones the fastest wins.
func choose(targets []*Target, size int64, objective float64) choice {
	var best choice
	var bestUSD, bestSeconds float64
	for _, t := range targets {
		p := t.bound(size)
		best.runs = best.runs || !math.IsInf(p.High, 1)
		if p.High > objective {
			continue
		}
		if usd := t.Cost(p.Seconds); best.target == nil || usd < bestUSD || usd == bestUSD && p.Seconds < bestSeconds {
			best.target, bestUSD, bestSeconds = t, usd, p.Seconds
		}
	}
	return best
}

// cut is a planner bound to one objective.
type cut struct {
	*planner
	objective float64
	probes    []int64 // the planner's, and both sides of each size where a target starts or stops qualifying
}

func (p *planner) at(objective float64) cut {
	probes := slices.Clone(p.probes)
	for _, t := range p.targets {
		for _, r := range runs(p.probes, p.step, func(size int64) bool { return t.high(size) <= objective }) {
			probes = append(probes, r.min, r.max)
		}
	}
	return cut{p, objective, p.domain.tidy(probes)}
}

// among divides sizes between the given targets.
func (c cut) among(targets []*Target, sizes span) []piece {
	return runs(sizes.within(c.probes), c.step, func(size int64) choice { return choose(targets, size, c.objective) })
}

func (c cut) pieces() []piece { return c.withoutSlivers(c.among(c.targets, c.domain)) }

func (c cut) segment(p piece) Segment {
	s := Segment{Min: p.min, Max: p.max}
	switch t := p.label.target; {
	case t != nil:
		at := t.bound(p.max)
		s.Target, s.Seconds, s.High, s.USD = t.Name, at.Seconds, at.High, t.Cost(at.Seconds)
	case p.label.runs:
		s.Reason, s.Best = "no target meets the objective", c.hardest(p.span)
	default:
		s.Reason = c.whyNoneRuns(p.min)
	}
	return s
}

// offer returns the target with the lowest upper bound at a size.
func (p *planner) offer(size int64) Offer {
	best := Offer{Size: size, High: math.Inf(1)}
	for _, t := range p.targets {
		if at := t.bound(size); at.High < best.High {
			best = Offer{size, t.Name, at.Seconds, at.High}
		}
	}
	return best
}

// hardest returns the offer at the size where it is slowest, or nil if no target runs at any of sizes.
func (p *planner) hardest(sizes span) *Offer {
	probes := sizes.within(p.probes)
	// The lowest of several curves can also peak where two of them cross.
	for _, r := range runs(probes, p.step, func(size int64) string { return p.offer(size).Target }) {
		probes = append(probes, r.min, r.max)
	}
	var worst *Offer
	for _, size := range probes {
		if offer := p.offer(size); offer.Target != "" && (worst == nil || offer.High >= worst.High) {
			worst = &offer
		}
	}
	return worst
}

func (p *planner) whyNoneRuns(size int64) string {
	var failures []string
	for _, t := range p.targets {
		if reason := t.bound(size).Reason; reason != "" {
			failures = append(failures, t.Name+": "+reason)
		}
	}
	if len(failures) == 0 {
		return "no target was measured at these sizes"
	}
	return "no target runs (" + strings.Join(failures, "; ") + ")"
}
