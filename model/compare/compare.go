// Package compare says where two sets of models differ, by how much and how surely.
//
// Every size measured on either side gives a ratio of new time to old. A size that only
// one side measured is set against the other's model, and trusted less. The ranges of
// neighbouring sizes are then searched for a mean ratio that noise cannot explain,
// allowing for the number of ranges and curves searched.
//
// Package model makes the models, from any measurements.
package compare

import (
	"cmp"
	"slices"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/model"
)

// DefaultThreshold is the smallest change worth reporting, unless a user says otherwise.
const DefaultThreshold = 0.05

// raggedError is the cross-validated error past which a model is a poor stand-in for a run.
const raggedError = 0.03

// Result is a comparison of two sets of models.
type Result struct {
	Threshold  float64 `json:"threshold"`
	Regression bool    `json:"regression"` // some range is slower or now fails
	Curves     []Curve `json:"curves"`     // in the new set's order, then those only in the old
}

// Curve is the comparison of one function on one target.
type Curve struct {
	Function string `json:"function"`
	Target   string `json:"target"`
	// Skipped says why times were not compared. Overall is then nil.
	Skipped string   `json:"skipped,omitempty"`
	Overall *Range   `json:"overall"` // over all the sizes that both sides cover
	Changes []Change `json:"changes"` // ascending
	// NoiseAssumed is set when there were too few runs to learn the noise from.
	NoiseAssumed bool `json:"noise_assumed,omitempty"`
	// HardToCompare is set when the curve is ragged and the sides share few sizes, so that a change can hide.
	HardToCompare bool `json:"hard_to_compare,omitempty"`
}

// Regressed reports whether some change is for the worse.
func (c Curve) Regressed() bool {
	return slices.ContainsFunc(c.Changes, func(c Change) bool { return c.Kind.IsRegression() })
}

// Range is the mean change of time from one measured size to another.
type Range struct {
	Min    int64   `json:"min"`
	Max    int64   `json:"max"`    // included
	Change float64 `json:"change"` // new time / old time - 1
	Low    float64 `json:"low"`    // Low and High are its 95% confidence interval
	High   float64 `json:"high"`
}

// Change is a range in which time changed by more than the threshold, or the function began or ceased to fail.
type Change struct {
	Kind Kind `json:"kind"`
	Range
	// Confidence is one less the chance, at most, that noise alone would show a change as clear
	// anywhere in the comparison. It and the change are 0 for failures, which have a Reason.
	Confidence float64 `json:"confidence"`
	Reason     string  `json:"reason,omitempty"`
}

// Kind is the direction of a change.
type Kind string

// The kinds.
const (
	Slower   Kind = "slower"
	Faster   Kind = "faster"
	NowFails Kind = "now fails"
	NowWorks Kind = "now works"
)

// IsRegression reports whether the change is for the worse.
func (k Kind) IsRegression() bool { return k == Slower || k == NowFails }

// Models compares each curve with the one of the same function and target. A change counts when
// it is above the threshold, a fraction, and surely above half of it. It is an error if nothing
// can be compared.
func Models(before, after []*model.Model, threshold float64) (*Result, error) {
	if !(threshold >= 0) {
		return nil, input.Errorf("the threshold cannot be negative")
	}
	pairs, err := match(before, after)
	if err != nil {
		return nil, err
	}
	result := &Result{Threshold: threshold}
	compared := false
	for _, p := range pairs {
		curve := p.compare(threshold, len(pairs))
		result.Curves = append(result.Curves, curve)
		result.Regression = result.Regression || curve.Regressed()
		compared = compared || curve.Overall != nil || len(curve.Changes) > 0
	}
	if !compared {
		return nil, input.Errorf("nothing can be compared: no curve has times on both sides over a common range of sizes")
	}
	return result, nil
}

// pair is a curve on both sides. One of them may be nil.
type pair struct{ before, after *model.Model }

func match(before, after []*model.Model) ([]pair, error) {
	if len(before) == 0 || len(after) == 0 {
		return nil, input.Errorf("nothing can be compared: one side has no models")
	}
	key := func(m *model.Model) [2]string { return [2]string{m.Function, m.Target} }
	unmatched := map[[2]string]*model.Model{}
	for _, m := range before {
		unmatched[key(m)] = m
	}
	var pairs []pair
	for _, m := range after {
		pairs = append(pairs, pair{unmatched[key(m)], m})
		delete(unmatched, key(m))
	}
	if len(unmatched) == len(before) {
		return nil, input.Errorf("no function and target is on both sides: the old has %q on %q and the new %q on %q",
			before[0].Function, before[0].Target, after[0].Function, after[0].Target)
	}
	for _, m := range before {
		if unmatched[key(m)] != nil {
			pairs = append(pairs, pair{before: m})
		}
	}
	return pairs, nil
}

func (p pair) compare(threshold float64, curves int) Curve {
	named := cmp.Or(p.after, p.before)
	curve := Curve{Function: named.Function, Target: named.Target, Changes: []Change{}}
	switch {
	case p.before == nil:
		curve.Skipped = "only in the new"
		return curve
	case p.after == nil:
		curve.Skipped = "only in the old"
		return curve
	}
	if s := p.series(); len(s.ratios) == 0 {
		curve.Skipped = "no sizes with times in common"
	} else {
		curve.Overall, curve.NoiseAssumed = new(s.describe(0, len(s.ratios))), s.noiseAssumed
		curve.HardToCompare = s.fewShared && max(p.before.Error, p.after.Error) > raggedError
		curve.Changes = append(curve.Changes, s.changes(threshold, curves)...)
	}
	curve.Changes = append(curve.Changes, failures(NowFails, p.after, p.before)...)
	curve.Changes = append(curve.Changes, failures(NowWorks, p.before, p.after)...)
	slices.SortStableFunc(curve.Changes, func(a, b Change) int { return cmp.Compare(a.Min, b.Min) })
	return curve
}

// failures returns the ranges in which one side fails and the other works.
func failures(kind Kind, failing, working *model.Model) []Change {
	var changes []Change
	for _, limit := range failing.Limits {
		// Between a size that worked and one that failed nothing is known, so only measured failures
		// count, and all sizes past them where no size worked.
		from, to := limit.FirstFailed, limit.LastFailed
		if limit.Max >= failing.MaxSize {
			to = limit.Max
		}
		sizes := []int64{limit.FirstFailed, limit.LastFailed}
		for _, p := range working.Points {
			sizes = append(sizes, p.Size)
		}
		sizes = slices.DeleteFunc(sizes, func(size int64) bool { return size < from || size > to || !covers(working, size) })
		if len(sizes) > 0 {
			changes = append(changes, Change{Kind: kind, Range: Range{Min: slices.Min(sizes), Max: slices.Max(sizes)}, Reason: limit.String()})
		}
	}
	return changes
}

// covers reports whether a size lies among those at which a model has times.
func covers(m *model.Model, size int64) bool {
	return len(m.Points) > 0 && m.Points[0].Size <= size && size <= m.Points[len(m.Points)-1].Size && m.Predict(size).Reason == ""
}
