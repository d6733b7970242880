package simulation

import (
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/schedule/traffic"
	"github.com/perfkit/perfkit/segment"
	"math"
)

// Trace is a table with a row for each request, and a column arrival_time of numbers or ISO 8601 times.
type Trace arrival.Trace

// Request returns a task that asks a plan's function, by its index, for a size or the values of its parameters.
func Request(arrival float64, function int32, point datasets.Point) Task {
	t := Task{Arrival: arrival, Deadline: math.Inf(1), Type: function, Size: point[0]}
	if point[1] > 0 {
		t.Size, t.Point = 0, new(point)
	}
	return t
}

func (t *Task) point() datasets.Point {
	if t.Point != nil {
		return *t.Point
	}
	return datasets.Point{t.Size}
}

// Requests reads the column function, and size or a column for each parameter. If only is not empty, rows of other
// functions are left out. The column function may be missing if that, or the plan, leaves just one.
func (t Trace) Requests(plan *segment.Plan, only string) Stream {
	return func(visit func(Task) error) error {
		inputs, err := traffic.InputsOf(plan.Models(), only)
		if err != nil {
			return err
		}
		return traffic.Each(traffic.Trace(t), inputs, func(at float64, kind traffic.Kind) error {
			return visit(Request(at, kind.Type, kind.Point))
		})
	}
}
