package eet

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
)

// This file finds the columns of a grid that hold times.

// matrixRoles are those of a matrix, and of the prices that may share its table.
var matrixRoles = []table.Role{
	table.Task, table.Machine, table.Time, table.Rate, table.Share, table.Probability,
	table.Price, table.Currency, table.MaxCount, table.BillingStep,
}

// aboutTasks are bare numbers that describe a task type, or sum up its times.
var aboutTasks = []string{"task type", "weight", "size", "total", "mean", "average", "avg", "median"}

// isCalled compares a title without regard to letter case, underscores or a closing colon.
func isCalled(title *table.Column, names []string) bool {
	plain := func(name string) string { return strings.ReplaceAll(strings.TrimSuffix(name, ":"), "_", " ") }
	text := plain(strings.ToLower(title.Title))
	return slices.ContainsFunc(names, func(name string) bool { return plain(name) == text })
}

// machineColumn returns the column of machine types, if the table has a row for each.
func machineColumn(t *table.Table) *table.Column {
	if t.Lookup(table.Task) != nil {
		return nil
	}
	first, _ := t.RowTitles()
	switch named := t.Lookup(table.Machine); {
	case len(t.PriceColumns()) > 0:
		return cmp.Or(named, first)
	case named != nil && (named.Chosen || named == first && len(t.PriceRows()) == 0):
		return named
	}
	return nil
}

// isPriceList reports whether a table holds machines and their prices, and no times.
func isPriceList(t *table.Table) bool {
	machines := machineColumn(t)
	return len(t.PriceColumns()) > 0 && machines != nil &&
		!slices.ContainsFunc(t.Free(table.Times|table.Numbers), func(c *table.Column) bool {
			return c != machines && c.Title != "" && !isNotTask(c) && !slices.Contains(t.PriceColumns(), c)
		})
}

// transpose returns a table with a row for each machine type as one with a column for each.
func (s *sheet) transpose(t *table.Table, machines *table.Column) (*table.Table, error) {
	if len(t.PriceColumns()) == 0 && !machines.Chosen {
		s.caveat("each row is read as a machine type: if they are task types, call the column %q task_type",
			machines.Title)
	}
	t.Give(table.Machine, machines)
	t.Give(table.Price, t.PriceColumns()...)
	t.Take(table.MaxCount.Loosely())
	t.Take(table.BillingStep)
	t.Take(table.Currency)
	if rates := append(t.With(table.Rate), t.Free(table.Rates)...); len(rates) > 0 || t.CaptionSaysRates(s.unit != 0) {
		doubt := table.Doubtf("the table holds rates, and a matrix holds times: give 1 / rate, in seconds")
		if len(t.Free(table.Rates)) > 0 {
			doubt.Offer("to read it without them", table.Ignore.Of(t.Free(table.Rates)...)...)
		}
		return nil, t.Errorf("%w", doubt)
	}
	if t.Column(table.Time) == nil {
		times, err := t.SideBySide(table.Times | table.Numbers)
		if err != nil {
			return nil, err
		}
		// Beside titles with units, a bare number is more likely the machine's disk or clock.
		labelled := list.Where(times, func(c *table.Column) bool { return labelOf(c).TimeUnit() != 0 || c.HasUnits() })
		if len(labelled) > 0 {
			times = labelled
		}
		t.Give(table.Time, list.Where(times, func(c *table.Column) bool { return c.Title != "" && !isNotTask(c) })...)
		s.leaveOut(t, "task type")
	}
	t.Remarks = append(t.Remarks, "each row is a machine type")
	t.Tell()
	return t.Transpose(machines, t.With(table.Time))
}

// leaveOut warns of each column that has no role.
func (s *sheet) leaveOut(t *table.Table, kind string) {
	for _, c := range t.Columns {
		switch {
		case c.Role != "" || c.Title == "":
		case c.Holds(table.Numbers | table.Times):
			s.caveat("%q is left out: if it is a %s, give it a unit, as in %q", c.Title, kind, c.Title+" (s)")
		default:
			s.caveat("%q is left out, because it holds %s and not the times of a %s", c.Title, c.Quantity, kind)
		}
	}
}

// labelOf returns the column under its name without a unit, and with the unit that its title or the user states.
func labelOf(c *table.Column) *table.Column {
	label := *c
	titled := table.NewLabel(c.Index, c.Title)
	label.Name, label.Unit = titled.Name, cmp.Or(c.Unit, titled.Unit)
	if label.IsRate() {
		label.Name, _ = c.Split()
	}
	return &label
}

// takeNames finds the column of task types: the one that is called so, or else the first that is not an index.
func takeNames(t *table.Table) (*table.Column, error) {
	if titled := t.Take(table.Task); titled != nil {
		return titled, nil
	}
	first, _ := t.RowTitles()
	if texts := t.Free(table.Names); len(texts) > 0 && (first.Role != "" || first.Holds(table.Counters|table.IDs)) {
		first = texts[0]
	}
	// Above times with decimals, whole numbers are names such as 4090.
	isModel := func(c *table.Column) bool {
		return c == first || c.HasFractions() && !strings.ContainsAny(c.Title, ".,")
	}
	if t.MayLackHeader() && first.Holds(table.Names) && !table.Machine.IsTitle(first) &&
		len(list.Where(t.Columns, isModel)) < len(t.Columns) || t.IsNumbered() {
		doubt := table.Doubtf("the first row may be a header of machine types, or the times of a task type")
		if !t.IsNumbered() {
			doubt.Offer("if it is a header", table.Task.Of(first)...)
		}
		number := table.Choice{Role: table.Task.Name, Title: strconv.Itoa(first.Index + 1)}
		doubt.Offer("if the table has no header", number)
		return nil, t.Errorf("%w", doubt)
	}
	t.Give(table.Task, first)
	return first, nil
}

