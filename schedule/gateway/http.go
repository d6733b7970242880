package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/perfkit/perfkit/internal/rawjson"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/segment"
)

const healthPath = "/healthz"

func (g *Gateway) newRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /functions/{name...}", g.serveCall)
	mux.HandleFunc("GET "+healthPath, g.serveHealth)
	mux.Handle("GET /metrics", promhttp.HandlerFor(g.metrics.registry, promhttp.HandlerOpts{}))
	return mux
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if refused := g.admit(r); refused != nil {
		respond(w, refused.status, refused)
		return
	}
	g.routes.ServeHTTP(w, r)
}

func (g *Gateway) serveCall(w http.ResponseWriter, r *http.Request) {
	arrival := time.Now()
	f, err := g.plan.Function(r.PathValue("name"))
	if err != nil {
		g.metrics.answered("", http.StatusNotFound) // a client's text must not become a label
		respond(w, http.StatusNotFound, refuse(http.StatusNotFound, "%.300v", err))
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, cmp.Or(g.opts.BodyBytes, DefaultBodyBytes))
	room := buffers.Get().(*bytes.Buffer)
	answer, refused := g.answer(r, room, f, arrival)
	status, body := http.StatusOK, any(answer)
	if refused != nil {
		status, body = refused.status, refused
	}
	g.metrics.answered(f.Name, status)
	respond(w, status, body)
	if answer != nil && answer.release != nil {
		answer.release()
		recycle(room)
	}
}

func (g *Gateway) answer(
	r *http.Request, room *bytes.Buffer, f *segment.Function, arrival time.Time,
) (*Answer, *refusal) {
	at, input, refused := readCall(r.Body, room, f)
	if refused != nil {
		return nil, refused
	}
	p := g.group.RouteAt(f, at)
	if p == nil {
		return nil, refuse(http.StatusUnprocessableEntity, "%s", scaling.Unplanned(f, at))
	}
	return g.call(r.Context(), p, at, input, arrival)
}

// serveHealth says little, because it needs no token.
func (g *Gateway) serveHealth(w http.ResponseWriter, _ *http.Request) {
	status, text := http.StatusOK, "ok"
	g.mu.Lock()
	for _, p := range g.group.Pools {
		if instances, _, _ := p.Counts(); g.faults[p.Index].err != nil && instances < p.Target.MinInstances {
			status, text = http.StatusServiceUnavailable, "an instance of the minimum group does not start"
		}
	}
	g.mu.Unlock()
	respond(w, status, struct {
		Status string `json:"status"`
	}{text})
}

func respond(w http.ResponseWriter, status int, body any) {
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("X-Content-Type-Options", "nosniff")
	switch status {
	case http.StatusTooManyRequests:
		header.Set("Retry-After", "1")
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	}
	// The server's own write limit would count the call's time too.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTime))
	var output []byte
	if answer, ok := body.(*Answer); ok && len(answer.Output) > 0 {
		output, answer.Output = rawjson.Compact(answer.Output), nil // the encoder would check it again, slowly
	}
	text := buffers.Get().(*bytes.Buffer)
	defer recycle(text)
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(body) == nil && output != nil {
		const key = `,"output":`
		before, after, _ := bytes.Cut(text.Bytes(), []byte(key+"null"))
		after = bytes.Clone(after)
		text.Truncate(len(before) + len(key))
		text.Write(output)
		text.Write(after)
	}
	header.Set("Content-Length", strconv.Itoa(text.Len()))
	w.WriteHeader(status)
	_, _ = w.Write(text.Bytes()) // it fails only if the client has gone
}

// buffers hold bodies. With new ones, the collector would run after every few large calls.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func recycle(buffer *bytes.Buffer) {
	buffer.Reset()
	buffers.Put(buffer)
}
