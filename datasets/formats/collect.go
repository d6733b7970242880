package formats

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/table"
)

// collector sorts a table's rows into curves. Rows wait in a compact form until all are
// counted, so that each curve is allocated once and at its size.
type collector struct {
	*reading
	layout *layout
	known  keySet
	groups []group
	chunks []*chunk
	total  int

	watches      []watch // parallel to layout.watched
	groupsAtDrop int     // when one of them was last dropped
}

// group is the rows that agree in every key, in one column of times.
type group struct {
	keys  []string // as layout.keys
	count int
}

// keySet numbers the distinct lists of keys.
type keySet struct {
	ids    map[string]int
	buffer []byte
}

func (s *keySet) id(keys []string) (id int, isNew bool) {
	s.buffer = s.buffer[:0]
	for _, key := range keys {
		s.buffer = append(append(s.buffer, key...), 0xff) // never part of UTF-8
	}
	if id, ok := s.ids[string(s.buffer)]; ok {
		return id, false
	}
	if s.ids == nil {
		s.ids = map[string]int{}
	}
	id = len(s.ids)
	s.ids[string(s.buffer)] = id
	return id, true
}

// chunk is some consecutive rows. It numbers its groups by itself, so that chunks can be filled side by side.
type chunk struct {
	layout         *layout
	rows           []waitingRow
	details        []*datasets.Detail // parallel to rows, as far as the last that has one
	points         []datasets.Point   // of the rows that have several parameters
	noSize, noTime int
	totalAt        int // the line of a row that was left out as a total

	known  keySet
	keys   [][]string        // of each of its groups in the first column of times
	inputs [][]*table.Column // parallel to keys, in a table of several parameters
	counts []int             // of each of its groups
	groups []int             // the collector's number for each
}

type waitingRow struct {
	size    int64 // below 0, it numbers one of the chunk's points: see [chunk.hold]
	seconds float64
	group   int32
	status  datasets.Status
}

const largeTable = 1 << 20 // rows

func newCollector(r *reading, l *layout) *collector {
	watches := list.Map(l.watched, func(*table.Column) watch { return watch{values: map[string]bool{}} })
	return &collector{reading: r, layout: l, watches: watches}
}

// newChunk expects a chunk about as long as the last.
func (c *collector) newChunk() *chunk {
	rows := 0
	if len(c.chunks) > 0 {
		rows = len(c.chunks[len(c.chunks)-1].rows)
	}
	return &chunk{layout: c.layout, rows: make([]waitingRow, 0, rows+rows/32)}
}

// groupOf returns the first group of the rows with these keys. The table's nth column of times has the nth from it.
func (c *chunk) groupOf(keys []string) (int32, error) {
	id, isNew := c.known.id(keys)
	if isNew {
		for i, column := range []*table.Column{c.layout.function, c.layout.target} {
			if column != nil && keys[i] == "" {
				return 0, fmt.Errorf("the cell in column %q is empty: every row needs its name", column.Title)
			}
		}
		if c.layout.inputs != nil {
			columns, err := c.layout.inputsOf(keys)
			if err != nil {
				return 0, err
			}
			c.inputs = append(c.inputs, columns)
		}
		c.keys, c.counts = append(c.keys, slices.Clone(keys)), append(c.counts, make([]int, len(c.layout.times))...)
	}
	return int32(id * len(c.layout.times)), nil
}

// scales is what a row's times or rates are to be read with.
type scales struct{ unit, work, iterations float64 }

// add takes what a row has in its nth column of times: seconds, or work a second. A size or value of 0 is none.
func (c *chunk) add(row waitingRow, n int, value float64, s *scales, detail *datasets.Detail) error {
	column := &c.layout.times[n]
	row.group, row.size = row.group+int32(n), cmp.Or(column.size, row.size)
	switch {
	case value == 0 || s.iterations == 0:
	case column.rate:
		row.seconds = s.work / value
	default:
		row.seconds = value / (s.iterations * column.calls)
	}
	switch {
	case !(row.seconds >= 0) || row.seconds > math.MaxFloat64:
		return fmt.Errorf("a time of %g s is not possible", row.seconds)
	case row.size == 0:
		c.noSize++
		return nil
	case row.seconds == 0 && row.status == datasets.OK:
		c.noTime++
		return nil
	}
	if detail != nil {
		c.details = append(c.details, make([]*datasets.Detail, len(c.rows)-len(c.details))...)
		c.details = append(c.details, detail)
	}
	c.rows = append(c.rows, row)
	c.counts[row.group]++
	return nil
}

var errTooManySamples = fmt.Errorf("more runs than the limit of %d in one file", MaxSamples)

