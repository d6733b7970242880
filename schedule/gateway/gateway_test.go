package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/schedule/simulation"
	"github.com/perfkit/perfkit/segment"
)

const coldStart = 300 * time.Millisecond

// testPlan sends sizes 1..100 of "f" to small and 101..1000 to large. Above that nothing is in time.
func testPlan() *segment.Plan {
	target := func(name string, usdPerSecond float64, largest int64) *model.Model {
		return &model.Model{
			Function: "f", Target: name, MinSize: 1, MaxSize: largest,
			Table: []model.Knot{{Size: 1, Seconds: 0.001}, {Size: largest, Seconds: float64(largest) / 1000}},
			Setup: datasets.Setup{USDPerHour: new(3600 * usdPerSecond), ColdStartSeconds: coldStart.Seconds()},
		}
	}
	return testkit.Must(
		segment.Make(
			[]*model.Model{target("small", 1, 100), target("large", 2, 2000)},
			segment.Options{ObjectiveSeconds: 1.0005},
		),
	)
}

// fakeBackend's instances take a millisecond a unit of size and echo their input, unless it names a fault.
type fakeBackend struct {
	alive  atomic.Int64
	broken atomic.Bool
}

type fakeInstance struct{ backend *fakeBackend }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (b *fakeBackend) Start(ctx context.Context, _, _ string) (Instance, error) {
	if b.broken.Load() {
		return nil, errors.New("no engine")
	}
	if err := sleep(ctx, coldStart); err != nil {
		return nil, err
	}
	b.alive.Add(1)
	return fakeInstance{b}, nil
}

func (fakeInstance) Call(ctx context.Context, size int64, input json.RawMessage) (Reply, error) {
	reply := Reply{Sample: datasets.Sample{Size: size, Seconds: float64(size) / 1000}, Output: input}
	switch string(input) {
	case `"vanish"`:
		return Reply{}, errors.New("the container is gone")
	case `"crash"`:
		reply.Sample.Status, reply.Sample.Detail = datasets.Error, &datasets.Detail{Cause: "exit status 7; private"}
		reply.Reason = "exit status 7"
	case `"hang"`:
		reply.Sample.Status = datasets.Timeout
	}
	return reply, sleep(ctx, time.Duration(size)*time.Millisecond)
}

func (fakeInstance) WarmUp(context.Context, int64) error { return nil }

func (i fakeInstance) Close() error {
	i.backend.alive.Add(-1)
	return nil
}

var usual = scaling.Limits{Instances: DefaultInstances, Queue: DefaultQueue, IdleSeconds: scaling.DefaultIdleSeconds}

// withGateway runs a test on a fake clock, and checks that no instance outlives the gateway.
func withGateway(t *testing.T, opts Options, test func(*testing.T, *Gateway, *fakeBackend)) {
	synctest.Test(t, func(t *testing.T) {
		backend := &fakeBackend{}
		g := testkit.Must(New(t.Context(), testPlan(), backend, opts))
		test(t, g, backend)
		if err := g.Close(); err != nil || backend.alive.Load() != 0 {
			t.Errorf("closing gave %v and left %d instances", err, backend.alive.Load())
		}
	})
}

func request(ctx context.Context, method, path, body string) *http.Request {
	r := httptest.NewRequestWithContext(ctx, method, "http://127.0.0.1:8080"+path, strings.NewReader(body))
	r.RemoteAddr = "127.0.0.1:50000"
	return r
}

