// Package simulation tests a plan or an EET matrix against traffic, by discrete events.
//
// [ComparePlan] runs requests through a plan, under the rules of package scaling, and
// through each single-target group. [ComparePolicies] runs tasks on a fixed fleet under
// several policies, with package cluster. Both use common random numbers: every system sees the same tasks with
// the same draws, so differences come from the decisions alone. [PlanScenario] and
// [FleetScenario] also make or read the workload, as "perfkit simulate" does.
//
// A [Stream] is a stream, and results are sums and histograms: memory depends on the
// fleet and on how many tasks wait, which is bounded, and not on the length of a trace.
package simulation

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/queue"
	"github.com/perfkit/perfkit/schedule/noise"
)

// engine is a clock and the events to come. An event is a small number with at most one time.
type engine struct {
	now    float64
	events queue.Heap
	count  int64 // keeps events at the same time in the order in which they were set
	happen func(event int)
}

func (e *engine) schedule(event int, at float64) {
	e.count++
	e.events.Set(queue.Entry{Key: at, Tie: e.count, ID: event})
}

// step makes the next event happen, and reports false if there is none.
func (e *engine) step() bool {
	if len(e.events.Entries) == 0 {
		return false
	}
	event := e.events.Pop()
	e.now = event.Key
	e.happen(event.ID)
	return true
}

// advance runs all events up to a time, and sets the clock to it unless that has passed.
func (e *engine) advance(to float64) {
	for len(e.events.Entries) > 0 && e.events.Entries[0].Key <= to {
		e.step()
	}
	e.now = max(e.now, to)
}

func (e *engine) drain() {
	for e.step() { //nolint:revive // the step is the work
	}
}

// simulated is one of the systems that are compared.
type simulated interface {
	arrive(*Task)
	drain()
}

// batchTasks is how many tasks the systems take at a time, side by side.
const batchTasks = 1 << 15

// runAll feeds a workload to the systems that start makes once it has seen the first tasks.
func runAll[S simulated](
	ctx context.Context, w Stream, scatter noise.Distribution, seed uint64, start func(first []Task) ([]S, error),
) (systems []S, err error) {
	var batch []Task
	flush := func() (err error) {
		if systems == nil {
			systems, err = start(batch)
		}
		parallel.For(len(systems), func(s int) {
			for i := range batch {
				systems[s].arrive(&batch[i])
			}
		})
		batch = batch[:0]
		return cmp.Or(err, ctx.Err())
	}
	random, count := newRandom(seed, noiseStream), int64(0)
	err = w(func(t Task) error {
		t.order, t.factor, count = count, scatter.Draw(random), count+1
		if scatter.Shape == noise.Modelled {
			t.normal, t.uniform = float32(random.NormFloat64()), random.Float32()
		}
		batch = append(batch, t)
		if len(batch) == batchTasks {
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
	parallel.For(len(systems), func(s int) { systems[s].drain() })
	return systems, nil
}

// Each use of randomness has a stream of its own, so that adding noise leaves the arrivals as they were.
const (
	arrivalStream = iota
	choiceStream
	noiseStream
)

func newRandom(seed, stream uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }
