package formats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
)

const amounts = table.Numbers | table.Counts | table.Bytes

// which asks which of the columns has the role.
func (l *layout) which(role table.Role, cause string, columns []*table.Column) error {
	doubt := table.Doubtf("%s", cause)
	doubt.OfferEach("if %q holds the "+role.Name, role, columns)
	return l.table.Errorf("%w", doubt)
}

// whichSize asks which of the columns is the size, or whether the table's whole numbers are all parameters.
func (l *layout) whichSize(cause string, columns []*table.Column) error {
	doubt := table.Doubtf("%s", cause)
	doubt.OfferEach("if %q holds the size", sizeRole, columns)
	offerParams(doubt, l.wholeNumbers(l.table.Free(amounts)))
	return l.table.Errorf("%w", doubt)
}

func (l *layout) takeTitledSize() error {
	t := l.table
	l.size = t.Column(sizeRole)
	if l.firstInput() != nil {
		return nil
	}
	titled := t.Candidates(sizeRole)
	if len(titled) > 1 && !strings.Contains(strings.ToLower(titled[0].Title), "size") {
		return l.whichSize(fmt.Sprintf("the size could be %q or %q", titled[0].Title, titled[1].Title), titled)
	}
	if len(titled) == 0 {
		return nil
	}
	if others := l.sizesBesideSampleCount(titled[0]); len(others) > 0 {
		cause := fmt.Sprintf("%q may count the samples of each mean: as the size, it leaves no curve with two sizes",
			titled[0].Title)
		return l.which(sizeRole, cause, append(others, titled[0]))
	}
	l.size = t.Take(sizeRole)
	return nil
}

// sizesBesideSampleCount returns the other columns that could be the size, if c looks like the n of a table of
// statistics: it is the same in every row, or else goes with a parameter that is never repeated.
func (l *layout) sizesBesideSampleCount(c *table.Column) []*table.Column {
	t := l.table
	summarizes := len(t.Free(table.Spreads)) > 0 || slices.ContainsFunc(t.Columns, (*table.Column).IsAverage)
	if !isCalled(c.Title, "n") || !summarizes || !t.IsSmall() {
		return nil
	}
	keys := slices.Concat([]*table.Column{l.function, l.target}, t.With(table.By), l.parameters())
	if variesWithin(t.Head(), c, keys) {
		return nil
	}
	return list.Where(t.Free(amounts), func(other *table.Column) bool {
		rest := list.Where(keys, func(key *table.Column) bool { return key != other })
		return other != c && !other.HasFractions() && !timeRole.IsTitle(other) && variesWithin(t.Head(), other, rest)
	})
}

// variesWithin reports whether two rows agree in the keys and differ in c.
func variesWithin(rows []table.Row, c *table.Column, keys []*table.Column) bool {
	count := func(columns []*table.Column) int {
		cells := func(row table.Row) string { return strings.Join(list.Map(columns, row.Text), "\xff") }
		return len(list.Distinct(rows, cells))
	}
	return count(append(keys, c)) > count(keys)
}

// takeSizesInHeader reads a table with a row for each curve and a column for each size.
func (l *layout) takeSizesInHeader() error {
	t := l.table
	if l.firstInput() != nil || t.Lookup(timeRole) != nil {
		return nil
	}
	names := t.Free(table.Names)
	if t.IsNumbered() || t.MayLackHeader() && l.function == nil && l.target == nil && len(l.parameters()) == 0 {
		doubt := t.NoHeader(sizeRole, timeRole)
		if !t.IsNumbered() && len(names) == 1 && names[0].Index == 0 && len(t.Columns) > 2 &&
			!slices.ContainsFunc(t.Columns[1:], func(c *table.Column) bool { return strings.Contains(c.Title, ".") }) {
			meaning := fmt.Sprintf("if the first row is a header of sizes, and %q names the curves", names[0].Title)
			doubt.Offer(meaning, functionRole.Of(names[0])...)
		}
		return t.Errorf("%w", doubt)
	}
	var times []timeColumn
	for _, c := range t.Free(table.Numbers | table.Times | table.Bytes) {
		size, err := t.TitleAsSize(c, l.opts.SizeBase)
		if err != nil {
			return err
		}
		if size > 0 {
			times = append(times, timeColumn{parts: []*table.Column{c}, size: size})
		}
	}
	if len(times) < 2 {
		return nil
	}
	l.times, t.Remarks = times, append(t.Remarks, "the sizes are the titles of the times")
	t.Labelled = true // "1 KB" is a size, and no unit of its column
	for _, column := range times {
		t.Give(timeRole, column.parts...)
	}
	if l.function == nil && len(names) > 0 && !table.By.IsTitle(names[0]) {
		l.function = names[0]
		t.Give(functionRole, l.function)
	}
	return nil
}

// takeOtherSize takes the only column that could be the size.
func (l *layout) takeOtherSize() error {
	t := l.table
	if l.firstInput() != nil || len(l.times) > 0 && l.times[0].size > 0 {
		return nil
	}
	free := list.Where(t.Free(amounts), func(c *table.Column) bool { return !c.IsEmpty() || len(t.Head()) == 0 })
	hasTimes := l.times != nil || t.Column(table.Rate) != nil || len(t.Free(table.Rates)) > 0
	switch {
	case hasTimes && len(free) == 1 && !countsThreads(free[0]) && !table.Iterations.IsTitle(free[0]) &&
		!t.IsNumbered():
		l.size = free[0]
		t.Give(sizeRole, l.size)
		return nil
	case !hasTimes && (len(free) < 2 || len(t.Head()) == 0):
		return t.Errorf("not a format that perfkit reads, nor a table with the columns size and seconds: "+
			"the first row has %s", table.Titles(t.Columns))
	}
	return l.whichSize(`no column is called "size": the header has `+table.Titles(t.Columns), free)
}
