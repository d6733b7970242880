// Package compare says where two sets of models differ, by how much and how surely.
//
// Every size measured on either side gives a ratio of new time to old. A size that only
// one side measured is set against the other's model, and trusted less. The ranges of
// neighbouring sizes are then searched for a mean ratio that noise cannot explain,
// allowing for the number of ranges and curves searched.
//
// With several parameters each point gives a ratio, and the search is for a [Region]: a range of one parameter or of
// a product of them, narrowed by further such ranges.
//
// That is for measurements made apart, whose machine may have drifted. A [Trial] judges two versions from pairs
// of runs as they are made, and [Targets] the targets of one profile.
//
// Package model makes the models, from any measurements.
package compare

import (
	"cmp"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model"
)

// DefaultThreshold is the smallest change worth reporting, unless a user says otherwise.
const DefaultThreshold = 0.05

// raggedError is the cross-validated error past which a model is a poor stand-in for a run.
const raggedError = 0.03

// Result is a comparison of two sets of models.
type Result struct {
	Threshold  float64 `json:"threshold"`
	Regression bool    `json:"regression"`         // some range is slower, or fails more
	Incomplete bool    `json:"incomplete"`         // some curve has Missing sizes, or lacks the old load
	Unclear    bool    `json:"unclear"`            // somewhere a regression is neither sure nor ruled out
	Baseline   string  `json:"baseline,omitempty"` // the target that is the old side, if targets are compared
	Curves     []Curve `json:"curves"`             // in the new set's order, then those only in the old
}

// Of sums up the comparisons of some curves.
func Of(curves []Curve, threshold float64) *Result {
	r := &Result{Threshold: threshold, Curves: curves}
	for _, c := range curves {
		r.Regression = r.Regression || c.Regressed()
		r.Incomplete = r.Incomplete || c.Missing != nil || c.LoadNotCompared && c.Pairs == 0
		r.Unclear = r.Unclear || c.MayHaveRegressed(threshold)
	}
	return r
}

// Cleared reports whether a regression is ruled out everywhere.
func (r *Result) Cleared() bool { return !r.Regression && !r.Incomplete && !r.Unclear }

// Curve is the comparison of one function on one target.
type Curve struct {
	Function string `json:"function"`
	Target   string `json:"target"`
	// Params names the parameters of a function that has several. Every range then has a Region in place of sizes.
	Params []string `json:"params,omitempty"`
	// Skipped says why times were not compared. Overall is then nil.
	Skipped string   `json:"skipped,omitempty"`
	Overall *Range   `json:"overall"` // over all the sizes that both sides cover
	Changes []Change `json:"changes"` // ascending
	// Unclear is the ranges in which a change is neither sure nor ruled out.
	Unclear []Range `json:"unclear,omitempty"`
	// Missing is the sizes that have times on the old side, and neither times nor failures on the new.
	// In a [Trial] it is those that were asked for and not compared.
	Missing []Sizes `json:"missing,omitempty"`
	// NoiseAssumed is set when there were too few runs to learn the noise from.
	NoiseAssumed bool `json:"noise_assumed,omitempty"`
	// HardToCompare is set when the curve is ragged and the sides share few sizes, so that a change can hide.
	HardToCompare bool `json:"hard_to_compare,omitempty"`
	// LoadNotCompared is set when the old side has several calls in flight, and only lone calls were compared.
	LoadNotCompared bool `json:"load_not_compared,omitempty"`

	Pairs   int          `json:"pairs,omitempty"`   // that a [Trial] made
	Paired  []PairedSize `json:"paired,omitempty"`  // from a [Trial]
	Machine *Machine     `json:"machine,omitempty"` // nil unless it was busy, or may have been
}

// PairedSize is the mean times of one size in a [Trial], less their waits for a core.
type PairedSize struct {
	Size       int64           `json:"size,omitempty"`
	At         *datasets.Point `json:"at,omitempty"` // in place of the size, for several parameters
	Pairs      int             `json:"pairs"`
	OldSeconds float64         `json:"old_seconds"`
	NewSeconds float64         `json:"new_seconds"`
}

// Machine is the evidence of other load on each side.
type Machine struct {
	OldWaited float64 `json:"old_waited"` // the share of their time that runs waited for a core
	NewWaited float64 `json:"new_waited"`
	// Wall time over CPU time is given where it differs, and no record of waits says why.
	OldWallPerCPU float64 `json:"old_wall_per_cpu,omitempty"`
	NewWallPerCPU float64 `json:"new_wall_per_cpu,omitempty"`
}

// MayHaveRegressed reports whether an unclear range could be slower by more than the threshold.
func (c Curve) MayHaveRegressed(threshold float64) bool {
	return slices.ContainsFunc(c.Unclear, func(r Range) bool { return r.High > threshold })
}

