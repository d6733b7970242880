package gateway

import (
	"cmp"
	"io"
	"maps"
	"math"
	"math/bits"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/perfkit/perfkit/datasets"
)

type metrics struct {
	mu       sync.Mutex // nothing else is locked under it
	requests map[requestKind]float64
	pools    []poolMetrics
}

type requestKind struct {
	function string
	status   int
}

type poolMetrics struct {
	latency                                    *histogram
	inputs                                     []*histogram // the size, or each parameter
	starts, cold, late, usd, seconds, expected float64
	instances, idle, waiting                   int // as of the last reading
}

func newMetrics(g *Gateway) *metrics {
	m := &metrics{requests: map[requestKind]float64{}}
	for _, p := range g.group.Pools {
		own, box := poolMetrics{latency: newHistogram(0.000125, 21)}, p.Function.Box()
		for i := range p.Function.Params.Names() { // as labels, the values would make a series of every input
			first, last := bits.Len64(uint64(box.Min[i]-1)), bits.Len64(uint64(box.Max[i]-1))
			own.inputs = append(own.inputs, newHistogram(math.Ldexp(1, first), 1+last-first))
		}
		m.pools = append(m.pools, own)
	}
	return m
}

func (m *metrics) answered(function string, status int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests[requestKind{function, status}]++
}

func (m *metrics) started(p *pool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pools[p.Index].starts++
}

func (m *metrics) served(p *pool, at datasets.Point, answer *Answer) {
	expected := expectedSeconds(p, at, answer)
	m.mu.Lock()
	defer m.mu.Unlock()
	own := &m.pools[p.Index]
	own.latency.observe(answer.LatencySeconds)
	for i, histogram := range own.inputs {
		histogram.observe(float64(at[i]))
	}
	own.usd += answer.CostUSD
	if answer.LatencySeconds > p.Function.ObjectiveSeconds {
		own.late++
	}
	if answer.Cold {
		own.cold++
		return
	}
	own.seconds += answer.Seconds
	own.expected += expected
}

func expectedSeconds(p *pool, at datasets.Point, answer *Answer) float64 {
	at = p.Function.RoundUpAt(at)
	if calls := int(math.Round(answer.InFlight)); calls > 1 {
		return p.Target.Model.UnderLoad(at[0], calls).Seconds
	}
	return p.Target.Model.At(at).Seconds
}

func (g *Gateway) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	m := g.metrics
	g.mu.Lock()
	m.mu.Lock()
	for _, p := range g.group.Pools {
		own := &m.pools[p.Index]
		own.instances, own.idle, own.waiting = p.Counts()
	}
	g.mu.Unlock()
	page := m.page(g.group.Pools)
	m.mu.Unlock()
	w.Header().Set("Content-Type", expositionType)
	_, _ = io.WriteString(w, page) // it fails only if the client has gone
}

func (m *metrics) page(pools []*pool) string {
	var e exposition
	e.begin("requests_total", "counter", "Requests to call a function, by HTTP status.")
	for _, kind := range slices.SortedFunc(maps.Keys(m.requests), func(a, b requestKind) int {
		return cmp.Or(cmp.Compare(a.status, b.status), cmp.Compare(a.function, b.function))
	}) {
		e.sample("", m.requests[kind], label("code", strconv.Itoa(kind.status)), label("function", kind.function))
	}
	labels := func(p *pool) []string {
		return []string{label("function", p.Function.Name), label("target", p.Target.Name)}
	}
	each := func(name, kind, help string, value func(*poolMetrics) float64) {
		e.begin(name, kind, help)
		for _, p := range pools {
			e.sample("", value(&m.pools[p.Index]), labels(p)...)
		}
	}
	each("instances", "gauge", "Instances that are starting, busy or idle.",
		func(p *poolMetrics) float64 { return float64(p.instances) })
	each("idle_instances", "gauge", "Instances that are ready for a call.",
		func(p *poolMetrics) float64 { return float64(p.idle) })
	each("queued_requests", "gauge", "Requests that wait for an instance.",
		func(p *poolMetrics) float64 { return float64(p.waiting) })
	each("instance_starts_total", "counter", "Instances started.", func(p *poolMetrics) float64 { return p.starts })
	each("cold_calls_total", "counter", "Served requests that waited for a function to start.",
		func(p *poolMetrics) float64 { return p.cold })
	each("late_calls_total", "counter", "Requests served after the objective.",
		func(p *poolMetrics) float64 { return p.late })
	each("cost_usd_total", "counter", "Request and execution cost of served requests.",
		func(p *poolMetrics) float64 { return p.usd })
	each("warm_seconds_total", "counter", "The function's own time in warm calls.",
		func(p *poolMetrics) float64 { return p.seconds })
	each("expected_seconds_total", "counter", "What the plan's model expected for those calls.",
		func(p *poolMetrics) float64 { return p.expected })
	e.begin("latency_seconds", "histogram", "Time from a served request to its answer.")
	for _, p := range pools {
		e.histogram(m.pools[p.Index].latency, labels(p)...)
	}
	e.begin("parameter", "histogram", "The size, or each of the parameters, of served requests.")
	for _, p := range pools {
		for i, name := range p.Function.Params.Names() {
			e.histogram(m.pools[p.Index].inputs[i], slices.Insert(labels(p), 1, label("parameter", name))...)
		}
	}
	return e.String()
}
