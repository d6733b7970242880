package segment

import (
	"cmp"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model/compare"
)

// Comparison is how a new measurement differs from an old one, in its times and in its plans.
type Comparison struct {
	*compare.Result
	Plans []Diff `json:"plans"` // of the functions that have an objective
	// Failed names the benchmarks that failed on the new side at no known size, and so are in no curve.
	Failed []string `json:"failed,omitempty"`
}

// Diff is how two plans of one function differ.
type Diff struct {
	Function string `json:"function"`
	Changed  bool   `json:"changed"` // some move is more than noise
	Moves    []Move `json:"moves"`
}

// Move is a range of sizes, or a part of the space, that two plans give to different targets.
type Move struct {
	Min           int64           `json:"min,omitempty"`
	Max           int64           `json:"max,omitempty"`
	Region        *compare.Region `json:"region,omitempty"` // in place of the sizes: it holds the points that move
	Share         float64         `json:"share,omitempty"`  // of the space, on a log scale, that those are
	Old           *string         `json:"old"`              // nil if infeasible or unmeasured
	New           *string         `json:"new"`
	OldUnmeasured bool            `json:"old_unmeasured,omitempty"`
	NewUnmeasured bool            `json:"new_unmeasured,omitempty"`
	Noise         bool            `json:"noise"` // no change of time, price or objective explains it
}

// Compare finds the inputs that change target between two plans of a function. Boundaries shift a little in
// any rerun, so it takes the function's curves from [compare.Models] to tell which moves have a cause.
func Compare(before, after *Function, curves []compare.Curve) Diff {
	r := revision{before: before, after: after, curves: curves}
	r.order, _ = compare.Order(before.Params.Names(), after.Params.Names())
	diff := Diff{Function: after.Name, Moves: []Move{}}
	if after.Params == nil {
		diff.Moves = append(diff.Moves, r.movedSizes()...)
	} else {
		diff.Moves = append(diff.Moves, r.movedRegions()...)
	}
	diff.Changed = slices.ContainsFunc(diff.Moves, func(m Move) bool { return !m.Noise })
	return diff
}

// revision is two plans of one function, and how its curves differ.
type revision struct {
	before, after *Function
	curves        []compare.Curve
	order         []int // see [compare.Order]
}

func moveOf(a, b *Segment) Move {
	target := func(s *Segment) *string {
		if s.Target == "" {
			return nil
		}
		return new(s.Target)
	}
	return Move{Old: target(a), New: target(b), OldUnmeasured: a.Unmeasured, NewUnmeasured: b.Unmeasured}
}

func (r revision) movedSizes() (moves []Move) {
	const reach = 4 // a change may go on past its last measured size, up to the next one
	for _, a := range r.before.Segments {
		for _, b := range r.after.Segments {
			move := moveOf(&a, &b)
			move.Min, move.Max = max(a.Min, b.Min), min(a.Max, b.Max)
			if move.Min > move.Max || a.Target == b.Target {
				continue
			}
			near := func(c compare.Change) bool { return c.Min/reach <= move.Max && move.Min/reach <= c.Max }
			move.Noise = !a.Unmeasured && !b.Unmeasured && !r.explains(&a, &b, datasets.Point{move.Max}, near)
			moves = append(moves, move)
		}
	}
	return moves
}

// movedRegions routes points all over the space by both plans.
// It gives a move for each pair of targets, the largest first.
func (r revision) movedRegions() (moves []Move) {
	const probes, reach = 4096, 2
	type way struct {
		from, to string
		noise    bool
	}
	type moved struct {
		way
		at   datasets.Point
		move Move
	}
	var all []datasets.Point
	var found []moved
	for _, p := range r.after.Box().Fill(probes) {
		old := compare.OldPoint(p, r.order)
		a, b := r.before.SegmentAt(old), r.after.SegmentAt(p)
		if a == nil || b == nil {
			continue
		}
		all = append(all, p)
		if a.Target == b.Target {
			continue
		}
		move := moveOf(a, b)
		move.Noise = !r.before.unreached(a, old) && !r.after.unreached(b, p) &&
			!r.explains(a, b, p, func(c compare.Change) bool { return c.Region.Near(p, reach) })
		found = append(found, moved{way{a.Label(), b.Label(), move.Noise}, p, move})
	}
	for _, group := range list.GroupBy(found, func(m moved) way { return m.way }) {
		move := group[0].move
		points := list.Map(group, func(m moved) datasets.Point { return m.at })
		move.Region = compare.Around(r.after.Params.Names(), points, all)
		move.Share, move.Region.Points = float64(len(group))/float64(len(all)), 0
		moves = append(moves, move)
	}
	slices.SortStableFunc(moves, func(a, b Move) int { return cmp.Compare(b.Share, a.Share) })
	return moves
}

// unreached reports whether a point is unmeasured for more reason than that it lies beside a wall of failures,
// which no two measurements put in quite the same place.
func (f *Function) unreached(s *Segment, p datasets.Point) bool {
	return s.Unmeasured &&
		!slices.ContainsFunc(f.Targets, func(t *PricedTarget) bool { return t.Model.Surface.Border.Explains(p) })
}

// explains reports whether the goal changed, or either segment's target was added, removed or repriced, needs another
// amount of its memory at a point, or has a change that is near.
func (r revision) explains(from, to *Segment, at datasets.Point, near func(compare.Change) bool) bool {
	before, after := r.before, r.after
	if before.ObjectiveSeconds != after.ObjectiveSeconds || before.Percentile != after.Percentile {
		return true
	}
	return slices.ContainsFunc(r.curves, func(c compare.Curve) bool {
		if c.Target != from.Target && c.Target != to.Target {
			return false
		}
		a, oldErr := before.Target(c.Target)
		b, newErr := after.Target(c.Target)
		if oldErr != nil || newErr != nil || a.USDPerHour != b.USDPerHour || a.BillingStepSeconds != b.BillingStepSeconds {
			return true
		}
		const steady = 1.1 // a peak of memory differs by less between reruns
		old := compare.OldPoint(at, r.order)
		was, is := before.fullness(a, old), after.fullness(b, at)
		return max(was, is) > steady*min(was, is) && max(was, is)*steady > 1 ||
			a.Model.Setup.ItemsAt(old) != b.Model.Setup.ItemsAt(at) || slices.ContainsFunc(c.Changes, near)
	})
}

// fullness is a target's peak at a point over the memory that a plan lets it use, or 0 if either is unknown.
func (f *Function) fullness(t *PricedTarget, p datasets.Point) float64 {
	if t.Model.Setup.MemoryBytes == 0 {
		return 0
	}
	return t.Model.Memory.At(p).High / ((1 - f.MemoryHeadroom) * float64(t.Model.Setup.MemoryBytes))
}