// Regressed reports whether some change is for the worse.
func (c Curve) Regressed() bool {
	return slices.ContainsFunc(c.Changes, func(c Change) bool { return c.Kind.IsRegression() })
}

// Sizes is a range of sizes, both included.
type Sizes struct {
	Min    int64   `json:"min,omitempty"`
	Max    int64   `json:"max,omitempty"`
	Region *Region `json:"region,omitempty"`
}

// Range is the mean change of time from one measured size to another.
type Range struct {
	Min    int64   `json:"min,omitempty"`
	Max    int64   `json:"max,omitempty"` // included
	Region *Region `json:"region,omitempty"`
	Change float64 `json:"change"` // new time / old time - 1
	Low    float64 `json:"low"`    // Low and High are its 95% confidence interval
	High   float64 `json:"high"`
	// Concurrency is set for a change under load: the calls in flight, at which time is one over the throughput.
	Concurrency int `json:"concurrency,omitempty"`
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
	pairs, err := match(before, after)
	if err != nil {
		return nil, err
	}
	return compareAll(pairs, threshold)
}

const noCommonTimes = "no sizes with times in common"

func compareAll(pairs []pair, threshold float64) (*Result, error) {
	if !(threshold >= 0) {
		return nil, input.Errorf("the threshold cannot be negative")
	}
	for i := range pairs {
		if err := pairs[i].alignParams(); err != nil {
			return nil, err
		}
	}
	curves := list.Map(pairs, func(p pair) Curve { return p.compare(threshold, len(pairs)) })
	if !slices.ContainsFunc(curves, func(c Curve) bool { return c.Overall != nil || len(c.Changes) > 0 }) {
		return nil, input.Errorf("nothing can be compared: no curve has times on both sides over a common range of sizes")
	}
	return Of(curves, threshold), nil
}

// pair is a curve on both sides. One of them may be nil.
type pair struct {
	before, after *model.Model
	paired        map[datasets.Point]ratio // at the inputs whose runs were made in turn
	order         []int                    // for each parameter of the new side, its place on the old; nil for one size
}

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
		pairs = append(pairs, pair{before: unmatched[m.Key()], after: m})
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

// OnlyNew is the comparison of a curve that the old side lacks.
func OnlyNew(function, target string) Curve {
	return Curve{Function: function, Target: target, Changes: []Change{}, Skipped: "only in the new"}
}

// OnlyOld is the comparison of a curve that the new side lacks.
func OnlyOld(function, target string, sizes Sizes) Curve {
	curve := OnlyNew(function, target)
	curve.Skipped, curve.Missing = "only in the old", []Sizes{sizes}
	return curve
}

func (p pair) compare(threshold float64, curves int) Curve {
	named := cmp.Or(p.after, p.before)
	curve := Curve{Function: named.Function, Target: named.Target, Changes: []Change{}}
	switch {
	case p.before == nil:
		return OnlyNew(named.Function, named.Target)
	case p.after == nil && p.before.Surface != nil:
		return OnlyOld(named.Function, named.Target, Sizes{Region: Everywhere(named.Box())})
	case p.after == nil:
		return OnlyOld(named.Function, named.Target, Sizes{Min: p.before.MinSize, Max: p.before.MaxSize})
	}
	if s := p.series(); len(s.ratios) == 0 {
		curve.Skipped = noCommonTimes
	} else {
		curve.Overall, curve.NoiseAssumed = new(s.describe(0, len(s.ratios))), s.noiseAssumed
		curve.HardToCompare = s.fewShared && max(p.before.Error, p.after.Error) > raggedError
		curve.Changes = append(curve.Changes, s.changes(threshold, curves)...)
		if len(curve.Changes) == 0 && !curve.Overall.within(threshold) {
			curve.Unclear = []Range{*curve.Overall}
		}
		curve.Machine = p.machine()
		p.compareLoad(&curve, threshold, curves)
	}
	if named.Surface != nil {
		curve.Params = named.Setup.Params.Names()
		curve.Changes, curve.Missing = append(curve.Changes, p.surfaceFailures(curves)...), p.missingPoints()
		return curve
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
		failed := func(c Change) bool { return c.Kind == NowFails && c.holds(datasets.Point{size}) }
		lost := !speaksFor(p.after, size) && !slices.ContainsFunc(changes, failed)
		missing, extends = extended(missing, size, lost, extends), lost
	}
	return missing
}

// extended adds a size that is lost to the ranges: to the last of them, if the size before was lost too.
func extended(missing []Sizes, size int64, lost, extends bool) []Sizes {
	switch {
	case lost && extends:
		missing[len(missing)-1].Max = size
	case lost:
		missing = append(missing, Sizes{Min: size, Max: size})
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
