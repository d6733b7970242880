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
	"github.com/perfkit/perfkit/internal/digest"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/secret"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile/internal/watch"
	"github.com/perfkit/perfkit/profile/sampling"
	"github.com/perfkit/perfkit/profile/saturation"
)

// profiler measures one function. This file sets it up; measure.go has the runs.
type profiler struct {
	spec      *Spec
	opts      Options
	results   *results
	workspace *Workspace
	files     *watch.Watch
	views     []watch.View // of the files of each of the spec's targets
	targets   []*targetRun
	turns     turns

	mu      sync.Mutex // guards the sampler and the watcher
	sampler *sampling.Sampler

	clearing sync.Mutex // held while earlier runs make way for new ones
	cleared  bool
}

// targetRun is the state of one target.
type targetRun struct {
	TargetSpec
	index       int
	function    Function
	fingerprint []string                        // its last part comes when an instance starts
	instance    Instance                        // nil when not started
	staged      map[datasets.Point]harness.Call // the calls whose inputs the instance has
	machine     string                          // empty until an instance has said
	about       harness.Description             // of the last instance
	startup     float64                         // seconds that the first instance took to start
	curve       *history
	void        bool   // the curve's earlier samples go when its first new one comes
	stale       bool   // they go because the function has changed, so a copy is kept
	unchecked   string // why they are continued with no check of the files
	called      bool   // a call has worked in this profile
	reused      int
	done        bool
	spent       float64 // seconds, on single calls
	load        loading
	mishap      string // the first thing that went wrong outside a call
}

func newProfiler(spec *Spec, opts Options, results *results, files *watch.Watch) *profiler {
	if opts.Open == nil {
		opts.Open = openHarness
	}
	views := list.Map(spec.Targets, func(target TargetSpec) watch.View { return files.Look(spec.sources(target)) })
	return &profiler{spec: spec, opts: opts, results: results, workspace: NewWorkspace(spec), files: files, views: views}
}

// open builds the function and its images, and judges its earlier runs.
func (p *profiler) open(ctx context.Context) error {
	spec := p.spec
	if err := p.newSampler(); err != nil && len(spec.SizeOf) == 0 {
		return err
	}
	if len(spec.builds()) > 0 {
		p.step("Building %s", spec.Name)
	}
	if err := p.workspace.Build(ctx); err != nil {
		return err
	}
	if len(spec.SizeOf) > 0 { // only now are the sizes known
		if err := p.newSampler(); err != nil {
			return err
		}
	}
	if combinations := len(list.Where(spec.Targets, func(t TargetSpec) bool { return t.Group != "" })); combinations > 1 {
		budget, _ := spec.effort()
		p.step("%s has %d combinations of settings, each with a budget of %s", spec.Name, combinations, units.Seconds(budget))
	}
	fingerprint, err := spec.fingerprint()
	if err != nil {
		return err
	}
	for index, target := range spec.Targets {
		target.Unrelated = slices.Concat(target.Unrelated, p.opts.Unrelated)
		key := datasets.Key{Function: spec.Name, Target: target.Name}
		if target.InDocker() {
			p.step("Getting the image of %s", key)
		}
		function, err := p.opts.Open(ctx, target.Target)
		if err != nil {
			return err
		}
		t := &targetRun{TargetSpec: target, index: index, function: function, curve: p.results.curve(key)}
		t.fingerprint = []string{fingerprint, function.Fingerprint()}
		if target.Warmup != nil { // runs that were marked as warm-up stay so
			t.fingerprint[1] += fmt.Sprintf("+%d+%d", target.Warmup.Calls, int64(1e6*target.Warmup.Seconds))
		}
		if target.loaded() {
			t.fingerprint[1] += "+" + digest.Of(target.Concurrency.String())
		}
		p.targets = append(p.targets, t)
		if err := p.judge(t); err != nil {
			return err
		}
	}
	return nil
}

func (p *profiler) newSampler() (err error) {
	spec := p.spec
	targets := list.Map(spec.Targets, func(target TargetSpec) sampling.Target {
		return sampling.Target{
			USDPerHour: target.USDPerHour, TimeoutSeconds: cmp.Or(target.Timeout, harness.DefaultTimeout).Seconds(),
			Warmup: target.Warmup, Resident: target.Resident(), KeptShare: target.keptShare(),
			Restartable: target.Slurm == nil && !target.Running(), // a job would have to queue again
			Name:        target.Name, Group: target.Group, MemoryBytes: target.MemoryBytes,
			Items: target.Items, ItemsParam: target.ItemsParam,
		}
	})
	p.sampler, err = sampling.New(sampling.Options{
		Params: spec.Params,
		Sizes:  spec.Sizes, Min: spec.MinSize, Max: spec.MaxSize, Step: spec.Step, Work: spec.Work,
		ObjectiveSeconds: spec.ObjectiveSeconds, Percentile: spec.Percentile,
		Accuracy: spec.Accuracy, BudgetSeconds: spec.BudgetSeconds,
		Method: p.opts.Method, Seed: p.opts.Seed,
	}, targets)
	if err != nil && spec.Params != nil {
		return spec.origin.at("params", "%w", err)
	} else if err != nil {
		return spec.origin.at("sizes", "%w", err)
	}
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
				names := slices.Compact(list.Map(p.spec.Targets, TargetSpec.entry))
				err = fmt.Errorf("%w\n%w on %s", err, ErrTargetUnusable, strings.Join(names, ", "))
			}
			return err
		}
		if p.isFinished(t) || p.sharesDevices(t) {
			if err := t.stop(); err != nil {
				return err
			}
		}
	}
	for _, t := range p.targets {
		p.takeUp(t)
	}
	// The sampler sizes a target up when it is asked about it, and a combination's rivals may never be again.
	if slices.ContainsFunc(p.targets, func(t *targetRun) bool { return t.Group != "" }) {
		for _, t := range list.Where(p.targets, func(t *targetRun) bool { return t.reused > 0 }) {
			p.sampler.NextPoint(t.index)
		}
	}
	return nil
}