var builtName = lazy.Regexp(`@\d+( \(s\))?$`)

// isOwnLayout reports whether a table is a matrix that perfkit built: under task_type each row has a
// function@size of its own, and no column names machines.
func isOwnLayout(t *table.Table) bool {
	names, seen := t.Lookup(table.Task), map[string]bool{}
	for _, row := range t.Head() {
		if seen[row.Text(names)] || !builtName().MatchString(row.Text(names)) {
			return false
		}
		seen[row.Text(names)] = true
	}
	machines := t.Lookup(table.Machine)
	return names != nil && strings.EqualFold(names.Title, "task_type") &&
		(machines == nil || !machines.HasText() && !machines.Chosen)
}

// keepOwnNames makes a machine type of each column of numbers, be it called "cpu_max", "timeout" or "fps". It passes
// over titles that perfkit has never written bare, such as "count" and "SLO (ms)": the user has added those.
func keepOwnNames(t *table.Table) {
	for _, c := range t.Free(^table.Names) {
		label := table.NewLabel(0, c.Title)
		isPrice := label.IsPrice() && len(c.Title) != len("cad") // a currency's code is a name too
		added := isCalled(c, neverBare) || isPrice || label.IsRate() || label.TimeUnit() != 0 && label.Unit != "s"
		if !added && !c.HasText() && c.Title != "" {
			c.Quantity, c.Unsure = table.Numbers, false
		}
	}
}

var neverBare = strings.Fields("task_type weight size total mean average count deadline usd eur gbp chf " +
	"note notes remark remarks comment comments description")

// takeMachines gives the role time, or rate, to the column of each machine type.
func (s *sheet) takeMachines(t *table.Table) error {
	t.RatesByCaption(t.With(table.Rate), false)
	if t.Column(table.Time) != nil {
		return nil
	}
	t.RatesByCaption(t.Free(table.Numbers), s.unit != 0)
	columns, err := t.SideBySide(table.Times | table.Numbers)
	if err != nil {
		return err
	}
	asides := aboutTasks
	if isOwnLayout(t) {
		asides = neverBare
	}
	columns = list.Where(columns, func(c *table.Column) bool { return !isCalled(c, asides) })
	if rates := t.Free(table.Rates); len(rates) > 0 {
		return t.Errorf("%w", rateDoubt(rates, len(columns) > 0 || t.Column(table.Rate) != nil))
	}
	if len(columns) == 0 && t.Column(table.Rate) == nil {
		columns = t.Free(table.Names) // so that the fault is shown in its cell
	}
	for _, c := range t.Free(^table.Quantity(0)) {
		if c.Title == "" && c.Index > s.names.Index {
			return t.Errorf("column %d has no title: name its machine type, "+
				"or move a second table to a sheet of its own", c.Index+1)
		}
	}
	t.Give(table.Time, list.Where(columns, func(c *table.Column) bool { return c.Title != "" })...)
	s.leaveOut(t, "machine type")
	return nil
}

func countsTasks(c *table.Column) bool {
	work, scale := c.RateUnit()
	return scale != 0 && work != table.ByteWork && work != table.FlopWork
}

func rateDoubt(rates []*table.Column, besideTimes bool) *table.Doubt {
	doubt := table.Doubtf("%q holds rates, and a matrix holds times: the seconds that one task takes", rates[0].Title)
	if besideTimes {
		doubt.Offer("if the rates are not those of a machine type", table.Ignore.Of(rates...)...)
	}
	var choices []table.Choice
	for _, c := range rates {
		switch work, _ := c.RateUnit(); {
		case countsTasks(c):
			choices = append(choices, table.Rate.Of(c)...)
		case work == "":
			choices = append(choices, table.Rate.In("1/s", c)...)
		default:
			return doubt
		}
	}
	doubt.Offer("if the rates are the tasks that one machine does: a task takes 1 / rate", choices...)
	return doubt
}

// machineColumns returns the columns of each machine type: one, or those of a sum.
func machineColumns(t *table.Table) (machines [][]*table.Column, err error) {
	for _, c := range t.Columns {
		switch {
		case c.Role == table.Time.Name && c.Holds(table.Rates), c.Role == table.Rate.Name && !countsTasks(c):
			return nil, t.Errorf("%w", rateDoubt([]*table.Column{c}, false))
		case c.Role != table.Time.Name && c.Role != table.Rate.Name, c.AddedTo != nil:
			continue
		}
		added := list.Where(t.Columns, func(part *table.Column) bool { return part.AddedTo == c })
		machines = append(machines, list.Map(slices.Insert(added, 0, c), labelOf))
	}
	if len(machines) == 0 {
		return nil, t.Errorf("the header names no machine types: write one such as task_type,cpu,gpu")
	}
	return machines, nil
}

// machineTitles returns the titles under which columns are read as these machine types.
func machineTitles(names []string) []string {
	fields := make([]table.Field, len(names))
	for i, name := range names {
		fields[i] = table.Field{Index: i, Title: name, Holds: table.Numbers}
	}
	return list.Map(new(table.Guide).Describe("", fields).Columns, func(c *table.Column) string {
		if c.Holds(table.Spreads | table.Quantiles | table.Limits) { // which are in seconds too
			return c.Title + table.TaskSeconds
		}
		aside := !c.Holds(table.Numbers|table.Times) || isCalled(c, aboutTasks) || table.Share.IsTitle(c)
		return markedAsTime(c.Title, aside)
	})
}
