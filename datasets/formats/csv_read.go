package formats

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"
	"unique"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// readTable reads delimited text, Markdown or a workbook.
func (r *reading) readTable(in io.Reader) error {
	t, err := r.opts.Guide.Open(r.Path, in, slices.Concat(r.opts.SizeKeys, sizeRole.Titles(), []string{"seconds"})...)
	if err != nil {
		return err
	}
	l, err := r.findLayout(t)
	if err != nil {
		return err
	}
	if len(t.UnreadSheets) > 0 {
		r.warnOfFile("one sheet is read, and not %s: save each as a file of its own", strings.Join(t.UnreadSheets, ", "))
	}
	c := newCollector(r, l)
	if err := table.InParts(t, c.newTableRows, func(rows *tableRows) error { return c.merge(rows.chunk) }); err != nil {
		return err
	}
	return c.finish()
}

// tableRows fills a chunk from a table. It keeps what the last row held, which the next most often shares.
type tableRows struct {
	*chunk
	keyColumns  []*table.Column
	units       []float64 // of each column of times, if its title states one
	detailsLeft int

	last                 waitingRow
	lastKeys             []string
	lastSize, lastStatus string
}

func (c *collector) newTableRows() *tableRows {
	rows := &tableRows{chunk: c.newChunk(), keyColumns: c.keyColumns(), last: waitingRow{group: -1}}
	rows.lastKeys, rows.detailsLeft = make([]string, len(rows.keyColumns)), math.MaxInt
	if c.opts.MaxDetails > 0 {
		rows.detailsLeft = c.opts.MaxDetails - c.total
	}
	for _, column := range c.layout.times {
		rows.units = append(rows.units, column.parts[0].TimeUnit())
	}
	return rows
}

func (t *tableRows) Add(row table.Row) error {
	l := t.layout
	if err := t.readShared(row); err != nil {
		return err
	}
	detail, err := t.detail(row)
	if err != nil {
		return err
	}
	s := scales{unit: l.opts.Unit, work: 1, iterations: 1}
	if l.unit != nil || l.work != nil || l.iterations != nil {
		if err := s.read(row, l); err != nil {
			return err
		}
	}
	for i := range l.times {
		column, run := &l.times[i], t.last
		value, bare := row.Bare(column.parts[0])
		if unit := cmp.Or(t.units[i], s.unit); bare && unit != 0 && len(column.parts) == 1 && !column.rate {
			value = table.InSeconds(value, unit)
		} else if value, err = column.read(row, s.unit); err != nil {
			return err
		}
		run.group, run.size = run.group+int32(i), cmp.Or(column.size, run.size)
		run.seconds = column.perCall(value, s.work, s.iterations)
		if err := t.add(run, detail); err != nil {
			return row.Errorf("%w", err)
		}
	}
	return nil
}

// readShared puts the row's status, group and size in t.last.
func (t *tableRows) readShared(row table.Row) (err error) {
	l := t.layout
	if l.status != nil && !row.Reaches(l.status) {
		return row.Errorf("the row ends before its status: the file may be cut short")
	}
	if text := row.Text(l.status); text != t.lastStatus {
		t.lastStatus = text
		t.last.status, err = l.parseStatus(text)
	}
	same := t.last.group >= 0
	for i, column := range t.keyColumns {
		if text := row.Text(column); text != t.lastKeys[i] {
			t.lastKeys[i], same = text, false
		}
	}
	if !same && err == nil {
		var group int
		group, err = t.groupOf(t.lastKeys)
		t.last.group = int32(group)
	}
	if err != nil {
		return row.Errorf("%w", err)
	}
	if text := row.Text(l.size); text != t.lastSize {
		t.lastSize = text
		t.last.size, err = row.SizeBase(l.size, l.opts.SizeBase)
		if err != nil && (row.Blank(l.size) || isZero(text)) {
			return nil
		}
	}
	return err
}

// scales is what a row's times or rates are to be read with.
type scales struct{ unit, work, iterations float64 }

func (s *scales) read(row table.Row, l *layout) (err error) {
	if !row.Blank(l.unit) {
		if s.unit, err = units.ParseTimeUnit(row.Text(l.unit)); err != nil {
			return row.Errorf("column %q: %w", l.unit.Title, err)
		}
	}
	if l.iterations != nil {
		count, err := row.Count(l.iterations)
		if err != nil {
			return err
		}
		s.iterations = float64(count)
	}
	if l.work != nil && (row.Blank(l.work) || isZero(row.Text(l.work))) {
		s.work = 0
	} else if l.work != nil {
		work, err := row.SizeBase(l.work, l.opts.SizeBase)
		s.work = float64(work)
		return err
	}
	return nil
}

// read returns the column's seconds, or its work a second. It is 0 if any part of a sum is blank.
func (c *timeColumn) read(row table.Row, unit float64) (sum float64, err error) {
	for _, part := range c.parts {
		if row.Blank(part) {
			return 0, nil
		}
		if c.rate {
			return row.PerSecond(part)
		}
		seconds, err := row.Seconds(part, unit)
		if err != nil || seconds < 0 {
			return seconds, err
		}
		sum += seconds
	}
	return sum, nil
}

func (t *tableRows) detail(row table.Row) (_ *datasets.Detail, err error) {
	l := t.layout
	if l.status == nil || !row.HasAny(l.cause, l.timer, l.start, l.wall, l.cpu, l.peak) {
		return nil, nil
	}
	d := datasets.Detail{Cause: strings.Clone(row.Text(l.cause))}
	if len(t.rows) < t.detailsLeft {
		d.Timer, d.Start = datasets.Timer(unique.Make(row.Text(l.timer)).Value()), parseStart(row.Text(l.start))
		var peak float64
		for _, field := range [...]struct {
			column *table.Column
			value  *float64
		}{{l.wall, &d.WallSeconds}, {l.cpu, &d.CPUSeconds}, {l.peak, &peak}} {
			if !row.Blank(field.column) {
				if *field.value, err = row.Number(field.column); err != nil {
					return nil, err
				}
			}
		}
		d.PeakBytes = int64(peak)
	}
	if d == (datasets.Detail{}) {
		return nil, nil
	}
	return new(d), nil
}
