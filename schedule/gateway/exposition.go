package gateway

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// This file writes Prometheus's text format. Linking its client library would slow the start of every command.

const expositionType = "text/plain; version=0.0.4; charset=utf-8"

type exposition struct {
	strings.Builder
	name string // of the metric that is being written
}

func (e *exposition) begin(name, kind, help string) {
	e.name = "perfkit_" + name
	fmt.Fprintf(e, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", e.name, help, kind)
}

var inLabel = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string { return name + `="` + inLabel.Replace(value) + `"` }

func (e *exposition) sample(suffix string, value float64, labels ...string) {
	fmt.Fprintf(e, "%s%s{%s} %g\n", e.name, suffix, strings.Join(labels, ","), value)
}

func (e *exposition) histogram(h *histogram, labels ...string) {
	all, below := strings.Join(labels, ","), 0.0
	for i, bound := range h.bounds {
		below += h.counts[i]
		e.sample("_bucket", below, all, label("le", fmt.Sprint(bound)))
	}
	e.sample("_sum", h.sum, all)
	e.sample("_count", below, all)
}

// histogram has a bucket for each doubling, and one for all above.
type histogram struct {
	bounds, counts []float64
	sum            float64
}

func newHistogram(lowest float64, buckets int) *histogram {
	h := &histogram{counts: make([]float64, buckets+1)}
	for i := range buckets {
		h.bounds = append(h.bounds, math.Ldexp(lowest, i))
	}
	h.bounds = append(h.bounds, math.Inf(1))
	return h
}

func (h *histogram) observe(value float64) {
	bucket, _ := slices.BinarySearch(h.bounds, value)
	h.counts[bucket]++
	h.sum += value
}
