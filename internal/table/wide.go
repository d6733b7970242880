package table

import (
	"slices"

	"github.com/perfkit/perfkit/internal/list"
)

// SideBySide returns the free columns of a wide table, in which each holds the times of one machine. They are those
// of the given quantities, which are [Times] and perhaps [Numbers]. It asks about a column that it is unsure of.
func (t *Table) SideBySide(set Quantity) ([]*Column, error) {
	columns := t.Free(set)
	sure := list.Where(columns, func(c *Column) bool { return !c.Unsure })
	unsure := list.Where(t.Free(Times|Spreads), func(c *Column) bool {
		_, unit := c.Split()
		return c.Unsure && (set&Numbers != 0 || unit != "" || c.Holds(Times))
	})
	if len(sure) == 0 || len(unsure) == 0 {
		return columns, nil
	}
	what := "deviations"
	if unsure[0].Holds(Times) && unsure[0].cells.clock {
		what = "times of day"
	} else if unsure[0].Holds(Times) {
		what = "differences or running totals"
	}
	all := list.Where(t.Columns, func(c *Column) bool { return slices.Contains(sure, c) || slices.Contains(unsure, c) })
	doubt := Doubtf("%s may hold %s, or the times of one more machine", Titles(unsure), what)
	doubt.Offer("if they are "+what, Ignore.Of(unsure...)...)
	doubt.Offer("if they are a machine's times", Time.Of(all...)...)
	return nil, t.Errorf("%w", doubt)
}

// RatesByCaption turns columns of bare numbers into rates, if [Table.CaptionSaysRates].
func (t *Table) RatesByCaption(columns []*Column, unitGiven bool) {
	if !t.CaptionSaysRates(unitGiven) {
		return
	}
	for _, c := range columns {
		if c.Holds(Numbers) {
			c.Quantity = Rates
			c.rate, _ = parseRate(t.Caption)
		}
	}
}

// RateDoubt asks for the unit of rates that do not make it clear.
func RateDoubt(rates ...*Column) *Doubt {
	c := rates[0]
	doubt, units := Doubtf("%q holds rates, not times, and does not say in what unit", c.Title), []string{"1/s", "MB/s"}
	if c.rate.work == ByteWork {
		units = []string{"MB/s", "Mbit/s", "GB/s", "Gbit/s"}
	}
	for _, unit := range units {
		doubt.Offer("if its unit is "+unit, Rate.In(unit, rates...)...)
	}
	return doubt
}