// merge takes the next chunk of the file.
func (c *collector) merge(next *chunk) error {
	c.NoSize, c.NoTime, c.total = c.NoSize+next.noSize, c.NoTime+next.noTime, c.total+len(next.rows)
	if next.totalAt > 0 {
		c.warn("%s:%d: each row called a total is left out; if it is a function, give its column that role",
			c.Path, next.totalAt)
	}
	for _, keys := range next.keys {
		c.watch(keys[len(keys)-len(c.watches):])
		id, isNew := c.known.id(keys)
		if isNew {
			c.addGroups(keys)
		}
		for i := range c.layout.times {
			at := id*len(c.layout.times) + i
			c.groups[at].count += next.counts[len(next.groups)]
			next.groups = append(next.groups, at)
		}
	}
	next.known, next.keys = keySet{}, nil
	c.chunks = append(c.chunks, next)
	switch {
	case c.total > MaxSamples:
		return c.errorf(0, "%w", errTooManySamples)
	case len(c.groups) > MaxCurves:
		return c.errorf(0, "more curves than the limit of %d", MaxCurves)
	}
	return nil
}

func (c *collector) addGroups(keys []string) {
	for i, key := range keys {
		keys[i] = strings.Clone(key)
	}
	if target := c.layout.target; target != nil && target.Chosen && target.Title != "target" {
		keys[1] = targetName(target.Title, keys[1])
	}
	for _, column := range c.layout.times {
		own := slices.Clone(keys)
		if own[1] != "" && column.target != "" {
			own[1] += "/" + column.target
		}
		own[0], own[1] = cmp.Or(own[0], c.unnamed), cmp.Or(own[1], column.target, DefaultTarget)
		c.groups = append(c.groups, group{keys: own})
	}
}

// finish hands the curves to the reading, and says how the table was read.
func (c *collector) finish() error {
	if err := c.settleWatched(); err != nil {
		return err
	}
	c.warnOfUnnamedInputs()
	c.Columns = new(c.layout.table.Tell())
	curveOf, counts, at := make([]int, len(c.groups)), []int{}, map[datasets.Key]int{}
	for i, name := range c.curveNames() {
		if c.groups[i].count == 0 {
			continue
		}
		curve := datasets.Curve{Function: name.Function, Target: name.Target}
		curve.Setup.Params = c.layout.paramsOf(c.groups[i].keys)
		if known, ok := at[name]; !ok {
			at[name], counts = len(c.curves), append(counts, 0)
			c.curves = append(c.curves, curve)
		} else if first := c.curves[known].Setup.Params; !slices.Equal(first.Names(), curve.Setup.Params.Names()) {
			return c.errorf(0, "%w", mixedInputs(name, first, curve.Setup.Params))
		}
		curveOf[i] = at[name]
		counts[at[name]] += c.groups[i].count
	}
	samples, next := make([]datasets.Sample, c.total), make([]int, len(counts))
	for i, from := 0, 0; i < len(counts); i++ {
		to := from + counts[i]
		c.curves[i].Samples, next[i], from = samples[from:to:to], from, to
	}
	shares := slices.Collect(slices.Chunk(c.chunks, 1+len(c.chunks)/runtime.GOMAXPROCS(0)))
	places := make([][]int, len(shares))
	for share, chunks := range shares {
		places[share] = slices.Clone(next)
		for _, chunk := range chunks {
			for i, group := range chunk.groups {
				chunk.groups[i] = curveOf[group]
				if chunk.counts[i] > 0 {
					next[curveOf[group]] += chunk.counts[i]
				}
			}
		}
	}
	parallel.For(len(shares), func(share int) { scatter(shares[share], samples, places[share]) })
	c.chunks = nil
	if c.total > largeTable {
		runtime.GC() // or the next stage's heap is paced from one that still holds the chunks
	}
	return nil
}

// scatter copies rows to the next places of their curves, which the chunks' groups now number.
func scatter(chunks []*chunk, samples []datasets.Sample, next []int) {
	for _, chunk := range chunks {
		for i, row := range chunk.rows {
			place := &next[chunk.groups[row.group]]
			sample := &samples[*place]
			*place++
			sample.Size, sample.Seconds, sample.Status = row.size, row.seconds, row.status
			if row.size < 0 {
				sample.Size, sample.At = 0, &chunk.points[-row.size-1]
			}
			if i < len(chunk.details) {
				sample.Detail = chunk.details[i]
			}
		}
	}
}

// curveNames names each group. A parameter joins the function's name where it varies within one of its curves.
func (c *collector) curveNames() []datasets.Key {
	type parameterOf struct {
		function string
		index    int
	}
	columns := c.layout.keys()
	first, varies := map[datasets.Key][]string{}, map[parameterOf]bool{}
	for _, g := range c.groups {
		name := datasets.Key{Function: g.keys[0], Target: g.keys[1]}
		if first[name] == nil {
			first[name] = g.keys
		}
		for i := 2; i < len(columns); i++ {
			if columns[i].Role == table.By.Name && g.keys[i] != first[name][i] {
				varies[parameterOf{name.Function, i}] = true
			}
		}
	}
	return list.Map(c.groups, func(g group) datasets.Key {
		name := datasets.Key{Function: g.keys[0], Target: g.keys[1]}
		for i, column := range columns {
			if varies[parameterOf{g.keys[0], i}] {
				name.Function += "/" + column.Title + "=" + g.keys[i]
			}
		}
		return name
	})
}
