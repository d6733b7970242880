// Package parquet lets package eet read and write matrices in Parquet, as image/png does for package image:
//
//	import _ "github.com/perfkit/perfkit/eet/parquet"
package parquet

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/perfkit/perfkit/eet/internal/codec"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parquetfile"
	"github.com/perfkit/perfkit/internal/table"
)

func init() { codec.ReadParquet, codec.WriteParquet = read, write }

func read(path string, data []byte, fits func(rows, numbers int) error) (header []string, cells [][]string, err error) {
	defer parquetfile.Recover(path, &err)
	file, err := parquetfile.Open(path, bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, nil, err
	}
	columns, err := orderedColumns(file, fits)
	if err != nil {
		return nil, nil, err
	}
	for group := range file.RowGroups() {
		for _, column := range file.Root().Columns() {
			if err := parquetfile.CheckChunk(file, group, column); err != nil {
				return nil, nil, parquetfile.Damaged(path, err)
			}
		}
	}
	reader, durations := parquet.NewReader(file), parquetfile.Durations(file)
	defer reader.Close()
	for rows := make([]parquet.Row, 256); err == nil; {
		var n int
		n, err = reader.ReadRows(rows)
		for _, row := range rows[:n] {
			texts := make([]string, len(columns))
			for at, column := range columns {
				texts[at] = table.Exact(cellText(row[column.Index()], column.Type()))
				if unit := durations[column.Name()]; unit != "" && texts[at] != "" {
					texts[at] += " " + unit
				}
			}
			cells = append(cells, texts)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, nil, parquetfile.Damaged(path, err)
	}
	return list.Map(columns, func(column *parquet.Column) string { return table.Exact(column.Name()) }), cells, nil
}

// orderedColumns puts the columns of text first, because pandas stores a frame's index last.
func orderedColumns(file *parquet.File, fits func(rows, numbers int) error) ([]*parquet.Column, error) {
	numeric := []parquet.Kind{parquet.Double, parquet.Float, parquet.Int32, parquet.Int64}
	var names, numbers []*parquet.Column
	for _, column := range file.Root().Columns() {
		switch {
		case !column.Leaf() || column.Repeated():
			return nil, input.Errorf("column %q holds lists or records, not names or times", column.Name())
		case column.Type().Kind() == parquet.ByteArray:
			names = append(names, column)
		case !slices.Contains(numeric, column.Type().Kind()):
			return nil, input.Errorf("column %q holds %s: store times as doubles", column.Name(), column.Type())
		case !strings.HasPrefix(column.Name(), "__index_level_"):
			numbers = append(numbers, column)
		}
	}
	return append(names, numbers...), fits(int(file.NumRows()), len(numbers))
}

func cellText(value parquet.Value, column parquet.Type) string {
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

func write(file io.Writer, header []string, records []codec.Record) error {
	schema := orderedGroup{Group: parquet.Group{}}
	for at, title := range header {
		schema.Group[title] = parquet.Optional(parquet.Leaf(parquet.DoubleType))
		if at < len(records[0].Names) {
			schema.Group[title] = parquet.String()
		}
		schema.fields = append(schema.fields, parquet.Group{title: schema.Group[title]}.Fields()...)
	}
	rows := make([]parquet.Row, len(records))
	for k, r := range records {
		for _, name := range r.Names {
			rows[k] = append(rows[k], parquet.ValueOf(name).Level(0, 0, len(rows[k])))
		}
		for _, number := range r.Numbers {
			value := parquet.NullValue().Level(0, 0, len(rows[k]))
			if !math.IsInf(number, 1) {
				value = parquet.DoubleValue(number).Level(0, 1, len(rows[k]))
			}
			rows[k] = append(rows[k], value)
		}
	}
	w := parquet.NewWriter(file, parquet.NewSchema("eet", schema), parquet.Compression(&parquet.Snappy))
	_, err := w.WriteRows(rows)
	return cmp.Or(err, w.Close())
}
