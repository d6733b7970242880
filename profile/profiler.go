package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/profile/sampling"
)

// profiler measures one function. This file sets it up; measure.go has the runs.
type profiler struct {
	spec      *Spec
	opts      Options
	results   *results
	workspace *Workspace
	targets   []*targetRun
	turns     turns

	mu      sync.Mutex // guards the sampler and the watcher
	sampler *sampling.Sampler
}

// targetRun is the state of one target.
type targetRun struct {
	Target
	index       int
	function    Function
	fingerprint []string               // the parts known before an instance starts
	instance    Instance               // nil when not started
	staged      map[int64]harness.Call // the calls whose inputs the instance has
	machine     string                 // empty until an instance has said
	startup     float64                // seconds that the first instance took to start
	curve       *history
	void        bool // the curve's earlier samples go when its first new one comes
	reused      int
	done        bool
	warnings    []string
}

func newProfiler(spec *Spec, opts Options, results *results) *profiler {
	if opts.Open == nil {
		opts.Open = openHarness
	}
	if opts.Watcher == nil {
		opts.Watcher = nobody{}
	}
	return &profiler{spec: spec, opts: opts, results: results, workspace: NewWorkspace(spec)}
}

// open builds the function and its images, and takes up its earlier runs.
func (p *profiler) open(ctx context.Context) error {
	spec := p.spec
	if err := p.newSampler(); err != nil {
		return err
	}
	if len(spec.builds()) > 0 {
		p.opts.Watcher.Step("Building " + spec.Name)
	}
	if err := p.workspace.Build(ctx); err != nil {
		return err
	}
	fingerprint, err := spec.fingerprint()
	if err != nil {
		return err
	}
	for index, target := range spec.Targets {
		target.Unrelated = slices.Concat(target.Unrelated, p.opts.Unrelated, []string{p.opts.Output, p.opts.Output + JournalSuffix})
		if target.InDocker() {
			p.opts.Watcher.Step(fmt.Sprintf("Getting the image of %s on %s", spec.Name, target.Name))
		}
		function, err := p.opts.Open(ctx, target.Target)
		if err != nil {
			return err
		}
		t := &targetRun{Target: target, index: index, function: function, curve: p.results.curve(spec.Name, target.Name)}
		t.fingerprint = []string{fingerprint, function.Fingerprint()}
		p.targets = append(p.targets, t)
		if err := p.takeUp(t); err != nil {
			return err
		}
	}
	return nil
}

func (p *profiler) newSampler() (err error) {
	spec := p.spec
	targets := make([]sampling.Target, len(spec.Targets))
	for i, target := range spec.Targets {
		targets[i] = sampling.Target{USDPerHour: target.USDPerHour, TimeoutSeconds: cmp.Or(target.Timeout, harness.DefaultTimeout).Seconds()}
	}
	p.sampler, err = sampling.New(sampling.Options{
		Sizes: spec.Sizes, Min: spec.MinSize, Max: spec.MaxSize, Step: spec.Step, Work: spec.Work,
		ObjectiveSeconds: spec.ObjectiveSeconds, Accuracy: spec.Accuracy, BudgetSeconds: spec.BudgetSeconds,
		Method: p.opts.Method, Seed: p.opts.Seed,
	}, targets)
	if err != nil {
		return spec.origin.at("sizes", "%w", err)
	}
	return nil
}

// takeUp tells the sampler of a target's earlier runs, if they are still valid.
func (p *profiler) takeUp(t *targetRun) error {
	if t.void = p.opts.Existing == ReplaceCurves || !worked(t.curve.Curve); t.void {
		return nil
	}
	if err := checkUnchanged(p.results.path, t.curve, t.fingerprint...); err != nil {
		return err
	}
	for i, sample := range t.curve.Samples {
		// The file has lost which calls were cold, but a stretch of warm-up starts with one.
		cold := i == 0 || sample.Status == datasets.Warmup && t.curve.Samples[i-1].Status != datasets.Warmup
		spent := 0.0
		if run := t.curve.journaled[startOf(sample)]; run != nil {
			cold, spent = run.Cold, run.SpentSeconds
		} else if sample.Detail != nil {
			spent = sample.Detail.WallSeconds
		}
		p.observe(t, sample, cold, spent)
	}
	t.reused = len(t.curve.Samples)
	t.done = t.curve.Setup.Provenance.Stopped != "" && p.opts.Existing != Refine
	return nil
}