// sharesDevices reports whether another target may want the same accelerator or port. An idle
// worker holds its card's memory, and some cards take one user, so these go one after the other.
func (p *profiler) sharesDevices(t *targetRun) bool {
	return t.Slurm == nil && slices.ContainsFunc(p.targets, func(other *targetRun) bool {
		sameMachine := other.machine == "" || other.machine == t.machine
		contends := t.Accelerated() && other.Accelerated() || t.HoldsPort() && other.HoldsPort()
		return other != t && contends && other.Slurm == nil && sameMachine
	})
}

func (p *profiler) start(ctx context.Context, t *targetRun) error {
	instance, err := t.function.Start(ctx)
	if err != nil {
		return err
	}
	t.instance, t.about, t.staged = instance, instance.Describe(), map[datasets.Point]harness.Call{}
	if t.machine == "" || t.Slurm != nil { // only a queue can move a target
		t.machine = t.about.Machine
	}
	t.startup = cmp.Or(t.startup, t.about.Startup.Seconds())
	t.fingerprint = append(t.fingerprint[:2], t.about.Fingerprint)
	if t.void {
		return nil
	}
	return p.outdate(t, changeOf(t.curve.Setup.Provenance.Fingerprint, t.fingerprint))
}

// record stores a finished run or window. The first of a profile also says what is being measured.
func (p *profiler) record(t *targetRun, entry record) error {
	if t.void {
		if err := p.makeWay(t); err != nil {
			return err
		}
	}
	if !t.called && entry.Run != nil && !entry.Run.Status.Failed() {
		t.called = true
		p.files.Called(p.views[t.index])
	}
	entry.Replace = t.void
	if t.void || t.curve.Setup.Provenance.Stopped != "" {
		setup := p.setup(t, t.about.Provenance)
		setup.Provenance.Fingerprint = strings.Join(t.fingerprint, fingerprintSeparator)
		setup.Provenance.Files = t.curve.Setup.Provenance.Files
		if t.void {
			setup.ColdStartSeconds, setup.Provenance.Files = 0, p.filesDigest(t)
		}
		entry.Setup, t.void = &setup, false
	}
	return p.results.add(t.curve, entry)
}

// setup is the curve's metadata as the spec has it now: a price may have changed since it was measured.
func (p *profiler) setup(t *targetRun, provenance datasets.Provenance) datasets.Setup {
	spec, was := p.spec, t.curve.Setup
	provenance.Simulated, provenance.Invocation = t.Simulated, secret.Mask(p.opts.Invocation)
	if t.HTTP != nil {
		provenance.Invocation = t.HTTP.Mask(p.opts.Invocation)
	}
	setup := datasets.Setup{
		Step: spec.Step, Work: spec.Work, ObjectiveSeconds: spec.ObjectiveSeconds, Percentile: spec.Percentile,
		USDPerHour: t.USDPerHour, ColdStartSeconds: was.ColdStartSeconds, StillWarmingUp: was.StillWarmingUp,
		Provenance: provenance, Params: p.sampler.Params(), Settings: t.Settings, MemoryBytes: t.MemoryBytes,
		Items: t.Items, ItemsParam: t.ItemsParam,
	}
	setup.MinSize, setup.MaxSize = p.sampler.Domain()
	if t.loaded() {
		setup.MaxConcurrency = t.Concurrency.Top()
	}
	return setup
}

// settle marks a target's warm-up and stores why it stopped.
func (p *profiler) settle(t *targetRun) error {
	if t.void {
		return nil
	}
	setup := p.setup(t, t.curve.Setup.Provenance)
	if len(t.curve.Samples) > t.reused || !stoppedForGood(setup.Provenance) {
		t.curve.Samples = p.sampler.Samples(t.index)
		progress := p.sampler.Progress(t.index)
		setup.Provenance.Stopped, setup.StillWarmingUp = progress.Stopped, progress.Warming
		if t.loaded() && t.load.stop == saturation.NotYet {
			setup.Provenance.Stopped = ""
		}
		if !t.Running() {
			setup.ColdStartSeconds = cmp.Or(setup.ColdStartSeconds, t.startup+firstCallExcess(t.curve.Samples))
		}
	}
	if !p.isFinished(t) || len(t.curve.Samples) > t.reused {
		setup.Provenance.BudgetSeconds, setup.Provenance.Accuracy = p.spec.effort()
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
