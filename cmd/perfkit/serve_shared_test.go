package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/perfkit/perfkit/bench/queueing"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/gateway"
	"github.com/perfkit/perfkit/segment"
)

// serveShared serves the rig's function under a plan of 4 in flight at sizes 64..4096.
func (r *rig) serveShared(function, target string, args ...string) *servedGateway {
	m := queueing.Slots(4).Model(1)
	m.Function, m.Target = function, target
	r.must(testkit.Must(segment.Make([]*model.Model{m}, segment.Options{ObjectiveSeconds: 1})).Save(r.path(planFile)))
	return startGateway(r.T, r.dir, "", append([]string{planFile}, args...)...)
}

// together makes some calls at once, whose inputs are their numbers, and expects all to work.
func (g *servedGateway) together(function string, calls int) []gateway.Answer {
	answers := make([]gateway.Answer, calls)
	var clients sync.WaitGroup
	for i := range calls {
		clients.Go(func() {
			status, answer, body := g.call(function, 100, fmt.Sprint(i))
			if status != http.StatusOK {
				g.Errorf("call %d: %d %s", i, status, body)
			}
			answers[i] = answer
		})
	}
	clients.Wait()
	return answers
}

func TestServeForwardsToARunningServiceFourAtATime(t *testing.T) {
	t.Parallel()
	var inFlight, arrived atomic.Int64
	full := []chan struct{}{make(chan struct{}), make(chan struct{}), make(chan struct{})}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch string(body) {
		case `"fail"`:
			http.Error(w, "private", http.StatusTeapot)
			return
		case `"picture"`:
			w.Header().Set("Content-Type", "image/png")
			_, _ = w.Write([]byte{0x89, 'P', 'N', 'G'})
			return
		}
		if inFlight.Add(1) > 4 {
			t.Error("more than 4 calls are in flight")
		}
		defer inFlight.Add(-1)
		// Calls are answered only in fours, so they must be sent so.
		place := arrived.Add(1) - 1
		if place%4 == 3 {
			close(full[place/4])
		}
		select {
		case <-full[place/4]:
		case <-r.Context().Done():
		}
		fmt.Fprintf(w, `[%s,%s]`, r.URL.Query().Get("n"), body)
	}))
	defer service.Close()
	r := newRig(t, asProcess)
	r.write("perfkit.yaml", "name: f\nsizes: 64..4096\nhttp: {body: '{}', url: '"+service.URL+"/?n={size}'}\n")
	g := r.serveShared("f", "local")
	for i, answer := range g.together("f", 12) {
		if string(answer.Output) != fmt.Sprintf("[100,%d]", i) || answer.InFlight <= 1 {
			t.Errorf("call %d got %+v", i, answer)
		}
	}
	if _, _, body := g.call("f", 100, `"picture"`); !strings.Contains(body, `"iVBORw=="},"content_type":"image/png"`) {
		t.Error(body)
	}
	if status, _, body := g.call("f", 100, `"fail"`); status != http.StatusBadGateway ||
		!strings.Contains(body, "status 418") || strings.Contains(body, "private") {
		t.Error(status, body)
	}
	g.stop(syscall.SIGTERM)
}

func TestServeStartsAServerAndOutlivesItsDeath(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.write("perfkit.yaml", "name: f\nsizes: 64..4096\nhttp: /work?n={size}\ncommand: "+r.server("-base 50ms -die 4000"))
	g := r.serveShared("f", "local", "--max-instances", "1")
	if status, _, body := g.call("f", 4000, "1"); status != http.StatusBadGateway {
		t.Error(status, body)
	}
	for _, answer := range g.together("f", 8) {
		if string(answer.Output) != `{"n":100}` {
			t.Errorf("%+v", answer)
		}
	}
	g.stop(syscall.SIGTERM)
	r.expectNothingLeft()
}

func TestServeRunsCopiesOfAWorkerOnOneInstance(t *testing.T) {
	t.Parallel()
	r := newRig(t, asProcess)
	r.must(buildEcho())
	r.write("perfkit.yaml", "name: f\nsizes: 64..4096\nworker: true\ncommand: "+binDir+"/echo-worker")
	g := r.serveShared("f", "local", "--max-instances", "1")
	copies := map[int]bool{}
	for i, answer := range g.together("f", 200) {
		var output echoed
		if err := json.Unmarshal(answer.Output, &output); err != nil || string(output.Input) != fmt.Sprint(i) {
			t.Errorf("call %d got %s", i, answer.Output)
		}
		copies[output.PID] = true
	}
	if len(copies) < 2 || len(copies) > 4 {
		t.Errorf("%d copies answered", len(copies))
	}
	g.stop(syscall.SIGTERM)
}

func TestServeForwardsToALambda(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.must(os.CopyFS(r.dir, os.DirFS("../../examples/lambda")))
	g := r.serveShared("stretch", "cpu1")
	outputs := map[string]bool{}
	for _, phrase := range []string{"a", "b", "a"} {
		status, answer, body := g.call("stretch", 100, fmt.Sprintf(`{"phrase": %q, "rounds": 10}`, phrase))
		if status != http.StatusOK || answer.Cold {
			t.Error(status, body)
		}
		outputs[string(answer.Output)] = true
	}
	if status, _, body := g.call("stretch", 100, `"no event"`); status != http.StatusBadGateway || len(outputs) != 2 {
		t.Error(status, body, outputs)
	}
	g.stop(syscall.SIGTERM)
}
