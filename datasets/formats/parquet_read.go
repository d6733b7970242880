package formats

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/parquetfile"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/table"
)

func (r *reading) readParquet(in io.ReaderAt, size int64) (err error) {
	defer parquetfile.Recover(r.Path, &err)
	file, err := parquetfile.Open(r.Path, in, size)
	if err != nil {
		return err
	}
	if file.NumRows() > MaxSamples {
		return r.errorf(0, "%w", errTooManySamples)
	}
	l, err := r.parquetLayout(file)
	if err != nil {
		return err
	}
	rows := parquetRows{collector: newCollector(r, l), words: words{texts: []string{""}, ids: map[string]int32{"": 0}}}
	for i, group := range file.RowGroups() {
		rows.open(group)
		for _, title := range rows.titles {
			if err := parquetfile.CheckChunk(file, i, file.Root().Column(title)); err != nil {
				return parquetfile.Damaged(r.Path, err)
			}
		}
		if err := rows.addGroup(group.NumRows()); err != nil {
			return err
		}
	}
	if err := rows.finish(); err != nil {
		return err
	}
	if document, ok := file.Lookup(metadataKey); ok {
		return r.restoreSetups(document)
	}
	return nil
}

func (r *reading) parquetLayout(file *parquet.File) (*layout, error) {
	var fields []table.Field
	durations := parquetfile.Durations(file)
	for _, column := range file.Root().Columns() {
		// pandas gives a column of None the type Null.
		if !column.Leaf() || column.Repeated() || hasLogicalType[*format.NullType](column.Type()) {
			continue
		}
		field := table.Field{Index: column.Index(), Title: column.Name(), Holds: table.Numbers}
		switch kind := column.Type().Kind(); {
		case kind == parquet.ByteArray || kind == parquet.Boolean:
			field.Holds = table.Names
		case kind == parquet.Int96 || hasLogicalType[*format.TimestampType](column.Type()):
			field.Holds = table.Dates
		case durations[field.Title] != "":
			field.Holds, field.Unit = table.Times, durations[field.Title]
		case kind == parquet.FixedLenByteArray && !hasLogicalType[*format.DecimalType](column.Type()):
			field.Holds = table.Others
		default:
			field.Fractions = kind == parquet.Float || kind == parquet.Double
		}
		fields = append(fields, field)
	}
	l, err := r.findLayout(r.opts.Guide.Describe(r.Path, fields))
	if err != nil {
		return nil, err
	}
	if l.start != nil && !hasLogicalType[*format.TimestampType](file.Root().Column(l.start.Title).Type()) {
		l.start = nil
	}
	if r.opts.MaxDetails > 0 && file.NumRows() > int64(r.opts.MaxDetails) {
		l.start, l.wall, l.cpu, l.peak, l.timer, l.waited, l.stolen, l.firstByte = nil, nil, nil, nil, nil, nil, nil, nil
		l.joules = nil
	}
	return l, nil
}

// restoreSetups gives the curves their setups and loads, and brings back those that were written with no rows.
func (r *reading) restoreSetups(document string) error {
	var head struct{ Version int }
	var meta metadata
	if err := json.Unmarshal([]byte(document), &head); err == nil {
		if err := store.CheckVersion(r.Path, "results", head.Version, metadataVersion); err != nil {
			return err
		}
	}
	if err := json.Unmarshal([]byte(document), &meta); err != nil {
		return r.errorf(0, "its perfkit metadata is damaged: %w", err)
	}
	at := map[datasets.Key]int{}
	for i, curve := range r.curves {
		at[curve.Key()] = i
	}
	for _, stored := range meta.Curves {
		s := stored.Setup
		if s.Step < 0 || s.ObjectiveSeconds < 0 || s.ColdStartSeconds < 0 || s.USDPerHour != nil && *s.USDPerHour < 0 {
			return r.errorf(0, "its perfkit metadata is damaged: the setup of %q has a negative number", stored.Function)
		}
		for _, load := range stored.Loads {
			if err := load.Validate(); err != nil {
				return r.errorf(0, "its perfkit metadata is damaged: in %q, %w", stored.Function, err)
			}
		}
		if err := s.Params.Check(); err != nil {
			return r.errorf(0, "its perfkit metadata is damaged: in %q, %w", stored.Function, err)
		}
		index, ok := at[datasets.Key{Function: stored.Function, Target: stored.Target}]
		if !ok {
			continue
		}
		curve := &r.curves[index]
		if !slices.Equal(s.Params.Names(), curve.Setup.Params.Names()) { // another tool, or an option, has changed them
			s.Params, s.MinSize, s.MaxSize, s.Step = curve.Setup.Params, 0, 0, 0
		}
		curve.Setup, curve.Loads = s, stored.Loads
	}
	for i, stored := range meta.Curves {
		empty := datasets.Curve{Function: stored.Function, Target: stored.Target, Setup: stored.Setup, Loads: stored.Loads}
		if _, ok := at[empty.Key()]; !ok && stored.Empty {
			at[empty.Key()] = i
			r.curves = slices.Insert(r.curves, min(i, len(r.curves)), empty)
		}
	}
	return nil
}
