package eet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/segment"
)

// This file reads a grid of times, and tells them from what people keep around them.

var (
	shareTitles = []string{"share", "mix", "share of tasks"}
	maxTitles   = []string{"max", "limit"} // a count of machines, where it titles a column
	noteTitles  = []string{"note", "notes", "remark", "remarks", "comment", "comments", "description", "total"}

	// Neither is a time: the first are said of a task type, the second of a machine type.
	aboutTasks    = slices.Concat(noteTitles, shareTitles, []string{"task type", "weight", "count", "size", "deadline", "mean", "average"})
	aboutMachines = slices.Concat(noteTitles, []string{"totals", "grand total", "subtotal", "vcpu", "vcpus", "cores", "gpus", "ram", "region", "billing step"})
)

// isCalled compares a title without regard to letter case, underscores or a closing colon.
func isCalled(title *table.Column, names []string) bool {
	plain := func(name string) string { return strings.ReplaceAll(strings.TrimSuffix(name, ":"), "_", " ") }
	text := plain(strings.ToLower(title.Title))
	return slices.ContainsFunc(names, func(name string) bool { return plain(name) == text })
}

func isShare(title *table.Column) bool {
	return isCalled(title, shareTitles) || title.Unit == "%" && table.Find([]*table.Column{title}, shareTitles...) != nil
}

// isOffer knows the titles that [segment.ReadPrices] reads.
func isOffer(title *table.Column) bool {
	return title.IsPrice() || isCalled(title, segment.MaxCountTitles)
}

func isNotMachine(title *table.Column) bool {
	return isCalled(title, aboutTasks) || isShare(title) || title.IsPrice()
}

func isNotTask(title *table.Column) bool {
	inBytes := strings.HasSuffix(title.Unit, "B") && title.SizePrefix() != "" // as in "Memory (GB)"
	return isCalled(title, aboutMachines) || inBytes || isOffer(title)
}

// machineColumn returns the column of machine types, if the table has a row for each.
func machineColumn(t *table.Table) *table.Column {
	if t.Find(taskTypeTitles...) != nil {
		return nil
	}
	first, titles := t.RowTitles()
	named := t.Find(segment.MachineTitles...)
	switch {
	case slices.ContainsFunc(t.Columns, (*table.Column).IsPrice):
		return cmp.Or(named, first)
	case named != nil && named.Index == first.Index && !slices.ContainsFunc(titles, (*table.Column).IsPrice):
		return first
	}
	return nil
}

// isPriceList reports whether a table holds machines and their prices, and no times.
func isPriceList(t *table.Table) bool {
	machines := machineColumn(t)
	return slices.ContainsFunc(t.Columns, (*table.Column).IsPrice) && machines != nil && !slices.ContainsFunc(t.Columns, func(c *table.Column) bool {
		return c.Index != machines.Index && c.Title != "" && !isNotTask(c) && !isCalled(c, maxTitles)
	})
}

// sheet gathers a matrix from a table with a row for each task type.
type sheet struct {
	Matrix
	names, shares *table.Column
	columns       []*table.Column
	unit          float64
	sideways      bool // the file has a row for each machine type
	unitsOnly     bool // a row of times states its unit
	lines         map[string]int
	weights       []float64
}

// readWide reads a table with a row for each task type, or for each machine type.
// A unit in the title of their column, as in "task_type (ms)", holds for the whole table.
func readWide(t *table.Table, unit float64) (_ *Matrix, err error) {
	s := &sheet{lines: map[string]int{}}
	if machines := machineColumn(t); machines != nil {
		s.sideways = true
		s.unitsOnly = slices.ContainsFunc(t.Columns, func(c *table.Column) bool {
			return c.Index != machines.Index && table.NewLabel(0, c.Title).TimeUnit() != 0
		})
		if !slices.ContainsFunc(t.Columns, (*table.Column).IsPrice) {
			s.caveat("each row is read as a machine type: if they are task types, call the column %q task_type", machines.Title)
		}
		if t, err = t.Transpose(machines); err != nil {
			return nil, err
		}
	}
	if err := s.readHeader(t); err != nil {
		return nil, err
	}
	// Beside times in ms, a bare number is more likely something else than seconds.
	_, rowTitles := t.RowTitles()
	if s.unit = cmp.Or(s.names.TimeUnit(), unit); s.unit == 0 && !slices.ContainsFunc(append(rowTitles, s.columns...), statesOtherUnit) {
		s.unit = 1
	}
	if err := t.Each(s.readRow); err != nil {
		return nil, err
	}
	if s.dropSummaries(); s.shares != nil && s.TaskTypes != nil {
		s.Mix, err = NewMix(s.weights[:len(s.TaskTypes)])
	}
	return &s.Matrix, err
}

func statesOtherUnit(title *table.Column) bool { return title.TimeUnit() != 0 && title.TimeUnit() != 1 }

const notTimes = "%q holds rates, and a matrix holds times: give 1 / rate, in seconds"

func (s *sheet) caveat(format string, args ...any) {
	s.Caveats = append(s.Caveats, fmt.Sprintf(format, args...))
}

