package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/segment"
)

// watchedBackend notes the most calls that any of its instances has had at once.
type watchedBackend struct {
	fakeBackend
	most   int // instances; 0 for any number
	starts atomic.Int64
	mu     sync.Mutex
	peak   int
}

type watchedInstance struct {
	Instance
	backend *watchedBackend
	calls   int
	closed  atomic.Bool
}

func (b *watchedBackend) MostInstances(string, string) int { return b.most }

func (b *watchedBackend) Start(ctx context.Context, function, target string) (Instance, error) {
	b.starts.Add(1)
	instance, err := b.fakeBackend.Start(ctx, function, target)
	if err != nil {
		return nil, err
	}
	return &watchedInstance{Instance: instance, backend: b}, nil
}

func (i *watchedInstance) Call(ctx context.Context, size int64, input json.RawMessage) (Reply, error) {
	count := func(change int) {
		i.backend.mu.Lock()
		defer i.backend.mu.Unlock()
		i.calls += change
		i.backend.peak = max(i.backend.peak, i.calls)
		if i.closed.Load() {
			panic("the instance was closed under a call")
		}
	}
	count(1)
	defer count(-1)
	return i.Instance.Call(ctx, size, input)
}

func (i *watchedInstance) Close() error {
	i.closed.Store(true)
	return i.Instance.Close()
}

// withSharing runs a test against a plan of 4 in flight, at a dollar a second.
func withSharing(t *testing.T, backend *watchedBackend, opts Options, test func(*testing.T, *Gateway)) {
	plan := testkit.Must(segment.Make([]*model.Model{queueing.Slots(4).Model(1)}, segment.Options{ObjectiveSeconds: 1}))
	synctest.Test(t, func(t *testing.T) {
		g := testkit.Must(New(t.Context(), plan, backend, opts))
		test(t, g)
		if err := g.Close(); err != nil || backend.alive.Load() != 0 || backend.peak != 4 {
			t.Errorf("closing gave %v and left %d instances; one had %d calls", err, backend.alive.Load(), backend.peak)
		}
	})
}

// atOnce sends a request of size 1000 for each text that an answer is to have, in order.
func atOnce(t *testing.T, g *Gateway, texts ...string) {
	var clients sync.WaitGroup
	for _, text := range texts {
		clients.Go(func() { expect(t, 200, text)(post(g, `{"size": 1000}`)) })
		synctest.Wait()
	}
	clients.Wait()
}

func TestCallsShareAnInstanceAndItsPrice(t *testing.T) {
	t.Parallel()
	var logged, timed atomic.Int64
	backend := &watchedBackend{}
	opts := Options{Limits: usual, Record: func(_, _ string, s datasets.Sample) {
		logged.Add(1)
		timed.Add(int64(s.Seconds))
	}}
	withSharing(t, backend, opts, func(t *testing.T, g *Gateway) {
		const warm, cold = `"cold":false,"in_flight":4,"cost_usd":0.26,`, `"latency_seconds":1.3,"cold":true,"in_flight":2,`
		atOnce(t, g, warm, warm, warm, warm, cold, cold)
		atOnce(t, g, `"in_flight":1,"cost_usd":1.01,`)
		if backend.starts.Load() != 2 || logged.Load() != 7 || timed.Load() != 1 {
			t.Errorf("%d instances started, and %d of %d logged calls have a time", backend.starts.Load(),
				timed.Load(), logged.Load())
		}
	})
}

func TestAServiceThatCannotBeMultipliedQueues(t *testing.T) {
	t.Parallel()
	withSharing(t, &watchedBackend{most: 1}, Options{Limits: usual}, func(t *testing.T, g *Gateway) {
		const first, second = `"latency_seconds":1,`, `"latency_seconds":2,"cold":false`
		atOnce(t, g, first, first, first, first, second, second, second, second)
	})
}

func TestFaultsAndImpatienceOnSharedInstancesHarmNoOtherCall(t *testing.T) {
	t.Parallel()
	backend := &watchedBackend{}
	withSharing(t, backend, Options{Limits: scaling.Limits{Instances: 2, Queue: 1000}}, func(t *testing.T, g *Gateway) {
		random := rand.New(rand.NewPCG(1, 1))
		var clients sync.WaitGroup
		for range 600 {
			kind, size := random.IntN(12), 64+random.IntN(200)
			clients.Go(func() {
				switch kind {
				case 0, 1:
					expect(t, 502, "")(post(g, fmt.Sprintf(`{"size": %d, "input": %q}`, size, []string{"vanish", "crash"}[kind])))
				case 2:
					ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
					defer cancel()
					send(g, request(ctx, "POST", "/functions/f", `{"size": 64}`))
				default:
					expect(t, 200, fmt.Sprintf(`"output":%d`, size))(post(g, fmt.Sprintf(`{"size": %d, "input": %[1]d}`, size)))
				}
			})
			time.Sleep(time.Duration(random.IntN(50)) * time.Millisecond)
		}
		clients.Wait()
		time.Sleep(time.Second)

		backend.broken.Store(true)
		expect(t, 502, "lost")(post(g, `{"size": 64, "input": "vanish"}`))
		for range 12 {
			clients.Go(func() { expect(t, 502, "did not start")(post(g, `{"size": 64}`)) })
		}
		clients.Wait()
		expect(t, 200, `perfkit_instances{function="f",target="slots"} 0`)(get(g, "/metrics"))
	})
}
