package profile

import "errors"

// These are in the errors of [Run] and [Spec.Check] that other [Options], or another spec, would avoid.
var (
	// ErrNoSizes is for a spec made in code, before [Spec.SetSizes].
	ErrNoSizes = errors.New("no sizes")
	// ErrMeasured is the answer of [Refuse] to a results file that has runs.
	ErrMeasured = errors.New("already measured")
	// ErrUnreadable is for a results file that only [ReplaceFunctions] would write over.
	ErrUnreadable = errors.New("no runs can be added to it")
	// ErrChanged is for earlier runs of a function that is no longer the same.
	ErrChanged = errors.New("cannot be continued")
	// ErrTargetUnusable says that one of several targets did not start. The others may.
	ErrTargetUnusable = errors.New("nothing was measured")
	// ErrUnfinished says that a profile ended early, and that [Resume] goes on from its runs.
	ErrUnfinished = errors.New("finished runs are kept")
)
