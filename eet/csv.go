package eet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// readCSV reads a matrix from delimited text, Markdown or a workbook.
func readCSV(path string, data []byte, opts ReadOptions) (*Matrix, error) {
	sheets, err := opts.Guide.ReadAll(path, data, slices.Concat(table.Task.Titles(), table.Machine.Titles())...)
	if err != nil {
		return nil, err
	}
	return readSheets(sheets, opts.Unit)
}

// readSheets reads the table that holds times. A unit of 0 is one that the user did not give.
func readSheets(all []*table.Table, unit float64) (*Matrix, error) {
	sheets := list.Where(all, func(t *table.Table) bool { return len(t.Columns) >= 2 && !isPriceList(t) })
	if len(sheets) == 0 {
		sheets = all
	}
	t := sheets[max(0, slices.IndexFunc(sheets, func(t *table.Table) bool { return t.Lookup(table.Task) != nil }))]
	for _, metric := range []Metric{Memory, Energy} {
		if len(t.Columns) > 0 && t.Columns[0].Title == metric.corner() {
			return nil, metric.notTimes()
		}
	}
	var caveats []string
	if len(sheets) > 1 {
		caveats = append(caveats, fmt.Sprintf("the times are read from the sheet %q alone", t.Sheet))
	}
	if stated := t.CaptionUnit(); unit == 0 && stated != "" {
		unit, _ = units.ParseTimeUnit(stated)
		caveats = append(caveats, fmt.Sprintf("bare numbers are read as %s, as the text above the table says", stated))
	}
	t.Labelled = true
	if err := t.Choose(matrixRoles...); err != nil {
		return nil, err
	}
	read := readWide
	switch times := t.Lookup(table.Time); {
	case isOwnLayout(t):
		keepOwnNames(t)
	case times != nil && t.Find("size") != nil && t.Lookup(table.Task) == nil:
		return nil, input.Errorf("these are measurements, not a matrix: run perfkit fit on them, then perfkit eet")
	case times != nil && t.Lookup(table.Machine) != nil && (!times.Chosen || t.Lookup(table.Task.Loosely()) != nil):
		read = readLong
	}
	priced := slices.ContainsFunc(all, func(t *table.Table) bool { return len(t.PriceColumns())+len(t.PriceRows()) > 0 })
	m, err := read(t, unit)
	if err != nil {
		return nil, err
	}
	m.Caveats, m.BesidePrices = append(caveats, m.Caveats...), priced
	return m, nil
}

func readCell(row table.Row, column *table.Column, unit float64) (float64, error) {
	if row.Blank(column) {
		return math.Inf(1), nil
	}
	if column.Role == table.Rate.Name {
		rate, err := row.PerSecond(column)
		return 1 / rate, err // a rate of 0 cannot run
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
func readLong(t *table.Table, unit float64) (*Matrix, error) {
	t.Labelled = false
	if err := t.TakeAll(table.Machine, table.Task.Required(), table.Time, table.Probability); err != nil {
		return nil, err
	}
	if all := t.With(table.Time); len(all) > 1 || all[0].Holds(table.Rates) {
		return nil, t.Errorf("a table with a row for each cell takes one column of times, and not %s",
			table.Titles(all))
	}
	t.Tell()
	tasks, machines := t.Column(table.Task), t.Column(table.Machine)
	type sum struct {
		line            int
		seconds, chance float64
	}
	times, chances := t.Column(table.Time), t.Column(table.Probability)
	m, sums := &Matrix{}, map[[2]string]sum{}
	err := t.Each(func(row table.Row) error {
		task, taskErr := row.Name(tasks)
		machine, machineErr := row.Name(machines)
		seconds, err := readCell(row, times, cmp.Or(unit, 1))
		chance := 1.0
		if err == nil && chances != nil && CanRun(seconds) {
			chance, err = row.Share(chances)
		}
		if err := cmp.Or(taskErr, machineErr, err); err != nil {
			return err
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
				return nil, input.At(t.Name, s.line, "the probabilities of %q on %q add up to %.4g, not 1",
					task, machine, s.chance)
			} else if ok {
				m.Seconds[i][j] = s.seconds / s.chance
			}
		}
	}
	return m, nil
}
