package eet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/table"
)

// taskTypeTitles are what the first column is called, perfkit's own word first.
var taskTypeTitles = []string{"task_type", "task", "task_types", "tasks"}

// timeTitles are what the column of times is called in a table with a row for each cell.
var timeTitles = []string{"seconds", "time", "eet"}

// readCSV reads a table with a row for each task type. A unit in the title of their
// column, as in "task_type (ms)", holds for the whole table.
func readCSV(path string, data []byte, unit float64) (*Matrix, error) {
	t, err := table.Read(path, data, taskTypeTitles...)
	if err != nil {
		return nil, err
	}
	if machines := t.Find("machine_type", "machine", "target"); machines != nil && t.Find(timeTitles...) != nil {
		return readLong(t, machines, unit)
	}
	m := &Matrix{}
	names, columns, err := m.readHeader(t)
	if err != nil {
		return nil, err
	}
	unit = cmp.Or(names.TimeUnit(), unit)
	lines := map[string]int{}
	err = t.Each(func(row table.Row) error {
		name, err := row.Name(names)
		if err != nil || name == "```" { // the end of a table pasted from a page
			return err
		}
		if _, err := row.Number(names); err == nil && strings.ContainsAny(name, ".,") && table.Find([]*table.Column{names}, taskTypeTitles...) == nil {
			return row.Errorf("%s looks like a time, but the first column names the task types: add a column task_type", name)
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
	if err == nil {
		m.dropSummaries()
	}
	return m, err
}

// readHeader finds the column of task types, which is the first unless one is called so, and names the machine types.
func (m *Matrix) readHeader(t *table.Table) (names *table.Column, columns []*table.Column, err error) {
	names = t.Columns[0]
	if titled := t.Find(taskTypeTitles...); titled != nil {
		names = t.Columns[titled.Index]
	}
	for _, column := range t.Columns {
		switch {
		case column == names, column.Title == "" && column.Index < names.Index: // a data frame's index, or a margin
		case isNotMachine(column.Title):
			m.Caveats = append(m.Caveats, fmt.Sprintf("the column %q is left out: if it is a machine type, call it %q", column.Title, column.Title+" (s)"))
		default:
			columns, m.MachineTypes = append(columns, column), append(m.MachineTypes, column.Name)
		}
	}
	if len(columns) == 0 {
		return nil, nil, t.Errorf("the header names no machine types: write one such as task_type,cpu,gpu")
	}
	if err := checkNames("machine type", m.MachineTypes); err != nil {
		return nil, nil, t.Errorf("%w", err)
	}
	return names, columns, nil
}

// isNotMachine knows the titles of the columns that people keep beside their times.
func isNotMachine(title string) bool {
	return slices.Contains([]string{
		"task_type", "note", "notes", "remark", "remarks", "comment", "comments", "description",
		"share", "mix", "weight", "count", "size", "deadline", "total", "mean", "average",
	}, strings.ToLower(title))
}

// dropSummaries takes off the closing rows that a spreadsheet's user adds: totals and means.
// "sum" may well be a task type, so a row goes only if its numbers bear its name out.
func (m *Matrix) dropSummaries() {
	for last := len(m.Seconds) - 1; last > 0; last-- {
		name, divisor := m.TaskTypes[last], 1.0
		switch strings.ToLower(strings.TrimSuffix(name, ":")) {
		case "total", "totals", "grand total", "sum":
		case "mean", "average", "avg":
			divisor = float64(last)
		default:
			return
		}
		for j, seconds := range m.Seconds[last] {
			sum := 0.0
			for _, row := range m.Seconds[:last] {
				if CanRun(row[j]) {
					sum += row[j]
				}
			}
			const rounding = 0.01
			if CanRun(seconds) && math.Abs(sum/divisor/seconds-1) > rounding {
				m.Caveats = append(m.Caveats, fmt.Sprintf("the row %q is read as a task type: delete it if it is a summary", name))
				return
			}
		}
		m.TaskTypes, m.Seconds = m.TaskTypes[:last], m.Seconds[:last]
		m.Caveats = append(m.Caveats, fmt.Sprintf("the row %q sums up the others, and is left out", name))
	}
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

// readLong reads a row for each cell, or for each time of its distribution. A cell with no row cannot run.
func readLong(t *table.Table, machines *table.Column, unit float64) (*Matrix, error) {
	tasks, err := t.Require(taskTypeTitles...)
	if err != nil {
		if t.Find("size") != nil {
			err = input.At(t.Name, 0, "these are measurements, not a matrix: run perfkit fit on them, then perfkit eet")
		}
		return nil, err
	}
	type sum struct {
		line            int
		seconds, chance float64
	}
	times, chances := t.Find(timeTitles...), t.Find("probability")
	m, sums := &Matrix{}, map[[2]string]sum{}
	err = t.Each(func(row table.Row) error {
		task, taskErr := row.Name(tasks)
		machine, machineErr := row.Name(machines)
		seconds, err := readCell(row, times, unit)
		if err := cmp.Or(taskErr, machineErr, err); err != nil {
			return err
		}
		chance := 1.0
		if chances != nil && CanRun(seconds) {
			if chance, err = readWeight(row, chances); err != nil {
				return err
			}
		}
		s := sums[[2]string{task, machine}]
		if s.line == 0 {
			s.line, m.TaskTypes, m.MachineTypes = row.Line, append(m.TaskTypes, task), append(m.MachineTypes, machine)
		} else if chances == nil {
			return row.Errorf("%q on %q is already on line %d", task, machine, s.line)
		}
		sums[[2]string{task, machine}] = sum{s.line, s.seconds + chance*seconds, s.chance + chance}
		return nil
	})
	m.TaskTypes, _ = distinct(m.TaskTypes)
	m.MachineTypes, _ = distinct(m.MachineTypes)
	if err := cmp.Or(err, checkShape(len(m.TaskTypes), len(m.MachineTypes))); err != nil {
		return nil, err
	}
	for i, task := range m.TaskTypes {
		m.Seconds = append(m.Seconds, slices.Repeat([]float64{math.Inf(1)}, len(m.MachineTypes)))
		for j, machine := range m.MachineTypes {
			const rounding = 1e-3
			if s, ok := sums[[2]string{task, machine}]; ok && math.Abs(s.chance-1) > rounding {
				return nil, input.At(t.Name, s.line, "the probabilities of %q on %q add up to %.4g, not 1", task, machine, s.chance)
			} else if ok {
				m.Seconds[i][j] = s.seconds / s.chance
			}
		}
	}
	return m, nil
}
