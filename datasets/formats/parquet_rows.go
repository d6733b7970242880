package formats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

const batchRows = 8192

// parquetRows feeds a collector from row groups.
type parquetRows struct {
	*collector
	words words
	read  int64

	titles  []string // of the columns that are read
	cursors []interface {
		advance(n int) error
		close()
	}
	keys                 []*cursor[int32]
	times                [][]*cursor[float64] // the parts of each
	unit, errors         *cursor[int32]
	work, iterations     *cursor[float64]
	status, timer, cause *cursor[int32]
	size                 *cursor[float64]
	inputs               map[*table.Column]*cursor[float64]
	wall, cpu, peak      *cursor[float64]
	waited, stolen       *cursor[float64]
	firstByte, joules    *cursor[float64]
	start                *cursor[int64]
}

func openCursor[T any](
	p *parquetRows, group parquet.RowGroup, column *table.Column, decoderFor func(parquet.Type) decoder[T],
) *cursor[T] {
	c := &cursor[T]{}
	if column != nil {
		chunk := group.ColumnChunks()[column.Index]
		c.pages, c.title, c.decode = chunk.Pages(), column.Title, decoderFor(chunk.Type())
		p.titles = append(p.titles, column.Title)
	}
	p.cursors = append(p.cursors, c)
	return c
}

// open points the cursors at a row group, and reads nothing yet.
func (p *parquetRows) open(group parquet.RowGroup) {
	l := p.layout
	text := func(column *table.Column) *cursor[int32] { return openCursor(p, group, column, p.words.decoder) }
	number := func(column *table.Column) *cursor[float64] { return openCursor(p, group, column, numberDecoder) }
	p.titles, p.cursors = nil, nil
	p.keys = list.Map(p.keyColumns(), text)
	p.times = list.Map(l.times, func(column timeColumn) []*cursor[float64] { return list.Map(column.parts, number) })
	p.unit, p.work, p.iterations = text(l.unit), number(l.work), number(l.iterations)
	p.status, p.errors, p.timer, p.cause = text(l.status), text(l.errors), text(l.timer), text(l.cause)
	p.size, p.wall, p.cpu, p.peak = number(l.size), number(l.wall), number(l.cpu), number(l.peak)
	p.waited, p.stolen, p.firstByte = number(l.waited), number(l.stolen), number(l.firstByte)
	p.joules, p.inputs = number(l.joules), map[*table.Column]*cursor[float64]{}
	for _, column := range l.inputs {
		p.inputs[column] = number(column)
	}
	p.start = openCursor(p, group, l.start, nanosecondDecoder)
}

func (p *parquetRows) addGroup(rows int64) error {
	defer func() {
		for _, c := range p.cursors {
			c.close()
		}
	}()
	for left := rows; left > 0; left -= batchRows {
		n := int(min(left, batchRows))
		for _, c := range p.cursors {
			if err := c.advance(n); err != nil {
				return p.errorf(0, "%w", err)
			}
		}
		batch := p.newChunk()
		if err := p.fill(batch, n); err != nil {
			return p.errorf(0, "row %d: %w", p.read+1, err)
		}
		if err := p.merge(batch); err != nil {
			return err
		}
		for k, column := range p.keyColumns() {
			if column == nil && p.keys[k].pages != nil { // or each of its ids would stay in p.words
				p.keys[k].close()
				*p.keys[k] = cursor[int32]{}
			}
		}
	}
	return nil
}

