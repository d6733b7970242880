// Package simulation tests a plan or an EET matrix against traffic, by discrete events.
//
// [ComparePlan] runs requests through a plan, under the rules of package scaling, and
// through each single-target group. [ComparePolicies] runs tasks on a fixed fleet under
// several policies. In both, every contender sees the same tasks with the same luck,
// so differences come from the decisions alone.
//
// A [Workload] is a stream, and results are sums and histograms: memory depends on the
// fleet and on how many tasks wait, which is bounded, and not on the length of a trace.
package simulation

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// engine is a clock and the events to come. An event is a small number with at most one time.
type engine struct {
	now    float64
	events ranking
	count  int64 // keeps events at the same time in the order in which they were set
	happen func(event int)
}

func (e *engine) schedule(event int, at float64) {
	e.count++
	e.events.set(event, at, e.count)
}

// step makes the next event happen, and reports false if there is none.
func (e *engine) step() bool {
	if e.events.empty() {
		return false
	}
	event, at := e.events.first()
	e.events.remove(event)
	e.now = at
	e.happen(event)
	return true
}

// advance runs all events up to a time, and sets the clock to it unless that has passed.
func (e *engine) advance(to float64) {
	for !e.events.empty() {
		if _, at := e.events.first(); at > to {
			break
		}
		e.step()
	}
	e.now = max(e.now, to)
}

func (e *engine) drain() {
	for e.step() { //nolint:revive // the step is the work
	}
}

// contender is one of the systems that are compared.
type contender interface {
	arrive(*Task)
	drain()
}

// batchTasks is how many tasks the contenders take at a time, side by side.
const batchTasks = 1 << 15

// race feeds a workload to contenders, which start makes once it has seen the first tasks.
func race[C contender](ctx context.Context, w Workload, noise Noise, seed uint64, start func(first []Task) ([]C, error)) ([]C, error) {
	var contenders []C
	var batch []Task
	all := func(do func(C)) {
		var workers errgroup.Group
		workers.SetLimit(runtime.GOMAXPROCS(0))
		for _, c := range contenders {
			workers.Go(func() error { do(c); return nil })
		}
		_ = workers.Wait() // no worker fails
	}
	flush := func() (err error) {
		if contenders == nil {
			if contenders, err = start(batch); err != nil {
				return err
			}
		}
		all(func(c C) {
			for i := range batch {
				c.arrive(&batch[i])
			}
		})
		batch = batch[:0]
		return ctx.Err()
	}
	random, count := newRandom(seed, luckStream), int64(0)
	err := w(func(t Task) error {
		t.order, t.luck, count = count, noise.draw(random), count+1
		if batch = append(batch, t); len(batch) == batchTasks {
			return flush()
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return nil, err
	}
	all(C.drain)
	return contenders, nil
}
