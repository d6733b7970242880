package formats

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/table"
)

// collector sorts a table's rows into curves. Rows wait in a compact form until all are
// counted, so that each curve is allocated once and at its size.
type collector struct {
	*reading
	layout *layout
	ids    map[string]int
	groups []group
	chunks []chunk
	total  int
	buffer []byte
}

// group is the rows that agree in every key.
type group struct {
	keys  []string // as layout.keys
	count int
}

type chunk struct {
	rows    []waitingRow
	details []*datasets.Detail // parallel to rows, as far as the last that has one
}

type waitingRow struct {
	size    int64
	seconds float64
	group   int32
	status  datasets.Status
}

const (
	chunkRows  = 8192
	largeTable = 1 << 20 // rows
)

func newCollector(r *reading, l *layout) *collector {
	return &collector{reading: r, layout: l, ids: map[string]int{}}
}

// groupOf returns the first group of the rows with these keys. The table's nth column of times has the nth from it.
func (c *collector) groupOf(keys []string) (int, error) {
	c.buffer = c.buffer[:0]
	for _, key := range keys {
		c.buffer = append(append(c.buffer, key...), 0xff) // never part of UTF-8
	}
	if id, ok := c.ids[string(c.buffer)]; ok {
		return id, nil
	}
	for i, column := range []*table.Column{c.layout.function, c.layout.target} {
		if column != nil && keys[i] == "" {
			return 0, fmt.Errorf("the cell in column %q is empty: every row needs its name", column.Title)
		}
	}
	if len(c.groups) >= MaxCurves {
		return 0, fmt.Errorf("more curves than the limit of %d", MaxCurves)
	}
	id := len(c.groups)
	c.ids[string(c.buffer)] = id
	for _, column := range c.layout.times {
		own := slices.Clone(keys)
		own[0], own[1] = cmp.Or(own[0], c.unnamed), cmp.Or(own[1], column.target, DefaultTarget)
		if c.opts.TargetKey != "" && c.layout.target != nil && c.layout.target.Title != "target" {
			own[1] = targetName(c.layout.target.Title, own[1])
		}
		c.groups = append(c.groups, group{keys: own})
	}
	return id, nil
}

// add takes a run. A size or time of 0 stands for none.
func (c *collector) add(row waitingRow, detail *datasets.Detail) error {
	switch {
	case !(row.seconds >= 0) || row.seconds > math.MaxFloat64:
		return fmt.Errorf("a time of %g s is not possible", row.seconds)
	case row.size == 0:
		c.NoSize++
		return nil
	case row.seconds == 0 && row.status == datasets.OK:
		c.NoTime++
		return nil
	case c.total == MaxSamples:
		return errTooManySamples
	}
	if c.total%chunkRows == 0 {
		c.chunks = append(c.chunks, chunk{rows: make([]waitingRow, 0, min(c.total, chunkRows))})
	}
	last := &c.chunks[len(c.chunks)-1]
	if detail != nil {
		last.details = append(last.details, make([]*datasets.Detail, len(last.rows)-len(last.details))...)
		last.details = append(last.details, detail)
	}
	last.rows = append(last.rows, row)
	c.groups[row.group].count++
	c.total++
	return nil
}

var errTooManySamples = fmt.Errorf("more runs than the limit of %d in one file", MaxSamples)

// finish hands the curves to the reading.
func (c *collector) finish() {
	curveOf, counts, at := make([]int, len(c.groups)), []int{}, map[curveName]int{}
	for i, name := range c.curveNames() {
		if c.groups[i].count == 0 {
			continue
		}
		if _, ok := at[name]; !ok {
			at[name] = len(c.curves)
			c.curves, counts = append(c.curves, datasets.Curve{Function: name.function, Target: name.target}), append(counts, 0)
		}
		curveOf[i] = at[name]
		counts[at[name]] += c.groups[i].count
	}
	samples, next := make([]datasets.Sample, c.total), make([]int, len(counts))
	for i, from := 0, 0; i < len(counts); i++ {
		to := from + counts[i]
		c.curves[i].Samples, next[i], from = samples[from:to:to], from, to
	}
	for _, chunk := range c.chunks {
		for i, row := range chunk.rows {
			place := &next[curveOf[row.group]]
			sample := &samples[*place]
			*place++
			sample.Size, sample.Seconds, sample.Status = row.size, row.seconds, row.status
			if i < len(chunk.details) {
				sample.Detail = chunk.details[i]
			}
		}
	}
	c.chunks = nil
	if c.total > largeTable {
		runtime.GC() // or the next stage's heap is paced from one that still holds the chunks
	}
}

// curveNames names each group. A parameter joins the function's name where it varies within one of its curves.
func (c *collector) curveNames() []curveName {
	type parameterOf struct {
		function string
		index    int
	}
	first, varies := map[curveName][]string{}, map[parameterOf]bool{}
	for _, g := range c.groups {
		name := curveName{g.keys[0], g.keys[1]}
		if first[name] == nil {
			first[name] = g.keys
		}
		for i := range c.layout.by {
			if g.keys[2+i] != first[name][2+i] {
				varies[parameterOf{name.function, i}] = true
			}
		}
	}
	names := make([]curveName, len(c.groups))
	for at, g := range c.groups {
		parts := []string{g.keys[0]}
		for i, column := range c.layout.by {
			if varies[parameterOf{g.keys[0], i}] {
				parts = append(parts, column.Title+"="+g.keys[2+i])
			}
		}
		names[at] = curveName{strings.Join(parts, "/"), g.keys[1]}
	}
	return names
}

// parseStatus reads perfkit's own statuses and the usual words for them. An empty cell is a run that went well.
func (l *layout) parseStatus(text string) (status datasets.Status, err error) {
	switch strings.ToLower(text) {
	case "ok", "", "success", "succeeded", "pass", "passed", "done", "completed":
		return datasets.OK, nil
	case "fail", "failed", "failure":
		return datasets.Error, nil
	}
	if l.exitCodes && isZero(text) {
		return datasets.OK, nil
	} else if l.exitCodes {
		return datasets.Error, nil
	}
	err = status.UnmarshalText([]byte(text))
	return status, err
}
