package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/input"
)

// MaxConcurrency is the most calls in flight on one instance.
const MaxConcurrency = 1024

// slotPool numbers the calls in flight. It gives the lowest free number, whose copy of the function is the warmest.
type slotPool struct {
	mu   sync.Mutex
	busy []bool
}

func (p *slotPool) take() (slot int, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.busy, false) && len(p.busy) < MaxConcurrency {
		p.busy = append(p.busy, false)
	}
	slot = slices.Index(p.busy, false)
	if slot >= 0 {
		p.busy[slot] = true
	}
	return slot, slot >= 0
}

func (p *slotPool) release(slot int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy[slot] = false
}

// Load asks for a window of steady load: each of several callers makes its next call as soon as its last has ended.
type Load struct {
	Call
	Concurrency int
	// The window opens after a ramp, and lasts until it has both its Duration and its Calls.
	// A time-out, a lack of memory or the server's death ends it at once.
	Duration time.Duration
	Calls    int
	Warmup   time.Duration // for which a new copy of the function is called before the window opens
}

// LoadResult is how a window went.
type LoadResult struct {
	datasets.Load
	// CallerCores is the cores' worth of time that making the calls took, on CallerThreads threads. When the two
	// are close, the callers limit the throughput and not the function.
	CallerCores   float64
	CallerThreads int
	SharedCores   int // how many cores the callers and the function share; 0 if each has its own
}

// Load measures a window. The timer makes the calls by itself, so a fast function is kept busy wherever it runs.
// Nothing else may use the instance meanwhile.
func (i *Instance) Load(ctx context.Context, load Load) (LoadResult, error) {
	result, err := i.load(ctx, load)
	if err != nil {
		err = fmt.Errorf("size %d with %d calls in flight: %w", load.Size, load.Concurrency, err)
		return LoadResult{}, i.function.fault(err)
	}
	return result, nil
}

func (i *Instance) load(ctx context.Context, load Load) (LoadResult, error) {
	target, l := &i.function.target, i.current()
	switch {
	case load.Concurrency < 1 || load.Concurrency > MaxConcurrency:
		return LoadResult{}, input.Errorf("the concurrency must be from 1 to %d", MaxConcurrency)
	case target.Params != nil:
		return LoadResult{}, input.Errorf("a function of several parameters is measured one call at a time")
	case len(target.BeforeEach) > 0:
		return LoadResult{}, input.Errorf("`before_each` would run during other calls")
	}
	request := timer.Load{
		Concurrency: load.Concurrency, Duration: load.Duration, Calls: load.Calls, Warmup: load.Warmup,
		Shares: datasets.Shares[:],
	}
	for slot := range load.Concurrency {
		run, err := i.runOf(ctx, l, slot, load.Call)
		if err != nil {
			return LoadResult{}, err
		}
		request.Runs = append(request.Runs, run)
		if run.Dir == "" && run.File == "" { // all slots' runs are alike
			break
		}
	}
	// At worst a slot makes all the calls of the ramp and the window, each at its time-out.
	calls := float64(load.Calls + 3*load.Concurrency)
	patience := time.Duration(min(calls*target.Timeout.Seconds(), 1e6)*1e9) + 2*load.Duration + load.Warmup
	start := time.Now()
	reply, err := l.ask(ctx, timer.Request{Load: &request}, patience+target.StartTimeout)
	if errors.Is(err, errTimerOutOfMemory) {
		reply.Window = &timer.Window{
			Calls: load.Concurrency, Failed: load.Concurrency, Cause: err.Error(), Seconds: time.Since(start).Seconds(),
		}
		err = i.restart(ctx, l)
	}
	if err != nil {
		return LoadResult{}, err
	}
	l.called.Store(true)
	w := reply.Window
	result := LoadResult{CallerCores: w.OwnCores, CallerThreads: w.Threads, Load: datasets.Load{
		Size: load.Size, Concurrency: load.Concurrency, Start: start, Seconds: w.Seconds,
		Calls: w.Calls, Failed: w.Failed, TimedOut: w.TimedOut, PeakBytes: w.PeakBytes,
		Latency: timesOf(w.Latency), FirstByte: timesOf(w.FirstByte),
	}}
	if w.Cause != "" {
		result.Cause = i.function.explain(load.Call, w.Cause)
	}
	if target.Running() { // its cores are not known
		return result, nil
	}
	result.Busy = w.Others
	if cores := len(l.hello.Cores); len(i.cores) == 0 || len(i.cores) == cores {
		result.SharedCores = cores
	}
	return result, nil
}

func timesOf(times timer.Times) datasets.Times {
	if times.Quantiles == nil {
		return datasets.Times{}
	}
	next := 0
	return datasets.NewTimes(times.Mean, func(float64) float64 { next++; return times.Quantiles[next-1] })
}
