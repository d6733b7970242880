package profile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/profile/internal/watch"
	"github.com/perfkit/perfkit/profile/sampling"
)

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

// Existing says what to do about runs that the results file already has.
type Existing uint8

// The choices for runs that already exist.
const (
	Refuse Existing = iota // fail, and leave them alone
	// Resume keeps them and measures the curves that are not finished, or that now have a larger budget or a
	// tighter accuracy. It fails if the function has changed.
	Resume
	// Reuse is Resume for curves whose function is known to be unchanged. Other curves are measured anew, and
	// their runs move to a file in [EarlierFolder].
	Reuse
	ReplaceCurves    // measure the specs' curves anew, and keep other curves
	ReplaceFunctions // as ReplaceCurves, but drop the functions' curves on other targets too
)

// Options says where the runs go and how they are chosen. Only Output is required.
type Options struct {
	Output    string // a .parquet or .csv file
	Existing  Existing
	Method    sampling.Method
	Seed      uint64
	Unrelated []string // more outputs: like Output, they are no part of a function or of its image
	Watcher   Watcher
	// Invocation is the command line that would measure on. It is stored with the runs, for advice.
	Invocation string

	// Open stands in for [harness.Open] when it is set.
	Open func(context.Context, harness.Target) (Function, error)
}

// Function is what profiling needs of a [harness.Function].
type Function interface {
	Start(context.Context) (Instance, error)
	Fingerprint() string
	Close() error
}

// Instance is what profiling needs of a [harness.Instance].
type Instance interface {
	Stage(context.Context, harness.Call) error
	Call(context.Context, harness.Call) (harness.Result, error)
	Describe() harness.Description
	Close() error
}

// Watcher hears how a profile goes. Calls come one at a time, between runs, and must be quick.
type Watcher interface {
	// Step names slow work that is not measuring, such as a build.
	Step(text string)
	// Status follows every change of a target.
	Status(Status)
}

// Status is how far one target has come.
type Status struct {
	Function, Target string
	Index            int             // the target's place in the spec
	Size             int64           // the one about to run; 0 once it has stopped
	Params           datasets.Params // nil for a function with one size
	At               datasets.Point  // in place of Size, for a function with Params
	Concurrency      int             // the calls in flight, if a window of load is about to be measured
	sampling.Progress
}

// Outcome is a curve as a profile left it.
type Outcome struct {
	datasets.Curve
	Reused   int    // how many of the samples were there before
	Checked  string // what was found unchanged since those, in words
	Warnings []string
}

// Run profiles the functions into opts.Output, one after the other, and returns a
// result for each of their targets. Whatever the error, every finished run is kept.
func Run(ctx context.Context, specs []*Spec, opts Options) ([]Outcome, error) {
	for i, spec := range specs {
		if err := spec.Check(); err != nil {
			return nil, err
		}
		if formats.IsCSV(opts.Output) && slices.ContainsFunc(spec.Targets, TargetSpec.loaded) {
			return nil, input.At(opts.Output, 0, "CSV has no place for what `concurrency` measures: name a .parquet file")
		}
		if slices.ContainsFunc(specs[:i], func(other *Spec) bool { return other.Name == spec.Name }) {
			return nil, spec.origin.at("name", "two functions are named %s: give one another `name`", spec.Name)
		}
	}
	results, err := openResults(opts.Output, journalVersionFor(specs), opts.Existing == ReplaceFunctions)
	if err != nil {
		return nil, err
	}
	if opts.Existing == Refuse && results.anyWorked() {
		path := results.path
		if results.adopted {
			path += JournalSuffix
		}
		err = input.At(path, 0, "%w: it holds %d runs", ErrMeasured, len(results.samples()))
		return nil, errors.Join(err, results.journal.close(results.adopted))
	}
	outcomes, err := profileAll(ctx, specs, opts, results)
	if ctx.Err() != nil {
		err = interruption{ctx.Err()}
	}
	err = errors.Join(err, results.close(err == nil))
	if err != nil && results.anyWorked() && results.added {
		err = fmt.Errorf("%w\nthe %d %w", err, len(results.samples()), ErrUnfinished)
	}
	return outcomes, err
}

// interruption wraps the error of a context that has ended.
type interruption struct{ cause error }

func (interruption) Error() string   { return "interrupted" }
func (i interruption) Unwrap() error { return i.cause }

func profileAll(ctx context.Context, specs []*Spec, opts Options, results *results) (outcomes []Outcome, err error) {
	opts.Unrelated = slices.Concat(opts.Unrelated, results.ownPaths())
	for _, spec := range specs {
		if spec.origin.file != "" { // what matters of it is in the fingerprint
			opts.Unrelated = append(opts.Unrelated, spec.origin.file)
		}
		if spec.Trace != "" { // a new log needs a new plan, and no new runs
			opts.Unrelated = append(opts.Unrelated, spec.Trace)
		}
	}
	files := watch.Open(results.watchPath(), opts.Unrelated)
	defer files.Close()
	// The files of all are looked at before any build writes among them.
	profilers := list.Map(specs, func(spec *Spec) *profiler { return newProfiler(spec, opts, results, files) })
	files.Begin()
	// All are built before any is measured, so that a mistake in the last shows at once.
	for _, p := range profilers {
		defer func() { err = errors.Join(err, p.close()) }()
		if err := p.open(ctx); err != nil {
			return nil, err
		}
	}
	var failures []error
	for _, p := range profilers {
		if err := p.checkTargets(ctx); err != nil {
			return outcomes, errors.Join(append(failures, err)...)
		}
		failures = append(failures, p.measure(ctx), p.close())
		outcomes = append(outcomes, p.outcomes()...)
		if ctx.Err() != nil {
			break
		}
	}
	return outcomes, errors.Join(failures...)
}

// harnessFunction lets Start return the interface.
type harnessFunction struct{ *harness.Function }

func (f harnessFunction) Start(ctx context.Context) (Instance, error) { return f.Function.Start(ctx) }

func openHarness(ctx context.Context, target harness.Target) (Function, error) {
	function, err := harness.Open(ctx, target)
	return harnessFunction{function}, err
}
