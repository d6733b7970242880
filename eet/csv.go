package eet

import (
	"math"
	"strings"

	"github.com/perfkit/perfkit/internal/table"
)

// taskTypeTitles are what the first column is called, perfkit's own word first.
var taskTypeTitles = []string{"task_type", "task", "task_types", "tasks"}

// readCSV reads a table whose first column names the task types. A unit in that
// column's title, as in "task_type (ms)", holds for the whole table.
func readCSV(path string, data []byte, unit float64) (*Matrix, error) {
	t, err := table.Read(path, data, taskTypeTitles...)
	if err != nil {
		return nil, err
	}
	names := t.Columns[0]
	if titled := t.Find(taskTypeTitles...); titled != nil && names.Title == "" {
		names = t.Columns[titled.Index] // after a data frame's index, or a spreadsheet's margin
	}
	if names.TimeUnit() != 0 {
		unit = names.TimeUnit()
	}
	m, columns := &Matrix{}, t.Columns[names.Index+1:]
	for _, column := range columns {
		m.MachineTypes = append(m.MachineTypes, column.Name)
	}
	if len(columns) == 0 {
		return nil, t.Errorf("the header names no machine types: write one such as task_type,cpu,gpu")
	}
	if err := checkNames("machine type", m.MachineTypes); err != nil {
		return nil, t.Errorf("%w", err)
	}
	lines := map[string]int{}
	return m, t.Each(func(row table.Row) error {
		name, err := row.Name(names)
		if err != nil {
			return err
		}
		if line, seen := lines[name]; seen {
			return row.Errorf("task type %q is already on line %d", name, line)
		}
		times := make([]float64, len(columns))
		for j, column := range columns {
			if times[j], err = readCell(row, column, unit); err != nil {
				return err
			}
		}
		lines[name], m.TaskTypes, m.Seconds = row.Line, append(m.TaskTypes, name), append(m.Seconds, times)
		return checkShape(len(m.TaskTypes), len(columns))
	})
}

func readCell(row table.Row, column *table.Column, unit float64) (float64, error) {
	if row.Blank(column) {
		return math.Inf(1), nil
	}
	seconds, err := row.Seconds(column, unit)
	if err != nil {
		switch strings.ToLower(row.Text(column)) {
		case "inf", "+inf", "infinity", "∞":
			return math.Inf(1), nil
		}
		return 0, err
	}
	if err := checkTime(seconds); err != nil {
		return 0, row.Errorf("%q: %w; leave a cell that cannot run empty", column.Name, err)
	}
	return seconds, nil
}
