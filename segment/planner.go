package segment

import (
	"math"
	"slices"
)

// planner cuts one function's domain.
type planner struct {
	targets   []*PricedTarget
	step      int64
	domain    span
	objective float64
	promise
	// probes has sizes between which a target's upper bound neither turns nor crosses the objective.
	probes map[*PricedTarget][]int64
	known  map[*PricedTarget]map[int64]bounds
}

// choice is the outcome at one size.
type choice struct {
	target *PricedTarget
	why    shortfall // only with no target
}

type piece = run[choice]

// newPlanner returns a planner that accepts any time, for [planner.at] to narrow.
func newPlanner(f *Function, domain span) planner {
	targets, step := f.candidates(), f.Step
	p := planner{
		targets: targets, step: step, domain: domain, objective: math.MaxFloat64, promise: f.promise(),
		probes: map[*PricedTarget][]int64{}, known: map[*PricedTarget]map[int64]bounds{},
	}
	for _, t := range targets {
		probes := domain.probes(t.knots(), step)
		p.known[t] = make(map[int64]bounds, 2*len(probes))
		turns := turningPoints(probes, step, func(size int64) float64 { return p.bound(t, size).High })
		p.probes[t] = domain.tidy(append(probes, turns...))
	}
	return p
}

func (p planner) at(objective float64) planner {
	narrowed := p
	narrowed.objective, narrowed.probes = objective, map[*PricedTarget][]int64{}
	for t, probes := range p.probes {
		var edges []int64
		for _, r := range runs(probes, p.step, func(size int64) bool { return p.bound(t, size).High <= objective }) {
			edges = append(edges, r.min, r.max)
		}
		narrowed.probes[t] = p.domain.tidy(append(edges, probes...))
	}
	return narrowed
}

// probesOf returns the ends of sizes and the probes between them of the targets that are not nil.
func (p planner) probesOf(sizes span, targets ...*PricedTarget) []int64 {
	probes := []int64{sizes.min, sizes.max}
	for _, t := range targets {
		from, _ := slices.BinarySearch(p.probes[t], sizes.min)
		to, _ := slices.BinarySearch(p.probes[t], sizes.max)
		probes = append(probes, p.probes[t][from:to]...)
	}
	return sizes.tidy(probes)
}

// ranking scores a qualifying target: the lowest wins, and the second number breaks a tie.
type ranking func(bounds) [2]float64

func byCost(b bounds) [2]float64 { return [2]float64{b.USD, b.held} }

func byUpperBound(b bounds) [2]float64 { return [2]float64{b.High} }

// divide gives each size to the best qualifying target. Targets challenge the holders of the
// pieces one at a time, so the work grows with their number and not with its square.
func (p planner) divide(sizes span, targets []*PricedTarget, rank ranking) []piece {
	pieces := []piece{{span: sizes}}
	for _, challenger := range targets {
		var next []piece
		for _, held := range pieces {
			next = append(next, runs(p.probesOf(held.span, held.label.target, challenger), p.step, func(size int64) choice {
				return p.duel(held.label, challenger, size, rank)
			})...)
		}
		pieces = joined(next)
	}
	return pieces
}

func (p planner) duel(held choice, challenger *PricedTarget, size int64, rank ranking) choice {
	theirs := p.bound(challenger, size)
	switch {
	case theirs.High > p.objective && held.target == nil:
		return choice{why: max(held.why, theirs.shortfall(p.objective))}
	case theirs.High > p.objective:
		return held
	case held.target != nil:
		if a, b := rank(p.bound(held.target, size)), rank(theirs); slices.Compare(a[:], b[:]) <= 0 {
			return held
		}
	}
	return choice{target: challenger}
}

func (p planner) pieces() []piece {
	return p.withoutIslands(p.withoutSlivers(p.divide(p.domain, p.targets, byCost)))
}

// slowest divides sizes with no regard to the objective, and returns the highest upper bound
// that results. It returns nil if no target runs at any of them.
func (p planner) slowest(sizes span, rank ranking) *BestEffort {
	p.objective = math.MaxFloat64
	var worst *BestEffort
	for _, part := range p.divide(sizes, p.targets, rank) {
		t := part.label.target
		if t == nil {
			continue
		}
		for _, size := range p.probesOf(part.span, t) {
			if at := p.bound(t, size); worst == nil || at.High >= worst.High {
				worst = &BestEffort{Size: size, Target: t.Name, Seconds: at.Seconds, High: at.High}
			}
		}
	}
	return worst
}
