package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/digest"
	"github.com/perfkit/perfkit/internal/rawjson"
	"github.com/perfkit/perfkit/internal/secret"
)

// LocalMachine is the [Description.Machine] of everything that shares hardware with perfkit itself.
const LocalMachine = "local"

// Instance is a started target: one container, job or process tree. Calls may be made from several goroutines at
// once: each in flight gets a connection to the one server, or a copy of the worker, runtime or process, on the same
// cores and devices. Close may be called during a call, which then fails.
type Instance struct {
	function *Function
	cores    []int
	program  string // the digest of the program's files
	startup  time.Duration
	slots    slotPool

	mu           sync.Mutex // held to replace or end the link
	link         *link
	releaseCores func()
	closed       bool
}

// Start starts an instance and checks that its command and devices are there. A server is
// then ready and a Lambda has done its init; a worker starts with the first call. ctx bounds only the start.
func (f *Function) Start(ctx context.Context) (*Instance, error) {
	began := time.Now()
	link, err := connect(ctx, f.place)
	if err != nil {
		return nil, f.fault(err)
	}
	connected := time.Since(began)
	instance := &Instance{function: f, link: link, releaseCores: func() {}}
	if err := instance.setUp(ctx); err != nil {
		return nil, errors.Join(f.fault(err), instance.Close())
	}
	instance.startup += connected
	return instance, nil
}

func (i *Instance) setUp(ctx context.Context) error {
	began := time.Now()
	if err := i.function.enterWrapper(ctx, i.link); err != nil {
		return err
	}
	var entering time.Duration
	if i.function.wrapper != nil { // its set-up is part of a cold start
		entering = time.Since(began)
	}
	target, hello := i.function.target, i.link.hello
	if target.CPUs > len(hello.Cores) {
		return input.Errorf("it asks for %d cpus and its machine offers %d: lower `cpus`, or leave the target out",
			target.CPUs, len(hello.Cores))
	}
	if hello.CPUQuota > 0 && float64(target.CPUs) > hello.CPUQuota {
		return input.Errorf("it asks for %d cpus and a CPU quota allows it %.3g, which would stall its runs: "+
			"lower `cpus`, or raise the limit of the pod, container or cgroup", target.CPUs, hello.CPUQuota)
	}
	if hello.CanPin {
		if err := i.chooseCores(ctx); err != nil {
			return err
		}
	}
	setup := target.timerSetup(i.function.command, i.cores)
	if err := target.describeKind(setup); err != nil {
		return err
	}
	reply, err := i.link.ask(ctx, timer.Request{Setup: setup}, startPatience+target.StartTimeout)
	if err != nil && target.HTTP != nil {
		return fmt.Errorf("%s: %w", target.HTTP.shown(), err)
	}
	i.program, i.startup = reply.Digest, cmp.Or(i.startup, entering+reply.Wall)
	return err
}

// timerSetup has the timer apply the limits that no container does. It pins cores in a container too,
// because changing a running container's limits can take its GPU away.
func (t Target) timerSetup(command []string, cores []int) *timer.Setup {
	setup := &timer.Setup{
		Command: command, BeforeEach: t.BeforeEach, Worker: t.Worker, Dir: t.Workdir, Env: t.environment(),
		Cores: cores, GPUs: t.cards(), SuccessCodes: t.SuccessCodes, Secrets: t.timerSecrets(),
		StartTimeout: t.StartTimeout, SparesMemory: t.MemoryBytes > 0 || t.Accelerated(),
	}
	if t.InDocker() {
		for _, device := range slices.DeleteFunc(slices.Clone(t.Devices), IsCDIName) {
			setup.Devices = append(setup.Devices, deviceMapping(device).PathInContainer)
		}
		return setup
	}
	if t.Slurm == nil && len(t.Launcher) == 0 {
		setup.Dir = t.resolve(t.Workdir)
	}
	setup.MemoryBytes, setup.Devices = t.MemoryBytes, t.Devices
	t.selectGPUs(setup)
	return setup
}

