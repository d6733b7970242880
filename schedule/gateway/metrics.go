package gateway

import (
	"math"
	"math/bits"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/segment"
)

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	pools    []poolMetrics
}

type poolMetrics struct {
	latency                                    prometheus.Observer
	inputs                                     []prometheus.Observer // the size, or each parameter
	starts, cold, late, usd, seconds, expected prometheus.Counter
}

func newMetrics(g *Gateway) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	prefixed := prometheus.WrapRegistererWithPrefix("perfkit_", m.registry)
	requests := prometheus.CounterOpts{Name: "requests_total", Help: "Requests to call a function, by HTTP status."}
	m.requests = promauto.With(prefixed).NewCounterVec(requests, []string{"function", "code"})
	for _, p := range g.group.Pools {
		labels := prometheus.Labels{"function": p.Function.Name, "target": p.Target.Name}
		factory := promauto.With(prometheus.WrapRegistererWith(labels, prefixed))
		counter := func(name, help string) prometheus.Counter {
			return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
		}
		gauge := func(name, help string, pick func(instances, idle, waiting int) int) {
			factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
				g.mu.Lock()
				defer g.mu.Unlock()
				return float64(pick(p.Counts()))
			})
		}
		gauge("instances", "Instances that are starting, busy or idle.", func(instances, _, _ int) int { return instances })
		gauge("idle_instances", "Instances that are ready for a call.", func(_, idle, _ int) int { return idle })
		gauge("queued_requests", "Requests that wait for an instance.", func(_, _, waiting int) int { return waiting })
		m.pools = append(m.pools, poolMetrics{
			inputs: inputHistograms(factory, p.Function),
			latency: factory.NewHistogram(prometheus.HistogramOpts{
				Name: "latency_seconds", Help: "Time from a served request to its answer.",
				Buckets: prometheus.ExponentialBuckets(0.000125, 2, 21),
			}),
			starts:   counter("instance_starts_total", "Instances started."),
			cold:     counter("cold_calls_total", "Served requests that waited for a function to start."),
			late:     counter("late_calls_total", "Requests served after the objective."),
			usd:      counter("cost_usd_total", "Request and execution cost of served requests."),
			seconds:  counter("warm_seconds_total", "The function's own time in warm calls."),
			expected: counter("expected_seconds_total", "What the plan's model expected for those calls."),
		})
	}
	return m
}

// inputHistograms has a bucket for each doubling. As labels, the values would make a series of every input.
func inputHistograms(factory promauto.Factory, f *segment.Function) (histograms []prometheus.Observer) {
	box := f.Box()
	for i, name := range f.Params.Names() {
		first, last := bits.Len64(uint64(box.Min[i]-1)), bits.Len64(uint64(box.Max[i]-1))
		histograms = append(histograms, factory.NewHistogram(prometheus.HistogramOpts{
			Name: "parameter", Help: "The size, or each of the parameters, of served requests.",
			ConstLabels: prometheus.Labels{"parameter": name},
			Buckets:     prometheus.ExponentialBuckets(math.Ldexp(1, first), 2, 1+last-first),
		}))
	}
	return histograms
}

func (m *metrics) answered(function string, status int) {
	m.requests.WithLabelValues(function, strconv.Itoa(status)).Inc()
}

func (m *metrics) served(p *pool, at datasets.Point, answer *Answer) {
	own := &m.pools[p.Index]
	own.latency.Observe(answer.LatencySeconds)
	for i, histogram := range own.inputs {
		histogram.Observe(float64(at[i]))
	}
	own.usd.Add(answer.CostUSD)
	if answer.LatencySeconds > p.Function.ObjectiveSeconds {
		own.late.Inc()
	}
	if answer.Cold {
		own.cold.Inc()
		return
	}
	own.seconds.Add(answer.Seconds)
	at = p.Function.RoundUpAt(at)
	if calls := int(math.Round(answer.InFlight)); calls > 1 {
		own.expected.Add(p.Target.Model.UnderLoad(at[0], calls).Seconds)
	} else {
		own.expected.Add(p.Target.Model.At(at).Seconds)
	}
}
