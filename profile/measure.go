package profile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/profile/saturation"
)

// turns gives each named resource to one holder at a time, in the order asked.
type turns struct{ queues sync.Map }

func (t *turns) take(resource string) (release func()) {
	value, _ := t.queues.LoadOrStore(resource, make(chan struct{}, 1))
	queue := value.(chan struct{})
	queue <- struct{}{} // unlike a mutex, a channel hands over to the longest waiter
	return func() { <-queue }
}

// measure runs all targets to their end. One that is lost does not stop the others.
func (p *profiler) measure(ctx context.Context) error {
	errs := make([]error, len(p.targets))
	// What one target learns can give another more to do, so go round until none has any.
	for busy := true; busy && ctx.Err() == nil; {
		var ran atomic.Bool
		var running sync.WaitGroup
		for i, t := range p.targets {
			if !t.done && errs[i] == nil {
				running.Go(func() { errs[i] = p.drive(ctx, t, &ran) })
			}
		}
		running.Wait()
		busy = ran.Load()
	}
	// A full disk or a failed `prepare` stops every target with the same words.
	errs = slices.CompactFunc(errs, func(a, b error) bool { return a != nil && b != nil && a.Error() == b.Error() })
	for _, t := range p.targets {
		errs = append(errs, p.settle(t))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return p.checkAnyWorked()
}

// drive makes a target's calls until the sampler has none for it.
func (p *profiler) drive(ctx context.Context, t *targetRun, ran *atomic.Bool) (err error) {
	if p.sharesDevices(t) {
		defer p.turns.take("devices of " + t.machine)()
	}
	release := p.turns.take(t.machine)
	defer func() {
		// Others may be waiting for its device or its node.
		if err != nil || t.Slurm != nil || p.sharesDevices(t) {
			err = errors.Join(err, t.stop())
		}
		release()
	}()
	// Choosing and recording happen within the turn, so that they disturb no other target's call.
	for ctx.Err() == nil {
		if p.mustRestart(t) {
			if err := t.stop(); err != nil {
				return err
			}
		}
		point, window, ok := p.next(t)
		if !ok {
			t.done = t.Slurm != nil // a few more runs at a boundary are not worth a second wait in the queue
			return nil
		}
		if t.instance == nil && t.Slurm != nil {
			release()
			p.step("Waiting for a Slurm job for %s", t.curve.Key())
			err = p.start(ctx, t)
			release = p.turns.take(t.machine)
		} else if t.instance == nil {
			err = p.start(ctx, t)
		}
		if err != nil {
			return err
		}
		if window.Concurrency > 0 {
			err = p.measureWindow(ctx, t, window)
		} else {
			err = p.call(ctx, t, point)
		}
		if err != nil {
			return err
		}
		ran.Store(true)
		release()
		release = p.turns.take(t.machine)
	}
	return nil
}

func (p *profiler) call(ctx context.Context, t *targetRun, point datasets.Point) error {
	if err := p.results.reserve(); err != nil {
		return err
	}
	call, staging, err := p.stage(ctx, t, point)
	began := time.Now()
	var result harness.Result
	switch {
	case err == nil:
		result, err = t.instance.Call(ctx, call)
	case errors.Is(err, errPreparing) && ctx.Err() == nil && t.workedOnlyBelow(point):
		// That is where the inputs end. At any other size `prepare` is broken, and the error stands.
		result.Sample = call.Sample()
		result.Sample.Status, result.Sample.Detail = datasets.Error, &datasets.Detail{Start: began, Cause: err.Error()}
		err = nil
	}
	if err != nil {
		return err
	}
	spent := (staging + time.Since(began)).Seconds()
	p.observe(t, result.Sample, result.Cold, spent)
	if result.Warning != "" && t.mishap == "" {
		t.mishap = result.Warning
	}
	return p.record(t, record{Run: runOf(result.Sample, result.Cold, spent)})
}

// stage prepares and copies a point's input, which loads this machine as well as the target's.
func (p *profiler) stage(ctx context.Context, t *targetRun, point datasets.Point) (harness.Call, time.Duration, error) {
	if call, staged := t.staged[point]; staged {
		return call, 0, nil
	}
	if t.machine != harness.LocalMachine && (p.spec.Prepare != nil || p.spec.Inputs != nil) {
		defer p.turns.take(harness.LocalMachine)()
	}
	began := time.Now()
	call, err := p.workspace.CallAt(ctx, point)
	if err == nil {
		err = t.instance.Stage(ctx, call)
	}
	if err == nil {
		t.staged[point] = call
	}
	return call, time.Since(began), err
}

// workedOnlyBelow reports whether the target has finished a run, and none with every parameter at least this large.
func (t *targetRun) workedOnlyBelow(point datasets.Point) bool {
	return !t.void && worked(t.curve.Curve) && !slices.ContainsFunc(t.curve.Samples, func(s datasets.Sample) bool {
		return !s.Status.Failed() && point.AtMost(s.Point())
	})
}

func (p *profiler) mustRestart(t *targetRun) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sampler.Restart(t.index)
}

// next returns what to measure: a window of load or, if that has no concurrency, one call at the point.
func (p *profiler) next(t *targetRun) (point datasets.Point, window saturation.Window, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	point, ok = p.sampler.NextPoint(t.index)
	if !ok {
		window, ok = p.nextWindow(t)
		point = datasets.Point{window.Size}
	}
	if p.opts.Watcher != nil {
		call := harness.CallAt(point)
		p.opts.Watcher.Status(Status{
			Function: p.spec.Name, Target: t.Name, Index: t.index, Params: p.spec.Params, Size: call.Size, At: call.At,
			Concurrency: window.Concurrency, Progress: p.sampler.Progress(t.index),
		})
	}
	return point, window, ok
}

func (p *profiler) observe(t *targetRun, sample datasets.Sample, cold bool, spentSeconds float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t.spent += spentSeconds
	if cold {
		p.sampler.Started(t.index)
	}
	p.sampler.Observe(t.index, sample, spentSeconds)
}

func (p *profiler) step(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.opts.Watcher != nil {
		p.opts.Watcher.Step(fmt.Sprintf(format, args...))
	}
}