func send(g *Gateway, r *http.Request) (int, string) {
	w := httptest.NewRecorder()
	g.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

func post(g *Gateway, body string) (int, string) {
	return send(g, request(context.Background(), http.MethodPost, "/functions/f", body))
}

func get(g *Gateway, path string) (int, string) {
	return send(g, request(context.Background(), http.MethodGet, path, ""))
}

func expect(t *testing.T, wantStatus int, wantText string) func(int, string) {
	return func(status int, body string) {
		t.Helper()
		if status != wantStatus || !strings.Contains(body, wantText) {
			t.Errorf("got %d %s, want %d with %s", status, body, wantStatus, wantText)
		}
	}
}

func TestAnswers(t *testing.T) {
	t.Parallel()
	withGateway(t, Options{Limits: usual, BodyBytes: 100}, func(t *testing.T, g *Gateway, _ *fakeBackend) {
		expect(t, 200, `{"function":"f","size":500,"target":"large","output":{"a":[1]},"seconds":0.5,"latency_seconds":0.5,`+
			`"cold":false,"cost_usd":1.03,"execution_usd":1,"request_usd":0.03}`,
		)(post(g, "{\"size\": 500, \"input\": {\"a\":\n[1]}}"))
		expect(t, 200, `"target":"small","output":null`)(post(g, `{"size": "0.1k"}`))
		expect(t, 422, "unmeasured")(post(g, `{"size": 1001}`))
		expect(t, 422, "covers 1..2000")(post(g, `{"size": 1e9}`))
		expect(t, 422, "not positive")(post(g, `{"size": 0}`))
		expect(t, 422, "whole")(post(g, `{"size": 1.5}`))
		expect(t, 413, "100 bytes")(post(g, `{"size": 1, "input": "`+strings.Repeat("x", 100)+`"}`))
		for _, body := range []string{
			"", "size=1", "[1]", "null", "{}", `{"size": 1, "inptu": 1}`, `{"size": 1} {"size": 2}`,
		} {
			expect(t, 400, "send JSON")(post(g, body))
		}
		expect(t, 400, `unknown key \"inptu\"`)(post(g, `{"size": 1, "inptu": 1}`))
		expect(t, 404, "unknown function")(send(g, request(t.Context(), http.MethodPost, "/functions/g", "{}")))
		expect(t, 405, "")(get(g, "/functions/f"))
		expect(t, 200, "ok")(get(g, "/healthz"))
		for _, line := range []string{
			`perfkit_requests_total{code="422",function="f"} 4`, `perfkit_cost_usd_total{function="f",target="large"} 1.03`,
			`perfkit_instances{function="f",target="small"} 1`,
			`perfkit_expected_seconds_total{function="f",target="small"} 0.1`,
		} {
			expect(t, 200, line)(get(g, "/metrics"))
		}
	})
}

func TestScalingAndItsLimits(t *testing.T) {
	t.Parallel()
	limits := scaling.Limits{Instances: 3, Queue: 2, IdleSeconds: 10}
	withGateway(t, Options{Limits: limits}, func(t *testing.T, g *Gateway, backend *fakeBackend) {
		var clients sync.WaitGroup
		for _, want := range []string{`"cold":false`, `"cold":true`, `"cold":true`, `"latency_seconds":2,`} {
			clients.Go(func() { expect(t, 200, want)(post(g, `{"size": 1000}`)) })
			synctest.Wait()
		}
		impatient, leave := context.WithCancel(t.Context())
		clients.Go(func() {
			expect(t, statusClientLeft, "")(send(g, request(impatient, http.MethodPost, "/functions/f", `{"size": 1000}`)))
		})
		synctest.Wait()
		expect(t, 429, "queue is full")(post(g, `{"size": 1000}`))
		leave()
		synctest.Wait()
		expect(t, 200, `perfkit_queued_requests{function="f",target="large"} 1`)(get(g, "/metrics"))
		clients.Wait()
		time.Sleep(9 * time.Second)
		before := backend.alive.Load()
		time.Sleep(2 * time.Second)
		if before != 4 || backend.alive.Load() != 2 {
			t.Errorf("%d instances before the idle time was up, and %d after", before, backend.alive.Load())
		}
	})
}

func TestAFaultFailsOnlyItsOwnRequest(t *testing.T) {
	t.Parallel()
	var statuses []datasets.Status
	var mu sync.Mutex
	record := func(_, _ string, sample datasets.Sample) {
		mu.Lock()
		defer mu.Unlock()
		statuses = append(statuses, sample.Status)
	}
	withGateway(
		t,
		Options{Limits: scaling.Limits{Instances: 1, Queue: 1}, Record: record},
		func(t *testing.T, g *Gateway, backend *fakeBackend) {
			var clients sync.WaitGroup
			for fault, check := range map[string]func(int, string){
				"crash": expect(t, 502, `f failed on small at size 9: exit status 7","request_id":"`),
				"hang":  expect(t, 504, "timeout"), "vanish": expect(t, 502, "was lost"),
			} {
				clients.Go(func() { check(post(g, `{"size": 9, "input": "`+fault+`"}`)) })
				synctest.Wait()
				expect(t, 200, "")(post(g, `{"size": 9}`))
				clients.Wait()
			}
			if len(statuses) != 5 {
				t.Errorf("the calls recorded are %v", statuses)
			}

			backend.broken.Store(true)
			expect(t, 502, "was lost")(post(g, `{"size": 9, "input": "vanish"}`))
			expect(t, 502, "did not start")(post(g, `{"size": 9}`))
			expect(t, 503, "does not start")(get(g, "/healthz"))
			backend.broken.Store(false)
			time.Sleep(5 * time.Second)
			expect(t, 200, "ok")(get(g, "/healthz"))
			expect(t, 200, `"cold":false`)(post(g, `{"size": 9}`))
		},
	)
}

func TestClosingAnswersEveryone(t *testing.T) {
	t.Parallel()
	withGateway(
		t,
		Options{Limits: scaling.Limits{Instances: 2, Queue: 5}},
		func(t *testing.T, g *Gateway, _ *fakeBackend) {
			var clients sync.WaitGroup
			for range 6 {
				clients.Go(func() { expect(t, 503, "shutting down")(post(g, `{"size": 1000}`)) })
			}
			synctest.Wait()
			_ = g.Close()
			clients.Wait()
			expect(t, 503, "shutting down")(post(g, `{"size": 1}`))
		},
	)
}

func TestTheGatewayAndTheSimulatorAgree(t *testing.T) {
	t.Parallel()
	limits := scaling.Limits{Instances: 3, Queue: 2, IdleSeconds: 1000}
	traffic := simulation.Traffic{Arrivals: simulation.Arrivals{Tasks: 2000, Rate: 15}, Pattern: simulation.Random}
	requests := testkit.Must(traffic.Requests(testPlan()))
	want := testkit.Must(simulation.ComparePlan(t.Context(), testPlan(), requests,
		simulation.PlanOptions{Limits: limits}))[0]
	withGateway(t, Options{Limits: limits}, func(t *testing.T, g *Gateway, _ *fakeBackend) {
		var clients sync.WaitGroup
		var mu sync.Mutex
		var served, usd, latency float64
		_ = requests(func(task simulation.Task) error {
			clients.Go(func() {
				time.Sleep(time.Duration(task.Arrival * 1e9))
				var answer Answer
				if status, body := post(
					g,
					fmt.Sprintf(`{"size": %d}`, task.Size),
				); status == 200 &&
					json.Unmarshal([]byte(body), &answer) == nil {
					mu.Lock()
					defer mu.Unlock()
					served, usd, latency = served+1, usd+answer.CostUSD, latency+answer.LatencySeconds
				}
			})
			return nil
		})
		clients.Wait()
		const form = "%.0f served for $%.3f in %.5f s each"
		got, simulated := fmt.Sprintf(
			form,
			served,
			usd,
			latency/served,
		), fmt.Sprintf(
			form,
			float64(want.Served),
			want.TotalUSD,
			want.Latency.Mean,
		)
		if got != simulated || want.Refused == 0 {
			t.Errorf("%s, against a simulation's %s with %d refused", got, simulated, want.Refused)
		}
	})
}

func TestWhoMayCall(t *testing.T) {
	t.Parallel()
	const token = "0123456789abcdef"
	for name, c := range map[string]struct {
		token  string
		change func(*http.Request)
		status int
	}{
		"localhost":       {"", func(r *http.Request) { r.Host = "localhost:8080" }, 200},
		"IPv6":            {"", func(r *http.Request) { r.Host, r.RemoteAddr = "[::1]:8080", "[::1]:5" }, 200},
		"a page":          {"", func(r *http.Request) { r.Header.Set("Origin", "https://page.example") }, 403},
		"a local file":    {"", func(r *http.Request) { r.Header.Set("Origin", "null") }, 403},
		"another port":    {"", func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "same-site") }, 403},
		"a rebound name":  {"", func(r *http.Request) { r.Host = "127.0.0.1.page.example:8080" }, 403},
		"another machine": {"", func(r *http.Request) { r.RemoteAddr = "192.0.2.1:5" }, 403},
		"no token":        {token, func(*http.Request) {}, 401},
		"a wrong token":   {token, func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token[1:]) }, 401},
		"the token": {token, func(r *http.Request) {
			r.Header.Set("Authorization", "Bearer "+token)
			r.Host = "box.example"
		}, 200},
		"metrics, no token": {token, func(r *http.Request) { r.Method, r.URL.Path = http.MethodGet, "/metrics" }, 401},
		"health, no token":  {token, func(r *http.Request) { r.Method, r.URL.Path = http.MethodGet, "/healthz" }, 200},
	} {
		t.Run(name, func(t *testing.T) {
			withGateway(t, Options{Limits: usual, Token: c.token}, func(t *testing.T, g *Gateway, _ *fakeBackend) {
				r := request(t.Context(), http.MethodPost, "/functions/f", `{"size": 1}`)
				c.change(r)
				expect(t, c.status, "")(send(g, r))
			})
		})
	}
}

