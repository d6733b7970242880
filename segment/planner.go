package segment

import (
	"math"
	"slices"
	"strings"
)

// planner cuts one function's domain.
type planner struct {
	targets   []*Target
	step      int64
	domain    span
	objective float64
	// probes has sizes between which a target's upper bound neither turns nor crosses the objective.
	probes map[*Target][]int64
	known  map[*Target]map[int64]times
}

// choice is the outcome at one size.
type choice struct {
	target *Target // nil if infeasible
	runs   bool    // some target runs here, in time or not
}

type piece = run[choice]

// newPlanner returns a planner that accepts any time, for [planner.at] to narrow.
func newPlanner(targets []*Target, step int64, domain span) planner {
	p := planner{targets, step, domain, math.MaxFloat64, map[*Target][]int64{}, map[*Target]map[int64]times{}}
	for _, t := range targets {
		probes := domain.probes(t.Model.Knots(), step)
		p.known[t] = make(map[int64]times, 2*len(probes))
		turns := turningPoints(probes, step, func(size int64) float64 { return p.bound(t, size).High })
		p.probes[t] = domain.tidy(append(probes, turns...))
	}
	return p
}

func (p planner) at(objective float64) planner {
	narrowed := planner{p.targets, p.step, p.domain, objective, map[*Target][]int64{}, p.known}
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
func (p planner) probesOf(sizes span, targets ...*Target) []int64 {
	probes := []int64{sizes.min, sizes.max}
	for _, t := range targets {
		from, _ := slices.BinarySearch(p.probes[t], sizes.min)
		to, _ := slices.BinarySearch(p.probes[t], sizes.max)
		probes = append(probes, p.probes[t][from:to]...)
	}
	return sizes.tidy(probes)
}

// times is what planning relies on at a size. Both are infinite where the target cannot run.
type times struct{ Seconds, High float64 }

// bound returns the times of the worst aligned sizes, so that a promise holds for a whole range.
// It remembers them: the same probes come up again and again, and an upper bound is slow to compute.
func (p planner) bound(t *Target, size int64) times {
	at, ok := p.known[t][size]
	if !ok {
		at = times{math.Inf(1), math.Inf(1)}
		if prediction := t.Model.Envelope(size); usable(prediction) {
			at = times{prediction.Seconds, prediction.High}
		}
		p.known[t][size] = at
	}
	return at
}

// ranking scores a qualifying target: the lowest wins, and the second number breaks a tie.
type ranking func(*Target, times) [2]float64

func byCost(t *Target, p times) [2]float64 {
	return [2]float64{t.Cost(p.Seconds), p.Seconds}
}

func byUpperBound(_ *Target, p times) [2]float64 { return [2]float64{p.High} }

// divide gives each size to the best qualifying target. Targets challenge the holders of the
// pieces one at a time, so the work grows with their number and not with its square.
func (p planner) divide(sizes span, targets []*Target, rank ranking) []piece {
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

func (p planner) duel(held choice, challenger *Target, size int64, rank ranking) choice {
	theirs := p.bound(challenger, size)
	if theirs.High > p.objective {
		return choice{held.target, held.runs || !math.IsInf(theirs.High, 1)}
	}
	if held.target != nil {
		if a, b := rank(held.target, p.bound(held.target, size)), rank(challenger, theirs); slices.Compare(a[:], b[:]) <= 0 {
			return held
		}
	}
	return choice{challenger, true}
}

func (p planner) pieces() []piece {
	return p.withoutIslands(p.withoutSlivers(p.divide(p.domain, p.targets, byCost)))
}

func (p planner) segment(of piece) Segment {
	s := Segment{Min: of.min, Max: of.max}
	switch t := of.label.target; {
	case t != nil:
		at := p.bound(t, of.max)
		s.Target, s.Seconds, s.High, s.USD = t.Name, at.Seconds, at.High, t.Cost(at.Seconds)
	case of.label.runs:
		s.Reason, s.Best = "no target meets the objective", p.slowest(of.span, byUpperBound)
	default:
		s.Reason = p.whyNoneRuns(of.min)
	}
	return s
}

// slowest divides sizes with no regard to the objective, and returns the highest upper bound
// that results. It returns nil if no target runs at any of them.
func (p planner) slowest(sizes span, rank ranking) *Offer {
	p.objective = math.MaxFloat64
	var worst *Offer
	for _, part := range p.divide(sizes, p.targets, rank) {
		t := part.label.target
		if t == nil {
			continue
		}
		for _, size := range p.probesOf(part.span, t) {
			if at := p.bound(t, size); worst == nil || at.High >= worst.High {
				worst = &Offer{size, t.Name, at.Seconds, at.High}
			}
		}
	}
	return worst
}

func (p planner) whyNoneRuns(size int64) string {
	var failures []string
	for _, t := range p.targets {
		if reason := t.Model.Predict(size).Reason; reason != "" {
			failures = append(failures, t.Name+": "+reason)
		}
	}
	if len(failures) == 0 {
		return "no target was measured"
	}
	return "no target runs (" + strings.Join(failures, "; ") + ")"
}
