package formats

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
)

// namedTitle is the column in which perfkit's own files list each row's parameters, as "m,n,k". So they read back with
// no option, in any order of columns, and from a tool that has dropped a Parquet file's metadata.
const namedTitle = "parameters"

// firstInput returns the column of the size, or of the first parameter, or nil.
func (l *layout) firstInput() *table.Column {
	if len(l.inputs) > 0 {
		return l.inputs[0]
	}
	return l.size
}

// takeStatedInputs reads a table that perfkit wrote with several parameters. Any column of numbers that is not one of
// perfkit's own may be a parameter, which only the rows can tell.
func (l *layout) takeStatedInputs() {
	t := l.table
	titled := func(title string) *table.Column {
		at := slices.IndexFunc(t.Columns, func(c *table.Column) bool { return strings.EqualFold(c.Title, title) })
		return append([]*table.Column{nil}, t.Columns...)[at+1]
	}
	named := titled(namedTitle)
	if named == nil || titled("seconds") == nil || titled("status") == nil || !named.IsEmpty() && !named.HasText() {
		return
	}
	inputs := list.Where(t.Columns, func(c *table.Column) bool {
		return !datasets.IsResultColumn(strings.ReplaceAll(c.Title, " ", "_")) && c.Title != "" && c.IsBare() ||
			slices.ContainsFunc(t.Head(), func(row table.Row) bool { return listsTitle(row.Text(named), c) })
	})
	listsColumns := func(row table.Row) bool {
		_, err := (&layout{inputs: inputs}).columnsNamed(row.Text(named))
		return err == nil && !row.Blank(named)
	}
	if len(inputs) < 2 || titled("cause") == nil && !slices.ContainsFunc(t.Head(), listsColumns) {
		return // "parameters" is a column of the user's own
	}
	l.named, l.inputs, l.showsCells = named, inputs, len(t.Head()) > 0
	t.Give(table.Role{Name: named.Title}, named)
	for _, c := range inputs {
		t.Give(table.Param(c.Title), c)
	}
}

func listsTitle(names string, c *table.Column) bool {
	return strings.Contains(names, ",") && slices.Contains(strings.Split(names, ","), c.Title)
}

// askedParams returns the parameters that the table is to be read with. With other files in play Options.Params may
// be meant for those, so a table that has a size, and lacks one of them, does without.
func (l *layout) askedParams(merging bool) datasets.Params {
	t := l.table
	lacks := func(key string) bool { return t.Find(key) == nil }
	if l.named != nil || merging && !lacks("size") && slices.ContainsFunc(l.opts.paramKeys(), lacks) &&
		(l.opts.Guide == nil || l.opts.Guide.Choices == nil) {
		return nil
	}
	return l.opts.params()
}

func (l *layout) takeParams(params datasets.Params) (err error) {
	t, names := l.table, params.Names()
	for i, key := range l.opts.paramKeys() {
		if role := table.Param(names[i]); key == names[i] {
			t.Take(role)
		} else if err := t.GiveTitled(role, key); err != nil {
			return err
		}
	}
	l.inputs, err = t.PointColumns(names)
	return err
}

// columnsNamed returns the inputs that a cell of l.named lists. An empty one stands for the size.
func (l *layout) columnsNamed(text string) ([]*table.Column, error) {
	names := strings.Split(text, ",")
	if text == "" {
		names = []string{sizeRole.Name}
	} else if err := paramsNamed(names).Check(); err != nil {
		return nil, fmt.Errorf("column %q: %w", namedTitle, err)
	}
	columns := make([]*table.Column, len(names))
	for i, name := range names {
		at := slices.IndexFunc(l.inputs, func(c *table.Column) bool { return c.Title == name })
		if at < 0 {
			at = slices.IndexFunc(l.inputs, func(c *table.Column) bool { return strings.EqualFold(c.Title, name) })
		}
		if at < 0 {
			return nil, fmt.Errorf("the row has the parameter %.40q, and no column of numbers is called that: "+
				"add one, or correct the column %q", name, namedTitle)
		}
		columns[i] = l.inputs[at]
	}
	return columns, nil
}

// inputsOf returns the columns that the rows with these keys have their input in.
func (l *layout) inputsOf(keys []string) ([]*table.Column, error) {
	if l.named == nil {
		return l.inputs, nil
	}
	return l.columnsNamed(keys[2])
}

// paramsOf returns the parameters of the rows with these keys.
func (l *layout) paramsOf(keys []string) datasets.Params {
	switch {
	case l.named != nil:
		return paramsNamed(strings.Split(keys[2], ","))
	case l.inputs != nil:
		return l.opts.params()
	}
	return nil
}

func (c *chunk) inputsOf(group int32) []*table.Column {
	return c.inputs[int(group)/len(c.layout.times)]
}

