package formats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

var (
	functionRole = table.Function.Loosely()
	targetRole   = table.Target.Loosely()
	sizeRole     = table.Size.Required()
	timeRole     = table.Time.Required()
)

func isCalled(title string, names ...string) bool {
	return table.Find([]*table.Column{table.NewColumn(0, title)}, names...) != nil
}

func countsThreads(c *table.Column) bool {
	name, _ := c.Split()
	return isThreadCount(c.Title) || isThreadCount(name)
}

// layout says which column of a table of measurements, in any format, holds what. A nil column is absent.
type layout struct {
	table *table.Table
	opts  *Options

	function, target, size, status *table.Column
	inputs                         []*table.Column // in place of the size: several parameters
	named                          *table.Column   // says which of the inputs a row has; without it, it has all
	showsCells                     bool            // the first rows were seen beforehand, unlike in Parquet
	times                          []timeColumn
	unit, work, iterations         *table.Column   // what the times or rates of a row are to be read with
	by                             []*table.Column // parameters
	watched                        []*table.Column // have no role, unless all the rows show them to be parameters
	labels                         []*table.Column // where a row may be called a total
	errors                         *table.Column   // is filled where a run failed
	statusKind                     statusKind
	peakUnit, joulesUnit           float64 // the bytes or joules in one unit of their columns

	start, wall, cpu, peak, timer, cause *table.Column
	waited, stolen, firstByte, joules    *table.Column
}

// findLayout gives the columns their roles.
func (r *reading) findLayout(t *table.Table) (*layout, error) {
	l := &layout{table: t, opts: r.opts, peakUnit: 1, joulesUnit: 1}
	if err := l.takeAsked(r.merging); err != nil {
		return nil, err
	}
	l.takeNames()
	l.takeStatus()
	for _, step := range []func() error{
		l.takeErrors, l.takeTitledSize, l.takeSizesInHeader, l.takeStatedTimes, l.takeOtherSize, l.takeOtherTimes,
		l.checkTimes, l.takeCalls, l.takeMemory, l.takeEnergy,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	t.Give(table.By, l.parameters()...)
	l.by = t.With(table.By)
	if l.named != nil {
		l.by = slices.Insert(l.by, 0, l.named)
	}
	l.watched = list.Where(t.Free(table.Names|table.Numbers|table.Counts|table.IDs), func(c *table.Column) bool {
		return !table.Iterations.IsTitle(c)
	})
	if l.cause == nil { // a file that perfkit wrote has no totals
		l.labels = list.Where([]*table.Column{t.Columns[0], l.function}, func(c *table.Column) bool {
			return c != nil && (!c.Chosen || c == l.firstInput())
		})
	}
	if rows := t.Head(); len(rows) > 0 && units.IsShape(rows[0].Text(l.size)) {
		if size, err := rows[0].SizeBase(l.size, l.opts.SizeBase); err == nil {
			t.Remarks = append(t.Remarks, fmt.Sprintf("%s is the size %d", rows[0].Text(l.size), size))
		}
	}
	return l, l.checkNamesRepeat()
}

// checkNamesRepeat refuses a column that has a name only in the first row of each group, as merged cells do once they
// are saved as text. The other rows would all be one curve.
func (l *layout) checkNamesRepeat() error {
	rows := l.table.Head()
	for _, c := range slices.Concat(l.by, l.watched) {
		if c.Chosen || !c.Holds(table.Names) || l.firstInput() == nil || c.Index > l.firstInput().Index {
			continue
		}
		marks := string(list.Map(rows, func(row table.Row) byte { return "-x"[min(len(row.Text(c)), 1)] }))
		if strings.HasPrefix(marks, "x-") && strings.Contains(marks, "-x-") && !strings.Contains(marks, "xx") {
			return rows[1].Errorf("the cell in column %q is empty: repeat the name above in every row that it holds for, "+
				"or give the column the role %q if it names no curves", c.Title, table.Ignore.Name)
		}
	}
	return nil
}

// takeAsked carries out the user's choices, and the options that each name a column. With other
// files in play such an option may be meant for those, so a column with perfkit's own title will do too.
func (l *layout) takeAsked(merging bool) error {
	t, opts := l.table, l.opts
	t.Divides = true
	l.takeStatedInputs()
	params := l.askedParams(merging)
	roles := []table.Role{timeRole, functionRole, targetRole, table.By, table.Status, table.Failure,
		table.Unit, table.Rate, table.Work, table.Iterations, table.Memory, table.Energy}
	err := t.Choose(append(list.Map(table.Inputs(params.Names()), table.Role.Required), roles...)...)
	if err == nil && params != nil {
		err = l.takeParams(params)
	}
	give := func(role table.Role, title string) {
		own := role.Name != table.By.Name && t.Find(role.Titles()[0]) != nil
		if err == nil && title != "" && (!merging || !own || t.Find(title) != nil) {
			err = t.GiveTitled(role, title)
		}
	}
	if len(opts.SizeKeys) > 0 && l.inputs == nil {
		at := slices.IndexFunc(opts.SizeKeys, func(key string) bool { return t.Find(key) != nil })
		give(sizeRole, opts.SizeKeys[max(at, 0)])
	}
	give(targetRole, opts.TargetKey)
	give(timeRole, opts.Metric)
	for _, title := range opts.By {
		give(table.By, title)
	}
	return err
}

// takeNames finds the columns that name a curve.
func (l *layout) takeNames() {
	t := l.table
	// Where no title says which numbers are times, those under "host" and "device" may be.
	timed := t.Lookup(timeRole) != nil || t.Lookup(table.Rate) != nil || len(t.Free(table.Times|table.Rates)) > 0
	take := func(role table.Role) *table.Column {
		if c := t.Lookup(role); c != nil && (timed || c.Chosen || c.HasText() || c.Title == role.Titles()[0]) {
			return t.Take(role)
		}
		return nil
	}
	l.function, l.target = take(functionRole), take(targetRole)
	if c := t.Headings(); l.target == nil && c != nil && c.Role == "" {
		l.target = c
		t.Give(targetRole, c)
	}
}

// parameters returns the free columns whose titles say that they keep curves apart.
func (l *layout) parameters() []*table.Column {
	free := l.table.Free(table.Names | table.Numbers | table.Counts | table.Bytes)
	return list.Where(free, func(c *table.Column) bool {
		isName := (functionRole.IsTitle(c) || targetRole.IsTitle(c)) && c.HasText()
		counted := countsThreads(c) && !strings.ContainsAny(c.Title, "0123456789") // "4 threads" holds times
		return isName || counted || table.By.IsTitle(c)
	})
}

// keys lists the columns whose cells, together, may name a curve.
func (l *layout) keys() []*table.Column {
	return slices.Concat([]*table.Column{l.function, l.target}, l.by, l.watched)
}
