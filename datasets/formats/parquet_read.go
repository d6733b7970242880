package formats

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/parquetfile"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

func (r *reading) readParquet(in io.ReaderAt, size int64) (err error) {
	defer parquetfile.Recover(r.Path, &err)
	file, err := parquetfile.Open(r.Path, in, size)
	if err != nil {
		return err
	}
	if file.NumRows() > MaxSamples {
		return input.At(r.Path, 0, "%w", errTooManySamples)
	}
	l, err := r.parquetLayout(file)
	if err != nil {
		return err
	}
	rows := parquetRows{collector: newCollector(r, l), words: newWords(), known: map[[2]int32]int{}}
	for i, group := range file.RowGroups() {
		rows.open(group)
		for _, title := range rows.titles {
			if err := parquetfile.CheckChunk(file, i, file.Root().Column(title)); err != nil {
				return parquetfile.Damaged(r.Path, err)
			}
		}
		if err := rows.addGroup(group.NumRows()); err != nil {
			return input.At(r.Path, 0, "%w", err)
		}
	}
	rows.finish()
	if document, ok := file.Lookup(metadataKey); ok {
		return r.restoreSetups(document)
	}
	return nil
}

func (r *reading) parquetLayout(file *parquet.File) (*layout, error) {
	var columns []*table.Column
	for _, column := range file.Root().Columns() {
		// pandas gives a column of None the type Null.
		if column.Leaf() && !column.Repeated() && !hasLogicalType[*format.NullType](column.Type()) {
			columns = append(columns, table.NewColumn(column.Index(), column.Name()))
		}
	}
	l, err := r.findLayout(columns, 0)
	if err != nil {
		return nil, err
	}
	for _, column := range l.times {
		if column.TimeUnit() == 0 && r.opts.Unit == 0 {
			return nil, input.At(r.Path, 0, "%w, or pass --unit", column.NoTimeUnit())
		}
	}
	if l.start != nil && !hasLogicalType[*format.TimestampType](file.Root().Column(l.start.Title).Type()) {
		l.start = nil
	}
	if r.opts.MaxDetails > 0 && file.NumRows() > int64(r.opts.MaxDetails) {
		l.start, l.wall, l.cpu, l.peak, l.timer = nil, nil, nil, nil, nil
	}
	return l, nil
}

// restoreSetups gives the curves their setups, and brings back those that were written with no rows.
func (r *reading) restoreSetups(document string) error {
	var head struct{ Version int }
	var meta metadata
	if err := json.Unmarshal([]byte(document), &head); err == nil {
		if err := store.CheckVersion(r.Path, "results", head.Version, metadataVersion); err != nil {
			return err
		}
	}
	if err := json.Unmarshal([]byte(document), &meta); err != nil {
		return input.At(r.Path, 0, "its perfkit metadata is damaged: %w", err)
	}
	at := map[curveName]int{}
	for i, curve := range r.curves {
		at[nameOf(curve)] = i
	}
	for i, stored := range meta.Curves {
		s := stored.Setup
		if s.Step < 0 || s.ObjectiveSeconds < 0 || s.ColdStartSeconds < 0 || s.USDPerHour != nil && *s.USDPerHour < 0 {
			return input.At(r.Path, 0, "its perfkit metadata is damaged: the setup of %q has a negative number", stored.Function)
		}
		if index, ok := at[curveName{stored.Function, stored.Target}]; ok {
			r.curves[index].Setup = meta.Curves[i].Setup
		}
	}
	for i, stored := range meta.Curves {
		if _, ok := at[curveName{stored.Function, stored.Target}]; !ok && stored.Empty {
			at[curveName{stored.Function, stored.Target}] = i
			empty := datasets.Curve{Function: stored.Function, Target: stored.Target, Setup: stored.Setup}
			r.curves = slices.Insert(r.curves, min(i, len(r.curves)), empty)
		}
	}
	return nil
}

// parquetRows feeds a collector from row groups.
type parquetRows struct {
	*collector
	words *words
	known map[[2]int32]int // the group of a function and a target, when there are no other keys
	read  int64

	titles  []string // of the columns that are read
	cursors []interface {
		advance(n int) error
		close()
	}
	keys                 []*cursor[int32]
	times                []*cursor[float64]
	status, timer, cause *cursor[int32]
	size                 *cursor[float64]
	wall, cpu, peak      *cursor[float64]
	start                *cursor[int64]
}

