package segment

import (
	"slices"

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

// Move is a range of sizes that two plans give to different targets.
type Move struct {
	Min           int64           `json:"min,omitempty"`
	Max           int64           `json:"max,omitempty"`
	Region        *compare.Region `json:"region,omitempty"` // in place of the sizes, for several parameters
	Old           *string         `json:"old"`              // nil if infeasible or unmeasured
	New           *string         `json:"new"`
	OldUnmeasured bool            `json:"old_unmeasured,omitempty"`
	NewUnmeasured bool            `json:"new_unmeasured,omitempty"`
	Noise         bool            `json:"noise"` // no change of time, price or objective explains it
}

// Compare finds the sizes that change target between two plans of a function. Boundaries shift a little in
// any rerun, so it takes the function's curves from [compare.Models] to tell which moves have a cause.
func Compare(before, after *Function, curves []compare.Curve) Diff {
	diff := Diff{Function: after.Name, Moves: []Move{}}
	target := func(s Segment) *string {
		if s.Target == "" {
			return nil
		}
		return &s.Target
	}
	sameGoal := before.ObjectiveSeconds == after.ObjectiveSeconds && before.Percentile == after.Percentile
	for _, a := range before.Segments {
		for _, b := range after.Segments {
			move := Move{Min: max(a.Min, b.Min), Max: min(a.Max, b.Max), Old: target(a), New: target(b)}
			if move.Min > move.Max || a.Target == b.Target {
				continue
			}
			move.OldUnmeasured, move.NewUnmeasured = a.Unmeasured, b.Unmeasured
			move.Noise = sameGoal && !a.Unmeasured && !b.Unmeasured && !slices.ContainsFunc(curves, func(c compare.Curve) bool {
				return (c.Target == a.Target || c.Target == b.Target) && move.explainedBy(c, before, after)
			})
			diff.Moves, diff.Changed = append(diff.Moves, move), diff.Changed || !move.Noise
		}
	}
	return diff
}

// explainedBy reports whether a target was added, removed or repriced, or its time changed near the move.
func (m Move) explainedBy(curve compare.Curve, before, after *Function) bool {
	a, oldErr := before.Target(curve.Target)
	b, newErr := after.Target(curve.Target)
	if oldErr != nil || newErr != nil || a.USDPerHour != b.USDPerHour || a.BillingStepSeconds != b.BillingStepSeconds {
		return true
	}
	const reach = 4 // a change may go on past its last measured size, up to the next one
	near := func(c compare.Change) bool { return c.Min/reach <= m.Max && m.Min/reach <= c.Max }
	return slices.ContainsFunc(curve.Changes, near)
}
