package timer

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

// slot makes one call after another, with a connection or a copy of the function of its own.
// Several slots make calls at once.
type slot struct {
	index  int
	worker *worker // nil until the first call, and after a crash
	lambda *lambda
	client client
	warmAt time.Time // when its copy counts as warm under load
}

// slots is safe for concurrent use. Each slot has one user at a time, which the harness sees to.
type slots struct {
	mu              sync.Mutex
	all             []*slot
	inFlight, begun atomic.Int64 // calls
}

func (t *timer) slot(index int) *slot {
	t.slots.mu.Lock()
	defer t.slots.mu.Unlock()
	for len(t.slots.all) <= index {
		t.slots.all = append(t.slots.all, &slot{index: len(t.slots.all)})
	}
	return t.slots.all[index]
}

// call makes one call, or runs one untimed step.
func (t *timer) call(ctx context.Context, slot *slot, run Run) (reply Reply, err error) {
	switch {
	case run.Command != nil:
		reply, err = t.runProcess(ctx, slot, run)
	case run.HTTP != nil:
		reply, err = t.callServer(ctx, slot, run)
	case t.setup.Lambda != nil:
		reply, err = t.callLambda(ctx, slot, run)
	default:
		reply, err = t.callWorker(ctx, slot, run)
	}
	for _, input := range []string{run.Dir, run.File} {
		if input != "" && !t.tidy(filepath.Dir(input)) {
			reply.Spoiled = true
		}
	}
	return reply, err
}

// callOnce also says what the call used and how it was disturbed, if no other was in flight to blur that.
func (t *timer) callOnce(ctx context.Context, index int, run Run) (Reply, error) {
	number, alone := t.slots.begun.Add(1), t.slots.inFlight.Add(1) == 1
	defer t.slots.inFlight.Add(-1)
	// Only slot 0, so that one goroutine at a time reads the gauges. A limit on memory needs each call's peak.
	run.watched = index == 0 && (!run.Unwatched || t.setup.MemoryBytes > 0)
	reply, err := t.call(ctx, t.slot(index), run)
	if !alone || t.slots.begun.Load() != number {
		reply.Waited, reply.Stolen = 0, 0
		if run.HTTP != nil {
			reply.CPU, reply.PeakBytes = 0, 0
		}
	}
	return reply, err
}

// retireSlots ends the copies of the function in all slots from the given one on. None may have a call in flight.
func (t *timer) retireSlots(from int) {
	var retiring sync.WaitGroup
	for _, slot := range t.slots.all[min(from, len(t.slots.all)):] {
		retiring.Go(func() {
			if slot.worker != nil {
				slot.worker.retire()
				t.dropWorker(slot)
			}
			if slot.lambda != nil {
				t.dropLambda(slot)
			}
		})
	}
	retiring.Wait()
}