// fill puts the cursors' n rows in a chunk.
func (p *parquetRows) fill(batch *chunk, n int) (err error) {
	l, keys := p.layout, make([]string, len(p.keys))
	factors := list.Map(l.times, func(column timeColumn) []float64 { // the unit of each part, if its title states one
		return list.Map(column.parts, func(part *table.Column) float64 {
			_, scale := part.RateUnit()
			return cmp.Or(part.TimeUnit(), scale)
		})
	})
	prefix, s := l.size.SizePrefix(), scales{unit: l.opts.Unit, work: 1, iterations: 1}
	hasDetails := holdsAny(p.start) || holdsAny(p.timer) || holdsAny(p.cause) || holdsAny(p.firstByte) ||
		holdsAny(p.joules) || holdsAny(p.wall) || holdsAny(p.cpu) || holdsAny(p.peak) ||
		holdsAny(p.waited) || holdsAny(p.stolen)
	var run waitingRow
	var detail *datasets.Detail
	for i, size := range p.size.batch[:n] {
		if i == 0 || slices.ContainsFunc(p.keys, func(c *cursor[int32]) bool { return c.batch[i] != c.batch[i-1] }) {
			for k, c := range p.keys {
				keys[k] = p.words.texts[c.batch[i]]
			}
			run.group, err = batch.groupOf(keys)
		}
		if err == nil && (i == 0 || p.status.batch[i] != p.status.batch[i-1] || p.errors.batch[i] != p.errors.batch[i-1]) {
			run.status, err = l.parseStatus(p.words.texts[p.status.batch[i]], p.words.texts[p.errors.batch[i]])
		}
		if err == nil && l.inputs != nil {
			run.size, err = p.readPoint(batch, run.group, i)
		} else if err == nil && (i == 0 || size != p.size.batch[i-1]) {
			run.size, err = wholeSize(size, prefix, p.opts.SizeBase)
		}
		if err == nil && (l.unit != nil || l.work != nil || l.iterations != nil) {
			err = p.readScales(&s, i)
		}
		if hasDetails {
			detail = p.detailAt(i)
		}
		for t := 0; err == nil && t < len(p.times); t++ {
			sum := 0.0
			for k, part := range p.times[t] {
				if l.times[t].rate {
					sum = part.batch[i] * factors[t][k]
				} else {
					sum += units.InSeconds(part.batch[i], cmp.Or(factors[t][k], s.unit))
				}
			}
			err = batch.add(run, t, sum, &s, detail)
		}
		if err != nil {
			return err
		}
		p.read++
	}
	return nil
}

// readPoint is [tableRows.readPoint] for the cursors' ith row. A null is a value of 0.
func (p *parquetRows) readPoint(batch *chunk, group int32, i int) (_ int64, err error) {
	var point datasets.Point
	for k, column := range batch.inputsOf(group) {
		point[k], err = wholeSize(p.inputs[column].batch[i], column.SizePrefix(), p.opts.SizeBase)
		if err != nil {
			return 0, fmt.Errorf("column %q: %w", column.Title, err)
		} else if point[k] == 0 {
			return 0, nil
		}
	}
	return batch.hold(point), nil
}

func holdsAny[T comparable](c *cursor[T]) bool {
	var zero T
	return c.pages != nil && slices.ContainsFunc(c.batch, func(value T) bool { return value != zero })
}

func (p *parquetRows) readScales(s *scales, i int) (err error) {
	l := p.layout
	if l.iterations != nil {
		s.iterations = p.iterations.batch[i]
	}
	if l.unit != nil {
		s.unit, err = units.ParseTimeUnit(p.words.texts[p.unit.batch[i]])
	}
	if l.work != nil && err == nil {
		var work int64
		work, err = wholeSize(p.work.batch[i], l.work.SizePrefix(), l.opts.SizeBase)
		s.work = float64(work)
	}
	return err
}

func (p *parquetRows) detailAt(i int) *datasets.Detail {
	detail := datasets.Detail{
		WallSeconds: p.wall.batch[i], CPUSeconds: p.cpu.batch[i],
		PeakBytes: int64(p.peak.batch[i] * p.layout.peakUnit), Joules: p.joules.batch[i] * p.layout.joulesUnit,
		WaitedSeconds: p.waited.batch[i], StolenSeconds: p.stolen.batch[i], FirstByteSeconds: p.firstByte.batch[i],
		Timer: datasets.Timer(p.words.texts[p.timer.batch[i]]), Cause: p.words.texts[p.cause.batch[i]],
	}
	if start := p.start.batch[i]; start != 0 {
		detail.Start = time.Unix(0, start).UTC()
	}
	if detail == (datasets.Detail{}) {
		return nil
	}
	return new(detail)
}

// wholeSize turns a number in the given unit, such as "Ki", into a size. It passes 0 through.
func wholeSize(value float64, prefix string, base int64) (int64, error) {
	if value == 0 || prefix == "" && value > 0 && value <= units.MaxSize && value == math.Trunc(value) {
		return int64(value), nil
	}
	return units.ParseSizeBase(strconv.FormatFloat(value, 'f', -1, 64)+prefix, base)
}