// Call runs the function once. After a failed call the instance is still usable, and
// what has died starts again by itself. After an error, close it and start another.
func (i *Instance) Call(ctx context.Context, call Call) (Result, error) {
	call = i.function.target.bind(call)
	result, err := i.call(ctx, call)
	if err != nil {
		return Result{}, i.function.fault(fmt.Errorf("%s: %w", call, err))
	}
	return result, nil
}

func (i *Instance) call(ctx context.Context, call Call) (Result, error) {
	slot, ok := i.slots.take()
	if !ok {
		return Result{}, fmt.Errorf("the instance has its limit of %d calls in flight", MaxConcurrency)
	}
	defer i.slots.release(slot)
	target, l := &i.function.target, i.current()
	run, err := i.runOf(ctx, l, slot, call)
	if err != nil {
		return Result{}, err
	}
	if len(target.BeforeEach) > 0 {
		copied := call
		copied.Dir, copied.File = run.Dir, run.File
		step := timer.Run{Command: fill(target.BeforeEach, copied), Env: copied.environment(target.Env)}
		step.Timeout = max(target.Timeout, DefaultTimeout)
		if _, err := l.runUntimed(ctx, slot, step); err != nil {
			return Result{}, fmt.Errorf("before_each: %w", err)
		}
	}
	start := time.Now()
	reply, err := l.ask(ctx, timer.Request{Slot: slot, Run: &run}, target.Timeout+target.StartTimeout)
	if errors.Is(err, errTimerOutOfMemory) {
		reply = timer.Reply{Failure: timer.OutOfMemory, Wall: time.Since(start)}
		reply.Reason, reply.Cause = err.Error(), err.Error()
		err = i.restart(ctx, l)
	}
	if err != nil {
		return Result{}, err
	}
	if reply.Spoiled {
		l.copies.Delete(copyKey{slot, call.Dir})
		l.copies.Delete(copyKey{slot, call.File})
	}
	if slot == 0 && reply.Cold {
		l.memory = leftMemory{}
	}
	if reply.HeldBytes > 0 {
		reply.PeakBytes = l.memory.own(call.Point(), reply.PeakBytes, reply.HeldBytes)
	}
	result := Result{
		Sample: i.sample(call, start, reply), Cold: !l.called.Swap(true) || reply.Cold,
		ContentType: reply.ContentType, Reason: reply.Reason, Warning: reply.Notice, line: reply.Line,
	}
	if call.KeepOutput && reply.Failure == "" {
		result.Output, result.Body = target.outputOf(reply.Body)
	}
	return result, nil
}

// runOf copies a call's inputs for a slot, and puts the call in the timer's terms.
func (i *Instance) runOf(ctx context.Context, l *link, slot int, call Call) (timer.Run, error) {
	target := &i.function.target
	if given := len(call.At.Values()); given != len(target.Params) {
		return timer.Run{}, input.Errorf("the call has %d parameters and the function %d", given, len(target.Params))
	}
	call, content, err := target.inputsOf(target.bind(call))
	for _, path := range []*string{&call.Dir, &call.File} {
		if err == nil {
			*path, err = l.copyOf(ctx, slot, *path)
		}
	}
	run := timer.Run{Timeout: target.Timeout, Dir: call.Dir, File: call.File, KeepOutput: call.KeepOutput}
	run.Unwatched = call.Unwatched
	switch {
	case err != nil:
	case target.HTTP != nil:
		content, err = l.copyOf(ctx, slot, content)
		if err == nil {
			run.HTTP, err = target.HTTP.request(call, content)
		}
	case target.Lambda != nil:
		run.Input, err = target.Lambda.event(call, content)
		run.Input = rawjson.Compact(run.Input)
	case target.Worker:
		run.Input, run.Size, run.Params = rawjson.Compact(call.Input), call.Size, call.paramsJSON()
	default:
		run.Input = rawjson.Compact(call.Input)
		run.Command, run.Env = fill(i.function.command, call), call.environment(target.Env)
	}
	return run, err
}

func (i *Instance) current() *link {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.link
}

