package simulation

import (
	"fmt"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/table"
)

// Trace is a table with a row for each task, and a column arrival_time of numbers or ISO 8601 times.
type Trace arrival.Trace

func indexes(names []string) map[string]int32 {
	index := make(map[string]int32, len(names))
	for i, name := range names {
		index[name] = int32(i)
	}
	return index
}

func indexer(kind string, names []string) func(table.Row, string) (int32, error) {
	index := indexes(names)
	return func(row table.Row, name string) (int32, error) {
		if i, ok := index[name]; ok {
			return i, nil
		}
		return 0, row.Errorf("%w", input.Unknown(kind, name, names))
	}
}

func (t Trace) workload(roles []table.Role, prepare func(*table.Table) (arrival.Fill[Task], error)) Stream {
	told := func(file *table.Table) (arrival.Fill[Task], error) {
		fill, err := prepare(file)
		if err == nil {
			file.Tell(unusedDurations(file)...)
		}
		return fill, err
	}
	return func(visit func(Task) error) error {
		return arrival.Read(arrival.Trace(t), roles, told, func(at, origin float64, task *Task) error {
			task.Arrival, task.Deadline = at, task.Deadline-origin
			return visit(*task)
		})
	}
}

// unusedDurations warns of a column that says how long each task took, which the simulation will not follow.
// A log of perfkit's own has one by design.
func unusedDurations(file *table.Table) (warnings []string) {
	if c := file.Lookup(table.Time.Loosely()); c != nil && file.Find("wall_seconds") == nil {
		warnings = append(warnings, fmt.Sprintf(
			"the column %q is not used: each task takes the time that the matrix or the plan gives it", c.Title))
	}
	return warnings
}
