package simulation

import (
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/schedule/traffic"
	"github.com/perfkit/perfkit/segment"
)

// Request returns a task that asks a plan's function, by its index, for a size or the values of its parameters.
func Request(arrival float64, function int32, point datasets.Point) Task {
	if point[1] == 0 {
		return Task{Arrival: arrival, Type: function, Size: point[0]}
	}
	return Task{Arrival: arrival, Type: function, Point: new(point)}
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
	inputs, err := traffic.InputsOf(plan.Models(), only)
	if err != nil {
		return func(func(Task) error) error { return err }
	}
	return t.workload(inputs.Roles(), func(file *table.Table) (arrival.Fill[Task], error) {
		read, err := inputs.Reader(file)
		return func(row table.Row, _ *arrival.Clock, _ float64, task *Task) error {
			kind, err := read(row)
			*task = Request(0, kind.Type, kind.Point)
			return err
		}, err
	})
}