// checkTargets starts every target that needs no queue, so that a missing command
// or device stops the profile before it has cost anything.
func (p *profiler) checkTargets(ctx context.Context) error {
	for _, t := range p.targets {
		if t.Slurm != nil {
			continue
		}
		if err := p.start(ctx, t); err != nil {
			if len(p.targets) > 1 && t.machine == "" {
				err = fmt.Errorf("%w\nnothing was measured; --target chooses among %s", err, strings.Join(p.spec.TargetNames(), ", "))
			}
			return err
		}
		if t.done || p.sharesDevices(t) {
			if err := t.stop(); err != nil {
				return err
			}
		}
	}
	return nil
}

// sharesDevices reports whether another target may want the same accelerator. An idle
// worker holds its card's memory, and some cards take one user, so these go one after the other.
func (p *profiler) sharesDevices(t *targetRun) bool {
	return t.Accelerated() && t.Slurm == nil && slices.ContainsFunc(p.targets, func(other *targetRun) bool {
		return other != t && other.Accelerated() && other.Slurm == nil && (other.machine == "" || other.machine == t.machine)
	})
}

func (p *profiler) start(ctx context.Context, t *targetRun) error {
	instance, err := t.function.Start(ctx)
	if err != nil {
		return err
	}
	t.instance, t.warnings = instance, instance.Warnings()
	if t.machine == "" || t.Slurm != nil { // only a queue can move a target
		t.machine = instance.Machine()
	}
	t.staged = map[int64]harness.Call{}
	t.startup = cmp.Or(t.startup, instance.Startup().Seconds())
	fingerprint := append(slices.Clone(t.fingerprint), instance.Fingerprint())
	if !t.void {
		return checkUnchanged(p.results.path, t.curve, fingerprint...)
	}
	return nil
}

// record stores a finished run. The first of a profile also says what is being measured.
func (p *profiler) record(t *targetRun, finished *run) error {
	if t.void || t.curve.Setup.Provenance.Stopped != "" {
		provenance := t.instance.Provenance()
		provenance.Fingerprint = strings.Join(append(slices.Clone(t.fingerprint), t.instance.Fingerprint()), fingerprintSeparator)
		setup := p.setup(t, provenance)
		if t.void {
			setup.ColdStartSeconds = 0
		}
		replace := t.void
		t.void = false
		return p.results.add(t.curve, record{Replace: replace, Setup: &setup, Run: finished})
	}
	return p.results.add(t.curve, record{Run: finished})
}

// setup is the curve's metadata as the spec has it now: a price may have changed since it was measured.
func (p *profiler) setup(t *targetRun, provenance datasets.Provenance) datasets.Setup {
	provenance.Simulated = t.Simulated
	return datasets.Setup{
		Step: p.spec.Step, Work: p.spec.Work, ObjectiveSeconds: p.spec.ObjectiveSeconds,
		USDPerHour: t.USDPerHour, ColdStartSeconds: t.curve.Setup.ColdStartSeconds, Provenance: provenance,
	}
}

// settle marks a target's warm-up and stores why it stopped.
func (p *profiler) settle(t *targetRun) error {
	if t.void {
		return nil
	}
	setup := p.setup(t, t.curve.Setup.Provenance)
	if len(t.curve.Samples) > t.reused || setup.Provenance.Stopped == "" {
		t.curve.Samples = p.sampler.Samples(t.index)
		setup.Provenance.Stopped = p.sampler.Progress(t.index).Stopped
		setup.ColdStartSeconds = cmp.Or(setup.ColdStartSeconds, t.startup+firstCallExcess(t.curve.Samples))
	}
	if reflect.DeepEqual(setup, t.curve.Setup) {
		return nil
	}
	return p.results.add(t.curve, record{Setup: &setup})
}

func (t *targetRun) stop() error {
	if t.instance == nil {
		return nil
	}
	instance := t.instance
	t.instance = nil
	return instance.Close()
}

// close may be called twice.
func (p *profiler) close() error {
	errs := make([]error, len(p.targets))
	var closing sync.WaitGroup
	for i, t := range p.targets {
		if function := t.function; function != nil {
			t.function = nil
			closing.Go(func() { errs[i] = errors.Join(t.stop(), function.Close()) })
		}
	}
	closing.Wait()
	return errors.Join(append(errs, p.workspace.Close())...)
}