// hold returns what stands for a point in a [waitingRow]: its size if it has only that, and otherwise its place among
// the chunk's points, counted down from -1. Repeats in a row share a place.
func (c *chunk) hold(point datasets.Point) int64 {
	if point[1] == 0 {
		return point[0]
	}
	if len(c.points) == 0 || c.points[len(c.points)-1] != point {
		c.points = append(c.points, point)
	}
	return -int64(len(c.points))
}

var pointSeed = maphash.MakeSeed()

// identify turns what [chunk.hold] gave into a number that is the same in every chunk.
func (c *chunk) identify(held int64) int64 {
	if held >= 0 {
		return held
	}
	return int64(maphash.Comparable(pointSeed, c.points[-held-1]))
}

// warnOfUnnamedInputs names the columns of numbers that someone has added to one of perfkit's files.
func (c *collector) warnOfUnnamedInputs() {
	l := c.layout
	if l.named == nil || len(c.groups) == 0 {
		return
	}
	unnamed := slices.Clone(l.inputs)
	for _, g := range c.groups {
		columns, _ := l.inputsOf(g.keys)
		unnamed = slices.DeleteFunc(unnamed, func(c *table.Column) bool { return slices.Contains(columns, c) })
	}
	// Parquet shows no cells beforehand, and a function that was filtered out leaves its columns empty.
	unnamed = list.Where(unnamed, func(c *table.Column) bool { return !c.IsEmpty() })
	if l.showsCells && unnamed != nil {
		c.warnOfFile("no row lists %s among its %s, so rows that differ only there are repeats",
			table.Titles(unnamed), namedTitle)
	}
}

// wholeNumbers returns the columns that could be parameters.
func (l *layout) wholeNumbers(columns []*table.Column) []*table.Column {
	return list.Where(columns, func(c *table.Column) bool {
		return c.Holds(amounts) && !c.HasFractions() && !c.HasText() && !c.IsEmpty() && !timeRole.IsTitle(c) &&
			!table.Iterations.IsTitle(c) && !table.Memory.IsTitle(c) && !datasets.IsResultColumn(c.Title)
	})
}

// varyingWholeNumbers returns the columns beside the inputs whose whole numbers vary within a function on a target.
func (c *collector) varyingWholeNumbers() []*table.Column {
	columns, first := c.layout.keys(), map[datasets.Key][]string{}
	varies := make([]bool, len(columns))
	for i, w := range c.watches {
		varies[len(columns)-len(c.watches)+i] = w.dropped
	}
	for _, g := range c.groups {
		name := datasets.Key{Function: g.keys[0], Target: g.keys[1]}
		if first[name] == nil {
			first[name] = g.keys
		}
		for i := 2; i < len(columns); i++ {
			varies[i] = varies[i] || g.keys[i] != first[name][i]
		}
	}
	var found []*table.Column
	for i, column := range columns {
		if varies[i] && !column.Chosen {
			found = append(found, column)
		}
	}
	return c.layout.wholeNumbers(found)
}

// checkNoParamIsLeft asks about whole numbers that vary beside the parameters that the user named. Scattered points
// share no values, so the times cannot show whether such a column matters.
func (c *collector) checkNoParamIsLeft(varying []*table.Column) error {
	l := c.layout
	left := list.Where(varying, func(c *table.Column) bool { return c.Role == "" && c.Holds(table.Numbers) })
	if l.inputs == nil || l.named != nil || left == nil {
		return nil
	}
	doubt := table.Doubtf("whole numbers also vary in %s, which Options.Params does not name", table.Titles(left))
	if all := slices.Concat(l.opts.Params, titlesOf(left)); len(all) <= datasets.MaxParams {
		doubt.Alternatives = []table.Alternative{{Meaning: "in its place, if the time depends on them", Params: all}}
	}
	doubt.Offer("to keep a curve for each value", table.By.Of(left...)...)
	doubt.Offer("if the parameters settle the time", table.Ignore.Of(left...)...)
	return l.table.Errorf("%w", doubt)
}

// withSize returns the columns and that of the size, in the table's order. It is nil if there is no such column.
func (l *layout) withSize(columns []*table.Column) []*table.Column {
	if l.size == nil {
		return nil
	}
	return list.Where(l.table.Columns, func(c *table.Column) bool { return c == l.size || slices.Contains(columns, c) })
}

func titlesOf(columns []*table.Column) []string {
	return list.Map(columns, func(c *table.Column) string { return c.Title })
}

// offerParams adds to a doubt the reading in which the columns are all parameters.
func offerParams(doubt *table.Doubt, columns []*table.Column) {
	if names := titlesOf(columns); len(names) > 1 && paramsNamed(names).Check() == nil {
		doubt.Alternatives = append(doubt.Alternatives,
			table.Alternative{Meaning: "if the time depends on them all", Params: names})
	}
}