// restart replaces a container that the kernel ended together with the function.
func (i *Instance) restart(ctx context.Context, ended *link) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.closed {
		return errors.New("the instance is closed")
	}
	if i.link != ended { // another call has seen to it
		return nil
	}
	i.releaseCores()
	link, err := connect(ctx, i.function.place)
	if err != nil {
		return err
	}
	i.link = link
	return i.setUp(ctx)
}

func (i *Instance) sample(call Call, start time.Time, reply timer.Reply) datasets.Sample {
	detail := &datasets.Detail{Start: start, WallSeconds: reply.Wall.Seconds(), CPUSeconds: reply.CPU.Seconds()}
	detail.PeakBytes, detail.FirstByteSeconds = reply.PeakBytes, reply.FirstByte.Seconds()
	detail.WaitedSeconds, detail.StolenSeconds = reply.Waited.Seconds(), reply.Stolen.Seconds()
	sample := call.Sample()
	sample.Detail, detail.Joules = detail, reply.Joules
	switch {
	case reply.Failure != "":
		_ = sample.Status.UnmarshalText([]byte(reply.Failure)) // failures are named as statuses
		detail.Cause = reply.Cause
		if reply.Failure != timer.OutOfMemory {
			detail.Cause = i.function.explain(call, reply.Cause)
		}
	case reply.Reported > 0: // 0 is a clock too coarse for the call
		sample.Seconds, detail.Timer = reply.Reported, datasets.TimedByFunction
	default:
		sample.Seconds, detail.Timer = detail.WallSeconds, datasets.TimedByHarness
	}
	return sample
}

// Close ends the instance and all that it started, and removes its container and files.
func (i *Instance) Close() error {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.closed = true
	i.releaseCores()
	return i.link.stop().cleanUp
}

func (i *Instance) machine() string {
	if docker := i.function.docker; docker != nil && docker.local || i.link.hello.MachineID == timer.MachineID() {
		return LocalMachine
	}
	return cmp.Or(i.link.hello.MachineID, LocalMachine)
}

// Description is what is known of a target once it has started.
type Description struct {
	Machine     string        // instances with the same one disturb each other
	Startup     time.Duration // less any wait in a queue
	Fingerprint string        // changes when the program's files or the kind of machine do
	Provenance  datasets.Provenance
	Warnings    []string // what it was asked for and does not have
}

// Describe says what the instance runs, and where.
func (i *Instance) Describe() Description {
	f, target, hello := i.function, i.function.target, i.link.hello
	warnings := slices.Clone(f.warnings)
	if target.CPUs > 0 && !hello.CanPin {
		warnings = append(warnings, "this system cannot pin cores, so `cpus` only sets thread counts; "+
			"use a container target for a hard limit")
	}
	var resources []string
	add := func(present bool, format string, value any) {
		if present {
			resources = append(resources, fmt.Sprintf(format, value))
		}
	}
	add(len(i.cores) > 0, "pinned to cores %s", coreList(i.cores))
	add(target.MemoryBytes > 0, "%d MiB of memory", target.MemoryBytes>>20)
	add(target.GPUs.atLeast() > 0, "GPUs %s", cmp.Or(strings.Join(target.GPUs.visible(), ","), "all"))
	add(len(target.Devices) > 0, "devices %s", strings.Join(target.Devices, ","))
	add(f.wrapper != nil, "inside the entry point %s", f.shown(f.wrapper))
	add(target.Slurm != nil, "a Slurm job on %d cores", len(hello.Cores))
	machine := fmt.Sprintf("%s, %.1f GiB", hello.Processor, float64(hello.MemoryBytes)/(1<<30))
	if target.HTTP != nil {
		add(true, "called with %s", f.secrets.Mask(target.HTTP.shown()))
	}
	if target.Running() {
		machine = "not known; called from " + machine
		warnings = append(warnings, target.HTTP.describeRunning())
	}
	return Description{
		Machine: i.machine(), Startup: i.startup - i.link.queued, Warnings: warnings,
		Fingerprint: digest.Of(i.program, hello.Processor),
		Provenance: datasets.Provenance{
			Machine: machine, Command: f.shown(f.command), Image: secret.Mask(f.image),
			Resources: strings.Join(resources, "; "), QueueWaitSeconds: i.link.queued.Seconds(),
		},
	}
}
