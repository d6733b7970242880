package formats

import (
	"math"
	"strings"

	"github.com/perfkit/perfkit/internal/table"
)

// A column with no role may be a parameter, whose values must not be pooled as repeats. Its title does not say, and
// the first rows of a sorted file do not either. So rows are kept apart by it until all are read.

// watch is the values that such a column has had.
type watch struct {
	values  map[string]bool
	dropped bool // it has too many to keep rows apart by
}

// watch notes a row's values in the watched columns, and empties those of the columns that were dropped.
func (c *collector) watch(values []string) {
	const spareGroups = 100_000
	varied := -1
	for i := range c.watches {
		w := &c.watches[i]
		if w.dropped {
			values[i] = ""
			continue
		}
		if !w.values[values[i]] {
			w.values[strings.Clone(values[i])] = true
		}
		if len(w.values) > 1 && (varied < 0 || len(w.values) > len(c.watches[varied].values)) {
			varied = i
		}
	}
	if varied >= 0 && (len(c.watches[varied].values) > mostValues || len(c.groups) > c.groupsAtDrop+spareGroups) {
		c.watches[varied].dropped, values[varied], c.groupsAtDrop = true, "", len(c.groups)
	}
}

// mostValues is the most values of a parameter. A column with more holds ids or measurements.
const mostValues = 4096

// keyColumns is layout.keys with nil for each watched column that was dropped, which need not be read.
func (c *collector) keyColumns() []*table.Column {
	columns := c.layout.keys()
	for i, w := range c.watches {
		if w.dropped {
			columns[len(columns)-len(c.watches)+i] = nil
		}
	}
	return columns
}

// settleWatched makes a parameter of each column of text that crosses every size, and asks about any other column
// whose values recur from size to size with different times.
func (c *collector) settleWatched() error {
	var points []map[int64]tally
	var doubtful, pooled []*table.Column
	varying := c.varyingWholeNumbers()
	if err := c.checkNoParamIsLeft(varying); err != nil {
		return err
	}
	params := c.layout.withSize(varying)
	for i, column := range c.layout.watched {
		w := c.watches[i]
		whole := column.Holds(table.Numbers) && !column.HasFractions() // may be a parameter that was drawn at random
		if w.dropped && (whole || len(w.values) <= mostValues) {
			pooled = append(pooled, column)
		}
		if w.dropped || len(w.values) < 2 {
			continue
		}
		if points == nil {
			points = c.tallies()
		}
		switch s := c.crossingOf(2+len(c.layout.by)+i, points); {
		case s.crosses && column.Holds(table.Names):
			c.layout.table.Give(table.By, column)
		case s.recurs && s.matters:
			doubtful = append(doubtful, column)
		case s.shares && whole, s.recurs && (s.shares || column.Holds(table.Names)):
			pooled = append(pooled, column)
		}
	}
	if len(doubtful) > 0 {
		doubt := table.Doubtf("rows of one size take different times with different values of %s",
			table.Titles(doubtful))
		doubt.Offer("to keep a curve for each value", table.By.Of(doubtful...)...)
		doubt.Offer("if they are repeats", table.Ignore.Of(doubtful...)...)
		offerParams(doubt, params)
		return c.layout.table.Errorf("%w", doubt)
	}
	if params != nil && !c.layout.size.Chosen {
		c.hintAtParams(titlesOf(params))
	}
	if len(pooled) > 0 {
		c.warnOfFile("rows that differ only in %s are one curve; if such a column is a parameter, give it the role %q",
			table.Titles(pooled), table.By.Name)
	}
	return nil
}

// tally is some runs of one size.
type tally struct{ seconds, runs float64 }

// tallies returns each group's runs at each of its first sizes.
func (c *collector) tallies() []map[int64]tally {
	const mostSizes = 256
	points := make([]map[int64]tally, len(c.groups))
	for _, chunk := range c.chunks {
		for _, row := range chunk.rows {
			bySize := &points[chunk.groups[row.group]]
			if *bySize == nil {
				*bySize = map[int64]tally{}
			}
			size := chunk.identify(row.size)
			if t, seen := (*bySize)[size]; row.seconds > 0 && (seen || len(*bySize) < mostSizes) {
				(*bySize)[size] = tally{t.seconds + row.seconds, t.runs + 1}
			}
		}
	}
	return points
}

// crossing is how a column's values lie over the sizes, in the curves where it has several.
type crossing struct {
	recurs  bool // most values are at several sizes
	shares  bool // some size has several values
	crosses bool // every value is at every size
	matters bool // some value's times are well off the others'
}

func (c *collector) crossingOf(key int, points []map[int64]tally) crossing {
	curves := map[string]map[string]map[int64]tally{} // by curve, value and size
	for g, bySize := range points {
		keys := c.groups[g].keys
		curve, value := strings.Join(keys[:2+len(c.layout.by)], "\xff"), keys[key]
		for size, t := range bySize {
			sums := made(made(curves, curve), value)
			sums[size] = tally{sums[size].seconds + t.seconds, sums[size].runs + t.runs}
		}
	}
	s, cells, recurring := crossing{crosses: true}, 0, 0
	for _, byValue := range curves {
		if len(byValue) < 2 {
			continue
		}
		all := map[int64]tally{} // of the logarithm of each value's mean
		for _, bySize := range byValue {
			for size, t := range bySize {
				all[size] = tally{all[size].seconds + math.Log(t.seconds/t.runs), all[size].runs + 1}
			}
		}
		for value, bySize := range byValue {
			cells += len(bySize)
			if len(bySize) > 1 {
				recurring += len(bySize)
			}
			off, shared := offsetFrom(all, bySize)
			const notable = 0.1 // about a tenth from the middle, so a fifth between two values
			s.crosses = s.crosses && len(bySize) == len(all) && value != ""
			s.shares, s.matters = s.shares || shared > 0, s.matters || shared > 1 && math.Abs(off) > notable
		}
	}
	s.recurs = 2*recurring > cells
	s.crosses = s.crosses && s.recurs
	return s
}

// offsetFrom returns the mean log ratio of one value's times to all values', over the sizes that it shares.
func offsetFrom(all, own map[int64]tally) (offset float64, shared int) {
	for size, t := range own {
		if all[size].runs > 1 {
			offset, shared = offset+math.Log(t.seconds/t.runs)-all[size].seconds/all[size].runs, shared+1
		}
	}
	return offset / float64(max(shared, 1)), shared
}

// made returns the map under a key, which it makes if there is none.
func made[K, L comparable, V any](maps map[K]map[L]V, key K) map[L]V {
	if maps[key] == nil {
		maps[key] = map[L]V{}
	}
	return maps[key]
}