// readHeader finds the column of task types, which is the first unless one is called so, and names the machine types.
func (s *sheet) readHeader(t *table.Table) error {
	s.names, _ = t.RowTitles()
	if titled := t.Find(taskTypeTitles...); titled != nil {
		s.names = t.Columns[titled.Index]
	}
	for _, column := range t.Columns {
		switch {
		case column == s.names, column.Title == "" && column.Index < s.names.Index: // a data frame's index, or a margin
		case isShare(column) && s.shares == nil:
			s.shares = column
		case isNotMachine(column):
			s.caveat("%q is left out: if it is a machine type, call it %q", column.Title, column.Title+" (s)")
		case column.Title == "":
			return t.Errorf("column %d has no title: name its machine type, or move a second table to a sheet of its own", column.Index+1)
		case column.IsRate():
			return t.Errorf(notTimes, column.Title)
		default:
			column = table.NewLabel(column.Index, column.Title)
			s.columns, s.MachineTypes = append(s.columns, column), append(s.MachineTypes, column.Name)
		}
	}
	if len(s.columns) == 0 {
		return t.Errorf("the header names no machine types: write one such as task_type,cpu,gpu")
	}
	if err := checkNames("machine type", s.MachineTypes); err != nil {
		return t.Errorf("%w", err)
	}
	return nil
}

func (s *sheet) readRow(row table.Row) error {
	text, err := row.Name(s.names)
	if err != nil {
		return err
	}
	if _, err := row.Number(s.names); err == nil && strings.ContainsAny(text, ".,") && table.Find([]*table.Column{s.names}, taskTypeTitles...) == nil {
		return row.Errorf("%s looks like a time, but the first column names the task types: add a column task_type", text)
	}
	title := table.NewLabel(0, text)
	switch {
	case isOffer(title) && strings.ContainsAny(text, " _/$"), s.sideways && isCalled(title, maxTitles): // one word may be a name
		return nil
	case title.IsRate():
		return row.Errorf(notTimes, text)
	case isNotTask(title), s.unitsOnly && title.TimeUnit() == 0:
		s.caveat("%q is left out: if it is a task type, give it a unit, as in %q", text, text+" (s)")
		return nil
	case s.lines[title.Name] != 0:
		return row.Errorf("task type %q is already on line %d", title.Name, s.lines[title.Name])
	}
	if title.TimeUnit() == 0 && slices.Contains(strings.Fields(strings.ToLower(text)), "price") {
		s.caveat(`the row %q is read as a task type: if it holds prices, call it "$/h"`, text)
	}
	times, weight := make([]float64, len(s.columns)), 0.0
	for j, column := range s.columns {
		if title.TimeUnit() != 0 && column.TimeUnit() != 0 && title.TimeUnit() != column.TimeUnit() {
			return row.Errorf("%q and %q state different units", text, column.Title)
		}
		if times[j], err = readCell(row, column, cmp.Or(title.TimeUnit(), s.unit)); err != nil {
			return err
		}
	}
	if s.shares != nil && (summaryOf(title.Name) == "" || !row.Blank(s.shares)) {
		if weight, err = row.Share(s.shares); err != nil {
			return err
		}
	}
	s.lines[title.Name], s.TaskTypes = row.Line, append(s.TaskTypes, title.Name)
	s.Seconds, s.weights = append(s.Seconds, times), append(s.weights, weight)
	return checkShape(len(s.TaskTypes), len(s.columns))
}

// summaryOf returns "sum" or "mean" for the name of a row that may be one.
func summaryOf(name string) string {
	switch strings.ToLower(strings.TrimSuffix(name, ":")) {
	case "sum":
		return "sum"
	case "mean", "average", "avg":
		return "mean"
	}
	return ""
}

// dropSummaries takes off the closing sums and means that a spreadsheet's user adds.
// Either may well be a task type, so a row goes only if its numbers bear its name out.
func (s *sheet) dropSummaries() {
	tasks := len(s.TaskTypes)
	for tasks > 1 && summaryOf(s.TaskTypes[tasks-1]) != "" {
		tasks--
	}
	for last := len(s.TaskTypes) - 1; last >= tasks; last-- {
		name := s.TaskTypes[last]
		if !summarizes(s.Seconds[last], s.Seconds[:tasks], summaryOf(name) == "mean") {
			s.caveat("the row %q is read as a task type: delete it if it is a summary", name)
			return
		}
		s.TaskTypes, s.Seconds = s.TaskTypes[:last], s.Seconds[:last]
		s.caveat("the row %q sums up the others, and is left out", name)
	}
}

func summarizes(summary []float64, rows [][]float64, mean bool) bool {
	const rounding = 0.02
	for j, seconds := range summary {
		sum, count := 0.0, 0.0
		for _, row := range rows {
			if CanRun(row[j]) {
				sum, count = sum+row[j], count+1
			}
		}
		if mean {
			sum /= count
		}
		if CanRun(seconds) && !(math.Abs(sum/seconds-1) <= rounding) {
			return false
		}
	}
	return true
}
