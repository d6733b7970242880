package eet

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
)

// This file reads a grid of times, and tells them from what people keep around them.

// aboutMachines title the rows that describe a machine type, or sum up its times.
var aboutMachines = []string{
	"note", "notes", "remark", "remarks", "comment", "comments", "description", "total", "totals", "grand total",
	"subtotal", "vcpu", "vcpus", "cores", "gpus", "ram", "region", "billing step", "currency",
}

// isPriceTitle knows the titles that a price list has.
func isPriceTitle(title *table.Column) bool {
	return title.IsPrice() || isCalled(title, table.MaxCount.Titles())
}

func isNotTask(title *table.Column) bool {
	inBytes := strings.HasSuffix(title.Unit, "B") && title.SizePrefix() != "" // as in "Memory (GB)"
	return isCalled(title, aboutMachines) || inBytes || isPriceTitle(title)
}

// sheet gathers a matrix from a table with a row for each task type.
type sheet struct {
	Matrix
	names, shares *table.Column
	machines      [][]*table.Column // whose sum is each machine type's time
	prices        []*table.Column   // the titles of such rows
	unit          float64
	sideways      bool // the file has a row for each machine type
	lines         map[string]int
	weights       []float64
}

// readWide reads a table with a row for each task type, or for each machine type.
// A unit in the title of their column, as in "task_type (ms)", holds for the whole table.
func readWide(t *table.Table, unit float64) (_ *Matrix, err error) {
	s := &sheet{unit: unit, lines: map[string]int{}}
	if machines := machineColumn(t); machines != nil {
		s.sideways = true
		t, err = s.transpose(t, machines)
		if err != nil {
			return nil, err
		}
		t.Give(table.Task, t.Columns[0])
	}
	if err := s.readHeader(t); err != nil {
		return nil, err
	}
	if err := s.findUnit(t); err != nil {
		return nil, err
	}
	if !s.sideways {
		t.Tell()
	}
	if err := t.Each(s.readRow); err != nil {
		return nil, err
	}
	s.dropSummaries()
	if s.shares != nil && s.TaskTypes != nil {
		s.Mix, err = NewMix(s.weights[:len(s.TaskTypes)])
	}
	return &s.Matrix, err
}

// findUnit settles what a bare number is. Beside times in ms, it is more likely something else than seconds.
func (s *sheet) findUnit(t *table.Table) error {
	s.unit = cmp.Or(table.NewColumn(0, s.names.Title).TimeUnit(), s.unit)
	_, rowTitles := t.RowTitles()
	if s.unit != 0 || slices.ContainsFunc(rowTitles, (*table.Column).HasOtherUnit) {
		return nil
	}
	columns := slices.Concat(s.machines...)
	bare := list.Where(columns, func(c *table.Column) bool {
		return c.Role == table.Time.Name && c.TimeUnit() == 0 && !c.HasUnits() && !c.IsEmpty()
	})
	if len(bare) == 0 || !slices.ContainsFunc(columns, (*table.Column).HasOtherUnit) {
		if !slices.ContainsFunc(columns, func(c *table.Column) bool { return c.TimeUnit() != 0 && c.HasOtherUnit() }) {
			s.unit = 1
		}
		return nil
	}
	doubt := table.Doubtf("the column %q states no unit of time, and others do", bare[0].Title)
	if !s.sideways && !bare[0].Chosen {
		doubt.Offer("if that is no machine type", table.Ignore.Of(bare...)...)
	}
	doubt.OfferUnits(bare)
	return t.Errorf("%w", doubt)
}

// readHeader finds the columns of the task types, their shares and each machine type.
func (s *sheet) readHeader(t *table.Table) (err error) {
	s.names, err = takeNames(t)
	if err != nil {
		return err
	}
	if shares := t.Lookup(table.Share); shares != nil && shares.TimeUnit() == 0 {
		s.shares = t.Take(table.Share)
	}
	s.prices = t.PriceRows()
	if err := s.takeMachines(t); err != nil {
		return err
	}
	s.machines, err = machineColumns(t)
	if err != nil {
		return err
	}
	for _, parts := range s.machines {
		names := list.Map(parts, func(part *table.Column) string { return part.Name })
		s.MachineTypes = append(s.MachineTypes, strings.Join(names, "+"))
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
	_, notNumber := row.Number(s.names)
	if notNumber == nil && strings.ContainsAny(text, ".,") && !s.names.Chosen && !table.Task.IsTitle(s.names) {
		return row.Errorf("%s looks like a time, but the first column names the task types: add a column task_type", text)
	}
	title := table.NewLabel(0, text)
	switch {
	case isPriceTitle(title) && strings.ContainsAny(text, " _/$"): // one word may be a name
		return nil
	case !title.IsPrice() && slices.ContainsFunc(s.prices, func(c *table.Column) bool { return c.Title == text }):
		return nil
	case title.IsRate():
		return row.Errorf("%q holds rates, and a matrix holds times: give 1 / rate, in seconds", text)
	case isNotTask(title) && !s.sideways:
		s.caveat("%q is left out: if it is a task type, give it a unit, as in %q", text, text+" (s)")
		return nil
	case s.lines[title.Name] != 0:
		return row.Errorf("task type %q is already on line %d", title.Name, s.lines[title.Name])
	}
	if title.TimeUnit() == 0 && slices.Contains(strings.Fields(strings.ToLower(text)), "price") {
		s.caveat(`the row %q is read as a task type: if it holds prices, call it "$/h"`, text)
	}
	times, weight := make([]float64, len(s.machines)), 0.0
	for j, parts := range s.machines {
		for _, column := range parts {
			if title.TimeUnit() != 0 && column.TimeUnit() != 0 && title.TimeUnit() != column.TimeUnit() {
				return row.Errorf("%q and %q state different units", text, column.Title)
			}
			seconds, err := readCell(row, column, cmp.Or(title.TimeUnit(), s.unit))
			if err != nil {
				return err
			}
			times[j] += seconds
		}
	}
	if s.shares != nil && (summaryOf(title.Name) == "" || !row.Blank(s.shares)) {
		weight, err = row.Share(s.shares)
		if err != nil {
			return err
		}
	}
	s.lines[title.Name], s.TaskTypes = row.Line, append(s.TaskTypes, title.Name)
	s.Seconds, s.weights = append(s.Seconds, times), append(s.weights, weight)
	return checkShape(len(s.TaskTypes), len(s.machines))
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