func TestOnlyLoopbackNeedsNoToken(t *testing.T) {
	t.Parallel()
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := resolve(address, ""); !input.Is(err) {
			t.Errorf("%s: got %v", address, err)
		}
		if _, err := resolve(address, "0123456789abcdef"); err != nil {
			t.Errorf("%s with a token: %v", address, err)
		}
	}
}

func TestServeDrains(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long")
	}
	t.Parallel()
	for _, patient := range []bool{true, false} {
		backend, listener := &fakeBackend{}, testkit.Must(net.ListenTCP("tcp", testkit.Must(resolve("127.0.0.1:0", ""))))
		g := testkit.Must(New(t.Context(), testPlan(), backend, Options{Limits: usual}))
		stop, stopNow := context.WithCancel(t.Context())
		abort, wantErr, check := stop, ErrCutShort, expect(t, 503, "shutting down")
		if patient {
			abort, wantErr, check = t.Context(), nil, expect(t, 200, "")
		}
		var running sync.WaitGroup
		running.Go(func() {
			response := testkit.Must(
				http.Post("http://"+listener.Addr().String()+"/functions/f", "", strings.NewReader(`{"size": 1000}`)),
			)
			defer response.Body.Close()
			check(response.StatusCode, string(testkit.Must(io.ReadAll(response.Body))))
		})
		running.Go(func() {
			const busy = `idle_instances{function="f",target="large"} 0`
			for page := ""; !strings.Contains(page, busy); _, page = get(g, "/metrics") {
				time.Sleep(time.Millisecond)
			}
			stopNow()
		})
		if err := g.Serve(stop, abort, listener); !errors.Is(err, wantErr) || backend.alive.Load() != 0 {
			t.Errorf("got %v with %d instances left, want %v", err, backend.alive.Load(), wantErr)
		}
		running.Wait()
	}
}

// echo answers at once, which leaves the gateway's own work.
type echo struct{}

func (echo) Start(context.Context, string, string) (Instance, error) { return echo{}, nil }
func (echo) WarmUp(context.Context, int64) error                     { return nil }
func (echo) Close() error                                            { return nil }

func (echo) Call(_ context.Context, _ int64, input json.RawMessage) (Reply, error) {
	return Reply{Output: input}, nil
}

func BenchmarkHandler(b *testing.B) {
	g := testkit.Must(New(b.Context(), testPlan(), echo{}, Options{Limits: usual}))
	defer g.Close()
	for _, bytes := range []int{16, 10_000, 100_000} {
		body := `{"size": 1, "input": "` + strings.Repeat("x", bytes) + `"}`
		b.Run(fmt.Sprint("bytes=", bytes), func(b *testing.B) {
			for b.Loop() {
				if status, answer := post(g, body); status != http.StatusOK {
					b.Fatal(status, answer)
				}
			}
		})
	}
}
