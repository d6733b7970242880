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

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model"
)

// DefaultThreshold is the smallest change worth reporting, unless a user says otherwise.
const DefaultThreshold = 0.05

// raggedError is the cross-validated error past which a model is a poor stand-in for a run.
const raggedError = 0.03

// Result is a comparison of two sets of models.
type Result struct {
	Threshold  float64 `json:"threshold"`
	Regression bool    `json:"regression"` // some range is slower, or fails more
	Incomplete bool    `json:"incomplete"` // some curve has Missing sizes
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
	// Missing is the sizes that have times on the old side, and neither times nor failures on the new.
	Missing []Sizes `json:"missing,omitempty"`
	// NoiseAssumed is set when there were too few runs to learn the noise from.
	NoiseAssumed bool `json:"noise_assumed,omitempty"`
	// HardToCompare is set when the curve is ragged and the sides share few sizes, so that a change can hide.
	HardToCompare bool `json:"hard_to_compare,omitempty"`
}

// Regressed reports whether some change is for the worse.
func (c Curve) Regressed() bool {
	return slices.ContainsFunc(c.Changes, func(c Change) bool { return c.Kind.IsRegression() })
}

// Sizes is a range of sizes, both included.
type Sizes struct {
	Min int64 `json:"min"`
	Max int64 `json:"max"`
}

// Range is the mean change of time from one measured size to another.
type Range struct {
	Min    int64   `json:"min"`
	Max    int64   `json:"max"`    // included
	Change float64 `json:"change"` // new time / old time - 1
	Low    float64 `json:"low"`    // Low and High are its 95% confidence interval
	High   float64 `json:"high"`
}

// Change is a range in which time changed by more than the threshold, or the function fails more or less.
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
	Slower    Kind = "slower"
	Faster    Kind = "faster"
	NowFails  Kind = "now fails"
	NowWorks  Kind = "now works"
	FailsMore Kind = "fails more"
	FailsLess Kind = "fails less"
)

// IsRegression reports whether the change is for the worse.
func (k Kind) IsRegression() bool { return k == Slower || k == NowFails || k == FailsMore }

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
		result.Incomplete = result.Incomplete || curve.Missing != nil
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
	unmatched := map[datasets.Key]*model.Model{}
	for _, m := range before {
		unmatched[m.Key()] = m
	}
	var pairs []pair
	for _, m := range after {
		pairs = append(pairs, pair{unmatched[m.Key()], m})
		delete(unmatched, m.Key())
	}
	if len(unmatched) == len(before) {
		return nil, input.Errorf("no function and target is on both sides: the old has %q on %q and the new %q on %q",
			before[0].Function, before[0].Target, after[0].Function, after[0].Target)
	}
	for _, m := range before {
		if unmatched[m.Key()] != nil {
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
		curve.Skipped, curve.Missing = "only in the old", []Sizes{{p.before.MinSize, p.before.MaxSize}}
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
	curve.Changes = append(curve.Changes, higherRates(FailsMore, p.after, p.before, curves)...)
	curve.Changes = append(curve.Changes, higherRates(FailsLess, p.before, p.after, curves)...)
	curve.Missing = p.missing(curve.Changes)
	slices.SortStableFunc(curve.Changes, func(a, b Change) int { return cmp.Compare(a.Min, b.Min) })
	return curve
}

// missing returns the ranges of old sizes about which the new side says nothing.
func (p pair) missing(changes []Change) (missing []Sizes) {
	extends := false
	for _, point := range p.before.Points {
		size := point.Size
		failed := func(c Change) bool { return c.Kind == NowFails && c.Min <= size && size <= c.Max }
		lost := !speaksFor(p.after, size) && !slices.ContainsFunc(changes, failed)
		switch {
		case lost && extends:
			missing[len(missing)-1].Max = size
		case lost:
			missing = append(missing, Sizes{size, size})
		}
		extends = lost
	}
	return missing
}

// speaksFor reports whether a model was measured near enough to a size to be compared there:
// at it, or on both sides within a factor of ten.
func speaksFor(m *model.Model, size int64) bool {
	at, found := find(m.Points, size)
	return covers(m, size) && (found || m.Points[at].Size <= 10*m.Points[at-1].Size)
}

// covers reports whether a size lies among those at which a model has times.
func covers(m *model.Model, size int64) bool {
	return len(m.Points) > 0 && m.Points[0].Size <= size && size <= m.Points[len(m.Points)-1].Size &&
		m.Predict(size).Reason == ""
}
