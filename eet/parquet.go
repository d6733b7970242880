package eet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/parquetfile"
	"github.com/perfkit/perfkit/internal/table"
)

// readParquet reads the tables that CSV holds. A line in a message is a row counted from 2.
func readParquet(path string, data []byte, opts ReadOptions) (m *Matrix, err error) {
	defer parquetfile.Recover(path, &err)
	file, err := parquetfile.Open(path, bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	columns, err := parquetColumns(file)
	if err != nil {
		return nil, err
	}
	for group := range file.RowGroups() {
		for _, column := range file.Root().Columns() {
			if err := parquetfile.CheckChunk(file, group, column); err != nil {
				return nil, parquetfile.Damaged(path, err)
			}
		}
	}
	header, durations := make([]string, len(columns)), parquetfile.Durations(file)
	for at, column := range columns {
		header[at] = table.Exact(column.Name())
	}
	var cells [][]string
	reader := parquet.NewReader(file)
	defer reader.Close()
	for rows := make([]parquet.Row, 256); err == nil; {
		var n int
		n, err = reader.ReadRows(rows)
		for _, row := range rows[:n] {
			texts := make([]string, len(columns))
			for at, column := range columns {
				texts[at] = table.Exact(parquetText(row[column.Index()], column.Type()))
				if unit := durations[column.Name()]; unit != "" && texts[at] != "" {
					texts[at] += " " + unit
				}
			}
			cells = append(cells, texts)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, parquetfile.Damaged(path, err)
	}
	t, err := opts.Guide.FromCells(path, header, cells)
	if err != nil {
		return nil, err
	}
	return readSheets([]*table.Table{t}, opts.Unit)
}

// parquetColumns puts the columns of text first, because pandas stores a frame's index last.
func parquetColumns(file *parquet.File) ([]*parquet.Column, error) {
	var names, numbers []*parquet.Column
	for _, column := range file.Root().Columns() {
		switch {
		case !column.Leaf() || column.Repeated():
			return nil, input.Errorf("column %q holds lists or records, not names or times", column.Name())
		case column.Type().Kind() == parquet.ByteArray:
			names = append(names, column)
		case !slices.Contains([]parquet.Kind{parquet.Double, parquet.Float, parquet.Int32, parquet.Int64}, column.Type().Kind()):
			return nil, input.Errorf("column %q holds %s: store times as doubles", column.Name(), column.Type())
		case !strings.HasPrefix(column.Name(), "__index_level_"):
			numbers = append(numbers, column)
		}
	}
	return append(names, numbers...), checkShape(int(file.NumRows()), len(numbers))
}

func parquetText(value parquet.Value, column parquet.Type) string {
	switch {
	case value.IsNull():
		return ""
	case value.Kind() == parquet.Double:
		return table.Float(value.Double())
	case column.LogicalType() != nil:
		if decimal, ok := column.LogicalType().Value.(*format.DecimalType); ok {
			return value.String() + "e" + strconv.Itoa(-int(decimal.Scale))
		}
	}
	return value.String()
}

// orderedGroup keeps columns in their order, where a [parquet.Group] sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func writeParquet(e *export) error {
	header, records := e.records()
	schema := orderedGroup{Group: parquet.Group{}}
	for at, title := range header {
		if schema.Group[title] = parquet.String(); at >= len(records[0].names) {
			schema.Group[title] = parquet.Optional(parquet.Leaf(parquet.DoubleType))
		}
		schema.fields = append(schema.fields, parquet.Group{title: schema.Group[title]}.Fields()...)
	}
	rows := make([]parquet.Row, len(records))
	for k, r := range records {
		for _, name := range r.names {
			rows[k] = append(rows[k], parquet.ValueOf(name).Level(0, 0, len(rows[k])))
		}
		for _, number := range r.numbers {
			value := parquet.NullValue().Level(0, 0, len(rows[k]))
			if CanRun(number) {
				value = parquet.DoubleValue(number).Level(0, 1, len(rows[k]))
			}
			rows[k] = append(rows[k], value)
		}
	}
	w := parquet.NewWriter(e.file(e.path), parquet.NewSchema("eet", schema), parquet.Compression(&parquet.Snappy))
	if _, err := w.WriteRows(rows); err != nil {
		return fmt.Errorf("writing %s: %w", e.path, err)
	}
	return cmp.Or(w.Close(), e.writeMix(e.TaskTypes))
}
