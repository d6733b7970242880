package profile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/profile/sampling"
)

// Existing says what to do about runs that the results file already has.
type Existing uint8

// The choices for runs that already exist.
const (
	Refuse        Existing = iota // fail, and leave them alone
	Resume                        // keep them, and measure the curves that are not finished
	Refine                        // as Resume, but finished curves go on too if the budget or accuracy now asks for it
	ReplaceCurves                 // measure the specs' curves anew, and keep other curves
	ReplaceFile                   // measure anew, and keep nothing
)

// Options says where the runs go and how they are chosen. Only Output is required.
type Options struct {
	Output    string // a .parquet or .csv file
	Existing  Existing
	Method    sampling.Method
	Seed      uint64
	Unrelated []string // more files to keep out of images' build contexts, beside Output
	Watcher   Watcher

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
	Machine() string
	Startup() time.Duration
	Fingerprint() string
	Provenance() datasets.Provenance
	Warnings() []string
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
	Index            int   // the target's place in the spec
	Size             int64 // the one about to run; 0 once it has stopped
	sampling.Progress
}

// Outcome is a curve as a profile left it.
type Outcome struct {
	datasets.Curve
	Accuracy float64 // the estimated mean relative error; 0 when not known
	Reused   int     // how many of the samples were there before
	Warnings []string
}

// Run profiles the functions into opts.Output, one after the other, and returns a
// result for each of their targets. Whatever the error, every finished run is kept.
func Run(ctx context.Context, specs []*Spec, opts Options) ([]Outcome, error) {
	for i, spec := range specs {
		if err := spec.Check(); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(specs[:i], func(other *Spec) bool { return other.Name == spec.Name }) {
			return nil, spec.origin.at("name", "two functions are named %s: give one another `name`", spec.Name)
		}
	}
	results, err := openResults(opts.Output, opts.Existing == ReplaceFile)
	if err != nil {
		return nil, err
	}
	if opts.Existing == Refuse && results.anyWorked() {
		return nil, errors.Join(alreadyMeasured(results), results.journal.close(results.adopted))
	}
	before := results.runs()
	outcomes, err := profileAll(ctx, specs, opts, results)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	err = errors.Join(err, results.close(err == nil))
	if err != nil && results.anyWorked() && results.runs() > before {
		err = fmt.Errorf("%w\nthe %d finished runs are kept: the same command with --resume goes on from them", err, results.runs())
	}
	return outcomes, err
}

func alreadyMeasured(r *results) error {
	path := r.path
	if r.adopted {
		path += JournalSuffix
	}
	return input.At(path, 0, "it holds %d runs: go on from them with --resume, replace them with --force, or choose another file with -o", r.runs())
}

func profileAll(ctx context.Context, specs []*Spec, opts Options, results *results) (outcomes []Outcome, err error) {
	// All are built before any is measured, so that a mistake in the last shows at once.
	var profilers []*profiler
	for _, spec := range specs {
		p := newProfiler(spec, opts, results)
		defer func() { err = errors.Join(err, p.close()) }()
		if err := p.open(ctx); err != nil {
			return nil, err
		}
		profilers = append(profilers, p)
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

type nobody struct{}

func (nobody) Step(string)   {}
func (nobody) Status(Status) {}
