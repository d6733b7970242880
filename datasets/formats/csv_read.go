package formats

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

// readTable reads delimited text, Markdown or a workbook.
func (r *reading) readTable(in io.Reader) error {
	hints := slices.Concat(r.opts.SizeKeys, r.opts.paramKeys(), sizeRole.Titles(), []string{"seconds"})
	t, err := r.opts.Guide.Open(r.Path, in, hints...)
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
	first       *table.Column // the size, or the first parameter
	units       []float64     // of each column of times, if its title states one
	detailsLeft int

	last                            waitingRow
	lastKeys                        []string
	lastSize, lastStatus, lastError string
}

func (c *collector) newTableRows() *tableRows {
	rows := &tableRows{chunk: c.newChunk(), keyColumns: c.keyColumns(), last: waitingRow{group: -1}}
	rows.first = c.layout.firstInput()
	rows.lastKeys, rows.detailsLeft = make([]string, len(rows.keyColumns)), math.MaxInt
	if c.opts.MaxDetails > 0 {
		rows.detailsLeft = c.opts.MaxDetails - c.total
	}
	rows.units = list.Map(c.layout.times, func(column timeColumn) float64 { return column.parts[0].TimeUnit() })
	return rows
}

func (t *tableRows) Add(row table.Row) error {
	l := t.layout
	sameKeys, size := t.last.group >= 0, row.Text(t.first)
	for i, column := range t.keyColumns {
		if text := row.Text(column); text != t.lastKeys[i] {
			t.lastKeys[i], sameKeys = text, false
		}
	}
	if (!sameKeys || size != t.lastSize && l.function != l.table.Columns[0]) && l.isTotal(row) {
		t.last.group, t.totalAt = -1, cmp.Or(t.totalAt, row.Line)
		return nil
	}
	if err := t.readShared(row, sameKeys, size); err != nil {
		return err
	}
	detail, err := t.detail(row)
	s := scales{unit: l.opts.Unit, work: 1, iterations: 1}
	if err == nil && (l.unit != nil || l.work != nil || l.iterations != nil) {
		err = s.read(row, l)
	}
	for i := 0; err == nil && i < len(l.times); i++ {
		column := &l.times[i]
		value, bare := row.Bare(column.parts[0])
		if unit := cmp.Or(t.units[i], s.unit); bare && unit != 0 && len(column.parts) == 1 && !column.rate {
			value = units.InSeconds(value, unit)
		} else {
			value, err = column.read(row, s.unit)
		}
		if fault := t.add(t.last, i, value, &s, detail); err == nil && fault != nil {
			err = row.Errorf("%w", fault)
		}
	}
	return err
}

// totalLabel is how a spreadsheet marks a row that sums up others.
var totalLabel = lazy.Regexp(`^(?:(?i:(?:grand |sub)?totals?:?)|.+ Total)$`)

func (l *layout) isTotal(row table.Row) bool {
	for _, c := range l.labels {
		text := row.Text(c)
		mayBe := text != "" && text[0] > '9' && (strings.Contains(text, "otal") || strings.Contains(text, "OTAL"))
		if mayBe && totalLabel().MatchString(text) {
			return true
		}
	}
	return false
}

// readShared puts the row's status, group and size in t.last.
func (t *tableRows) readShared(row table.Row, sameKeys bool, size string) (err error) {
	l := t.layout
	if l.status != nil && !row.Reaches(l.status) {
		return row.Errorf("the row ends before its status: the file may be cut short")
	}
	text, errorText := row.Text(l.status), ""
	if l.errors != nil {
		errorText = row.Text(l.errors)
	}
	if text != t.lastStatus || errorText != t.lastError || t.last.group < 0 {
		t.lastStatus, t.lastError = text, errorText
		t.last.status, err = l.parseStatus(text, errorText)
	}
	if !sameKeys && err == nil {
		t.last.group, err = t.groupOf(t.lastKeys)
	}
	if err != nil {
		return row.Errorf("%w", err)
	}
	if l.inputs != nil {
		t.lastSize = size
		t.last.size, err = t.readPoint(row)
	} else if size != t.lastSize {
		t.lastSize = size
		t.last.size, err = l.sizeOrZero(row, l.size)
	}
	return err
}

// readPoint returns what stands for the row's input in a [waitingRow]. That is 0 if it has none, or a value of 0.
func (t *tableRows) readPoint(row table.Row) (int64, error) {
	columns := t.inputsOf(t.last.group)
	point, err := row.PointBase(columns, t.layout.opts.SizeBase)
	if err == nil {
		return t.hold(point), nil
	}
	isFilled := func(c *table.Column) bool { return !row.Blank(c) }
	if isZero(row.Text(columns[slices.Index(point[:], 0)])) || !slices.ContainsFunc(columns, isFilled) {
		return 0, nil
	}
	return 0, err
}

func (l *layout) sizeOrZero(row table.Row, c *table.Column) (int64, error) {
	size, err := row.SizeBase(c, l.opts.SizeBase)
	if err != nil && (row.Blank(c) || isZero(row.Text(c))) {
		return 0, nil
	}
	return size, err
}

func (s *scales) read(row table.Row, l *layout) (err error) {
	if !row.Blank(l.unit) {
		s.unit, err = units.ParseTimeUnit(row.Text(l.unit))
	}
	if err != nil {
		return row.Errorf("column %q: %w", l.unit.Title, err)
	}
	if l.iterations != nil {
		var count int
		count, err = row.Count(l.iterations)
		s.iterations = float64(count)
	}
	if l.work != nil && err == nil {
		var work int64
		work, err = l.sizeOrZero(row, l.work)
		s.work = float64(work)
	}
	return err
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
	if l.status == nil && l.peak == nil && l.joules == nil ||
		!row.HasAny(l.cause, l.timer, l.start, l.wall, l.cpu, l.peak, l.waited, l.stolen, l.firstByte, l.joules) {
		return nil, nil
	}
	d := datasets.Detail{Cause: strings.Clone(row.Text(l.cause))}
	if len(t.rows) < t.detailsLeft {
		d.Timer, d.Start = datasets.Timer(unique.Make(row.Text(l.timer)).Value()), parseStart(row.Text(l.start))
		read := func(c *table.Column, how func(*table.Column) (float64, error)) (value float64) {
			if err != nil || row.Blank(c) {
				return 0
			}
			value, err = how(c)
			if err != nil && !c.Chosen && l.cause == nil && (c == l.peak || c == l.joules) {
				value, err = 0, nil // nobody has asked for this column, so a stray cell is no reason to refuse the times
			}
			return value
		}
		number := func(c *table.Column) float64 { return read(c, row.Number) }
		d.WallSeconds, d.CPUSeconds = number(l.wall), number(l.cpu)
		d.WaitedSeconds, d.StolenSeconds, d.FirstByteSeconds = number(l.waited), number(l.stolen), number(l.firstByte)
		d.PeakBytes, d.Joules = int64(read(l.peak, row.Bytes)), read(l.joules, row.Joules)
	}
	if d == (datasets.Detail{}) || err != nil {
		return nil, err
	}
	return new(d), nil
}

func isZero(text string) bool { return strings.HasPrefix(text, "0") && strings.Trim(text, "0.,") == "" }

// parseStart reads a time as perfkit, pandas or DuckDB prints it. No result depends on it,
// so a date that a spreadsheet has respelled is unknown rather than a reason to refuse the file.
func parseStart(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	for _, form := range [...]string{time.RFC3339Nano, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07"} {
		if start, err := time.Parse(form, text); err == nil {
			return start.UTC()
		}
	}
	return time.Time{}
}
