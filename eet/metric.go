package eet

import (
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// Metric is what a matrix holds if that is not time. Such a matrix can be written, and is refused where times are read.
type Metric string

// The metrics.
const (
	Time   Metric = ""
	Memory Metric = "peak_bytes" // of the largest request in a task type
	Energy Metric = "joules"
)

// ParseMetric reads time, memory or energy, or the name of their unit.
func ParseMetric(text string) (Metric, error) {
	switch strings.ToLower(text) {
	case "time", "seconds":
		return Time, nil
	case "memory", string(Memory):
		return Memory, nil
	case "energy", string(Energy):
		return Energy, nil
	}
	return Time, input.Unknown("metric", text, []string{"time", "memory", "energy"})
}

// Format prints a cell for people.
func (m Metric) Format(value float64) string {
	switch {
	case m == Memory && CanRun(value):
		return units.Bytes(value)
	case m == Energy && CanRun(value):
		return units.Joules(value)
	}
	return units.Seconds(value)
}

func (m Metric) of(fitted *model.Model) *model.Usage {
	if m == Memory {
		return fitted.Memory
	}
	return fitted.Energy
}

// corner is the title of a table's first column, by which a reader can tell that it holds no times.
func (m Metric) corner() string {
	if m == Time {
		return "task_type"
	}
	return "task_type (cells are " + string(m) + ")"
}

func (m Metric) notTimes() error {
	return input.Errorf("this matrix holds %s and not times: perfkit eet without BuildOptions.Metric writes the times", m)
}

// usage is a cell of memory or energy, for requests that the model can run.
func (b *builder) usage(m *model.Model, requests []Request) (amount float64) {
	total, usage := totalCount(requests), b.Metric.of(m)
	for _, request := range requests {
		own := usage.At(request.At).Expected
		if b.Quantile > 0 {
			own = usage.Quantile(request.At, b.Quantile)
		}
		if b.Metric == Memory {
			amount = max(amount, own)
		} else {
			amount += own * request.Count / total
		}
	}
	return amount
}

// checkMetric refuses a model without the metric, since its empty cells would say that it cannot run.
func (o BuildOptions) checkMetric(m *model.Model) error {
	switch {
	case o.Metric == Time:
	case o.Distribution || o.Concurrency > 1:
		return input.Errorf("BuildOptions.Metric has one figure for a lone call, so no distribution or concurrency")
	case m.Fitted() && o.Metric.of(m) == nil:
		advice := map[Metric]string{Memory: "profile it", Energy: "have the function report them as it can its seconds"}
		return input.Errorf("no run of %s has %s: %s, or import a table with that column",
			m.Key(), o.Metric, advice[o.Metric])
	}
	return nil
}
