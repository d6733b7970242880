package timer

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"
)

// A window of load is a closed loop: each slot makes its next call as soon as its last has ended. The calls of the
// ramp, in which copies start and queues fill, are left out. So are those in flight at the end, which meet less load.

// window counts the calls that end between the ramp and the close.
type window struct {
	Load
	copies bool // each slot has a process of its own, which has to be warm

	mu              sync.Mutex
	began, closed   time.Time
	ramping         bool
	cold            int // slots that are not yet warm
	callers         []caller
	ownCPU          time.Duration // the timer's, when counting began
	counted         Window
	latency, firsts histogram
	fault           error
}

// caller is one slot's part in a window.
type caller struct {
	warm          bool
	peakBytes     int64         // of its processes, if each call has one
	last          time.Time     // when its last call ended
	span, longest time.Duration // of its counted calls, with the gaps between them
}

func (t *timer) load(ctx context.Context, load Load) (Reply, error) {
	defer avoidCores(t.setup.Cores)()
	if t.setup.resident() {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(load.Concurrency, t.threadsForLoad())))
	}
	// Copies that an earlier window left idle stay, since they may be slow to start, unless memory is at stake.
	if t.setup.SparesMemory {
		t.retireSlots(load.Concurrency)
	}
	others := watchOthers(t.setup.Cores)
	w := &window{Load: load, copies: t.setup.Service == nil, ramping: true, cold: load.Concurrency}
	w.callers = make([]caller, load.Concurrency)
	w.restart(time.Now())
	for i := range w.callers {
		w.callers[i].last = w.began
	}
	t.oom.arm()
	defer t.limitMemory(t.server, time.Second)() // looking more often would show in the latencies
	var callers sync.WaitGroup
	for i := range load.Concurrency {
		callers.Go(func() { t.keepCalling(ctx, w, i) })
	}
	callers.Wait()
	if w.fault != nil || ctx.Err() != nil {
		return Reply{}, w.fault
	}
	counted := w.result()
	counted.Threads, counted.Others = runtime.GOMAXPROCS(0), others()
	counted.PeakBytes += t.peakOfResidents(load.Concurrency)
	if counted.Failed == 0 && t.overMemory() {
		counted.Failed, counted.Cause = counted.Calls, t.diagnose(OutOfMemory, Run{}, 0).reason
	}
	return Reply{Window: &counted}, nil
}

// peakOfResidents adds up the peaks of the processes that have served a window.
func (t *timer) peakOfResidents(slots int) int64 {
	var pids []int
	for _, slot := range t.slots.all[:slots] {
		if slot.worker != nil {
			pids = append(pids, int(slot.worker.pid.Load()))
		} else if slot.lambda != nil {
			pids = append(pids, int(slot.lambda.pid.Load()))
		}
	}
	if t.server != nil {
		pids = descendants()
	} else if pids != nil {
		pids = append(pids, descendantsOf(pids...)...)
	}
	var m meter
	defer m.close()
	m.follow(pids)
	_, peakBytes := m.read()
	return peakBytes
}

func (t *timer) keepCalling(ctx context.Context, w *window, index int) {
	slot, run := t.slot(index), w.Runs[index%len(w.Runs)]
	defer slot.client.close() // a server with few threads may be holding one for it
	run.loaded = true
	for more := true; more && ctx.Err() == nil; {
		reply, err := t.call(ctx, slot, run)
		if reply.Spoiled {
			err = errors.New("it changes or deletes its input, so its calls cannot follow each other at once: " +
				"have it leave the input as it is, or leave `concurrency` out")
		}
		now := time.Now()
		if reply.Cold && t.setup.resident() || slot.warmAt.IsZero() {
			slot.warmAt = now.Add(w.Warmup)
		}
		warm := !now.Before(slot.warmAt) || reply.Failure != ""
		more, run.terse = w.count(&w.callers[index], now, &reply, warm, err)
	}
}

// restart forgets the calls so far.
func (w *window) restart(now time.Time) {
	w.began, w.ownCPU = now, ownCPU()
	w.counted, w.latency, w.firsts = Window{}, histogram{}, histogram{}
	for i := range w.callers {
		w.callers[i].span, w.callers[i].longest = 0, 0
	}
}

// count takes a finished call. It says whether to make another, and whether a cause of failure is known.
func (w *window) count(c *caller, now time.Time, reply *Reply, warm bool, fault error) (more, explained bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fault = cmp.Or(w.fault, fault)
	// After these the function starts anew, or a call more would take as long again.
	fatal := fault != nil || reply.fatal || reply.Failure == TimedOut || reply.Failure == OutOfMemory
	if !w.closed.IsZero() {
		switch starved := c.span == 0 && !w.ramping; {
		case fatal, starved && reply.Failure != "":
			w.add(reply)
		case starved: // its wait lay in the window, and its work did not
			w.latency.add(reply.Wall.Seconds())
		}
		return false, true
	}
	w.add(reply)
	c.span, c.longest, c.last = c.span+now.Sub(c.last), max(c.longest, now.Sub(c.last)), now
	c.peakBytes = max(c.peakBytes, reply.PeakBytes)
	if warm && !c.warm {
		c.warm, w.cold = true, w.cold-1
	}
	const rampShare = 5
	switch elapsed := now.Sub(w.began); {
	case fatal, !w.ramping && elapsed >= w.Duration && w.counted.Calls >= w.Calls:
		w.closed, w.counted.OwnCores = now, float64(ownCPU()-w.ownCPU)/float64(max(elapsed, 1))
	// A server may starve a connection for as long as the load lasts, so there the count of calls decides.
	case w.ramping && elapsed >= w.Duration/rampShare && w.counted.Calls >= w.Concurrency && (w.cold == 0 || !w.copies):
		w.ramping = false
		w.restart(now)
	}
	return w.closed.IsZero(), !w.ramping && w.counted.Cause != ""
}

func (w *window) add(reply *Reply) {
	counted := &w.counted
	counted.Calls++
	if reply.Failure != "" {
		counted.Failed++
		counted.Cause = cmp.Or(counted.Cause, reply.Cause)
		if reply.Failure == TimedOut {
			counted.TimedOut++
		}
		return
	}
	// What a function says of its own time leaves out the wait in its queue, which is what load adds.
	w.latency.add(max(reply.Wall, 1).Seconds())
	if reply.FirstByte > 0 {
		w.firsts.add(reply.FirstByte.Seconds())
	}
}

// result takes the window's length from whole calls, so that throughput is exact even if they are few.
func (w *window) result() Window {
	var total time.Duration
	counted := w.counted
	for _, c := range w.callers {
		counted.PeakBytes += c.peakBytes
		waiting := w.closed.Sub(slices.MaxFunc([]time.Time{c.last, w.began}, time.Time.Compare))
		total += c.span + max(0, waiting-c.longest) // a caller that is starved has made no calls in that time
	}
	counted.Seconds = max(total, 1).Seconds() / float64(w.Concurrency)
	counted.Latency, counted.FirstByte = w.latency.times(w.Shares), w.firsts.times(w.Shares)
	return counted
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// threadsForLoad leaves the function its cores or, if it has all, at least half.
func (t *timer) threadsForLoad() int {
	const most = 8
	spare := runtime.NumCPU() - cmp.Or(len(t.setup.Cores), runtime.NumCPU()/2)
	return min(max(spare, 1), most)
}