func openCursor[T any](p *parquetRows, group parquet.RowGroup, column *table.Column, decoderFor func(parquet.Type) decoder[T]) *cursor[T] {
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
	p.titles, p.cursors, p.keys, p.times = nil, nil, nil, nil
	for _, column := range l.keys() {
		p.keys = append(p.keys, text(column))
	}
	for _, column := range l.times {
		p.times = append(p.times, number(column.Column))
	}
	p.status, p.timer, p.cause = text(l.status), text(l.timer), text(l.cause)
	p.size, p.wall, p.cpu, p.peak = number(l.size), number(l.wall), number(l.cpu), number(l.peak)
	p.start = openCursor(p, group, l.start, nanosecondDecoder)
}

func (p *parquetRows) addGroup(rows int64) error {
	defer func() {
		for _, c := range p.cursors {
			c.close()
		}
	}()
	for left := rows; left > 0; left -= chunkRows {
		n := int(min(left, chunkRows))
		for _, c := range p.cursors {
			if err := c.advance(n); err != nil {
				return err
			}
		}
		if err := p.addBatch(n); err != nil {
			return fmt.Errorf("row %d: %w", p.read+1, err)
		}
	}
	return nil
}

func (p *parquetRows) addBatch(n int) (err error) {
	unit := make([]float64, len(p.times))
	for t, column := range p.layout.times {
		if unit[t] = column.TimeUnit(); unit[t] == 0 {
			unit[t] = p.opts.Unit
		}
	}
	prefix := p.layout.size.SizePrefix()
	hasDetails := holdsAny(p.start) || holdsAny(p.timer) || holdsAny(p.cause) || holdsAny(p.wall) || holdsAny(p.cpu) || holdsAny(p.peak)
	var group int
	var run waitingRow
	var detail *datasets.Detail
	for i, size := range p.size.batch[:n] {
		if i == 0 || slices.ContainsFunc(p.keys, func(c *cursor[int32]) bool { return c.batch[i] != c.batch[i-1] }) {
			if group, err = p.groupAt(i); err != nil {
				return err
			}
		}
		if i == 0 || p.status.batch[i] != p.status.batch[i-1] {
			if run.status, err = p.layout.parseStatus(p.words.texts[p.status.batch[i]]); err != nil {
				return err
			}
		}
		if i == 0 || size != p.size.batch[i-1] {
			if run.size, err = wholeSize(size, prefix, p.opts.SizeBase); err != nil {
				return err
			}
		}
		if hasDetails {
			detail = p.detailAt(i)
		}
		for t, times := range p.times {
			run.group, run.seconds = int32(group+t), table.InSeconds(times.batch[i], unit[t])
			if err := p.add(run, detail); err != nil {
				return err
			}
		}
		p.read++
	}
	return nil
}

func holdsAny[T comparable](c *cursor[T]) bool {
	var zero T
	return c.pages != nil && slices.ContainsFunc(c.batch, func(value T) bool { return value != zero })
}

func (p *parquetRows) groupAt(i int) (int, error) {
	pair := [2]int32{p.keys[0].batch[i], p.keys[1].batch[i]}
	if group, ok := p.known[pair]; ok {
		return group, nil
	}
	keys := make([]string, len(p.keys))
	for k, c := range p.keys {
		keys[k] = p.words.texts[c.batch[i]]
	}
	group, err := p.groupOf(keys)
	if len(keys) == len(pair) {
		p.known[pair] = group
	}
	return group, err
}

func (p *parquetRows) detailAt(i int) *datasets.Detail {
	start, timer, cause := p.start.batch[i], p.timer.batch[i], p.cause.batch[i]
	wall, cpu, peak := p.wall.batch[i], p.cpu.batch[i], p.peak.batch[i]
	if start == 0 && timer == 0 && cause == 0 && wall == 0 && cpu == 0 && peak == 0 {
		return nil
	}
	detail := &datasets.Detail{
		WallSeconds: wall, CPUSeconds: cpu, PeakBytes: int64(peak),
		Timer: datasets.Timer(p.words.texts[timer]), Cause: p.words.texts[cause],
	}
	if start != 0 {
		detail.Start = time.Unix(0, start).UTC()
	}
	return detail
}

// wholeSize turns a number in the given unit, such as "Ki", into a size. It passes 0 through.
func wholeSize(value float64, prefix string, base int64) (int64, error) {
	if value == 0 || prefix == "" && value > 0 && value <= units.MaxSize && value == math.Trunc(value) {
		return int64(value), nil
	}
	return units.ParseSizeBase(strconv.FormatFloat(value, 'f', -1, 64)+prefix, base)
}
