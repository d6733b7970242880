package profile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile/saturation"
)

// A target with a concurrency is measured under load once the sampler has no more single calls for it.

// loadShare is the part of the budget that is kept for that. What the single calls leave is added.
const loadShare = 0.6

// Loader is an [Instance] that can be measured under load, as a [harness.Instance] can.
type Loader interface {
	Load(context.Context, harness.Load) (harness.LoadResult, error)
}

// loading is the state of a target's measuring under load.
type loading struct {
	sizes   []saturation.Size
	sizesOf int // the number of samples that they are from
	spent   float64
	stop    saturation.Stop
	warmup  *time.Duration // of a new copy of the function

	// The largest sizes at which making the calls took all the threads that it had, and a notable share of the
	// function's own cores.
	callerLimited, callerCrowded int64
}

func (t TargetSpec) loaded() bool { return t.Concurrency.Top() > 1 }

func (t TargetSpec) keptShare() float64 {
	if t.loaded() {
		return loadShare
	}
	return 0
}

// nextWindow returns the load to measure, or false if there is none.
func (p *profiler) nextWindow(t *targetRun) (saturation.Window, bool) {
	if !t.loaded() || t.void {
		return saturation.Window{}, false
	}
	if t.load.sizesOf != len(t.curve.Samples) {
		t.load.sizes, t.load.sizesOf = workingSizes(t.curve.Samples), len(t.curve.Samples)
	}
	budget, accuracy := p.spec.effort()
	window, stop := saturation.Next(saturation.Options{
		Sizes: t.load.sizes, Listed: p.spec.Sizes != nil, Concurrency: t.Concurrency,
		Accuracy: accuracy, BudgetSeconds: budget - t.spent,
		TimeoutSeconds: cmp.Or(t.Timeout, harness.DefaultTimeout).Seconds(),
	}, t.curve.Loads, t.load.spent)
	t.load.stop = stop
	return window, stop == saturation.NotYet
}

// workingSizes lists the sizes at which most calls finish, with the wall time of one.
func workingSizes(samples []datasets.Sample) (sizes []saturation.Size) {
	walls, failures := map[int64][]float64{}, map[int64]int{}
	for _, s := range samples {
		if s.Status.Failed() {
			failures[s.Size]++
		} else if s.Detail != nil {
			walls[s.Size] = append(walls[s.Size], s.Detail.WallSeconds)
		}
	}
	for _, size := range slices.Sorted(maps.Keys(walls)) {
		if times := walls[size]; len(times) > failures[size] {
			warm := times[min(1, len(times)-1):]
			sizes = append(sizes, saturation.Size{Size: size, Seconds: max(list.Median(warm), 1e-9)})
		}
	}
	return sizes
}

func (p *profiler) measureWindow(ctx context.Context, t *targetRun, window saturation.Window) error {
	loader, ok := t.instance.(Loader)
	if !ok {
		return fmt.Errorf("target %s: its instance cannot be measured with calls in flight", t.Name)
	}
	if err := p.results.reserve(); err != nil {
		return err
	}
	call, staging, err := p.stage(ctx, t, datasets.Point{window.Size})
	if err != nil {
		return err
	}
	began := time.Now()
	result, err := loader.Load(ctx, harness.Load{
		Call: call, Concurrency: window.Concurrency, Duration: units.Duration(window.Seconds), Calls: window.Calls,
		Warmup: p.warmupOfACopy(t),
	})
	if err != nil {
		return err
	}
	t.load.spent += (staging + time.Since(began)).Seconds()
	t.load.noteCallers(result)
	return p.record(t, record{Load: &result.Load})
}

// warmupOfACopy is how long the first copy of the function was at work before it was warm, its start aside.
func (p *profiler) warmupOfACopy(t *targetRun) time.Duration {
	const mostOfTheBudget = 0.02
	if !t.Resident() {
		return 0
	}
	if t.load.warmup == nil {
		p.mu.Lock()
		samples := p.sampler.Samples(t.index)
		p.mu.Unlock()
		seconds := 0.0
		for i := 1; i < len(samples) && samples[i].Status == datasets.Warmup && samples[i].Detail != nil; i++ {
			seconds += samples[i].Detail.WallSeconds
		}
		budget, _ := p.spec.effort()
		t.load.warmup = new(units.Duration(min(seconds, mostOfTheBudget*budget)))
	}
	return *t.load.warmup
}

func (l *loading) noteCallers(result harness.LoadResult) {
	const flatOut, notable = 0.9, 0.1
	if result.Concurrency == 1 {
		return
	}
	if result.CallerCores > flatOut*float64(result.CallerThreads) && result.CallerThreads > 0 {
		l.callerLimited = max(l.callerLimited, result.Size)
	}
	if result.SharedCores > 0 && result.CallerCores > notable*float64(result.SharedCores) {
		l.callerCrowded = max(l.callerCrowded, result.Size)
	}
}

// describeLoads warns of calls that failed under load, and of what may make the throughput too low.
func (t *targetRun) describeLoads() (warnings []string) {
	if failed := list.Where(t.curve.Loads, func(l datasets.Load) bool { return l.Failed > 0 }); failed != nil {
		first := slices.MinFunc(failed, func(a, b datasets.Load) int {
			return cmp.Or(a.Concurrency-b.Concurrency, cmp.Compare(a.Size, b.Size))
		})
		warnings = append(warnings, fmt.Sprintf("calls failed under load, first %d of %d with %d in flight at size %d: %s",
			first.Failed, first.Calls, first.Concurrency, first.Size, first.Cause))
	}
	if t.load.stop == saturation.OutOfBudget {
		warnings = append(warnings, "the budget ran out before every size had been loaded to saturation: raise `budget`")
	}
	if busy := datasets.BusyShare(t.curve.Loads); busy > datasets.NotablyBusy {
		warnings = append(warnings, fmt.Sprintf("under load other programs took %s of its cores, so it may carry more "+
			"than was measured: measure again on an idle machine", units.Percent(busy)))
	}
	if size := t.load.callerLimited; size > 0 {
		warnings = append(warnings, fmt.Sprintf("up to size %d perfkit could not make calls any faster, so the "+
			"function may carry more than was measured: leave perfkit more cores, or call it from a larger machine", size))
	}
	if size := t.load.callerCrowded; size > t.load.callerLimited {
		warnings = append(warnings, fmt.Sprintf("up to size %d making the calls took over a tenth of the cores that the "+
			"function runs on, so it may carry more than was measured: keep the two apart with `cpus`", size))
	}
	return append(warnings, describeOwnTimes(t.curve.Curve)...)
}

// describeOwnTimes points out a function whose own times leave out much of what counts under load.
func describeOwnTimes(curve datasets.Curve) []string {
	const farAbove = 1.5
	if curve.Loads == nil {
		return nil
	}
	size := slices.MaxFunc(curve.Loads, func(a, b datasets.Load) int { return cmp.Compare(a.Size, b.Size) }).Size
	ratios := list.Map(list.Where(curve.Samples, func(s datasets.Sample) bool {
		return s.Size == size && s.Status == datasets.OK && s.Detail != nil && s.Detail.Timer == datasets.TimedByFunction
	}), func(s datasets.Sample) float64 { return s.Detail.WallSeconds / s.Seconds })
	if len(ratios) == 0 || list.Median(ratios) < farAbove {
		return nil
	}
	return []string{fmt.Sprintf("under load a call is timed from request to reply, which at size %d takes %.2g times "+
		"what the function reports: its set-up counts against its throughput", size, list.Median(ratios))}
}
