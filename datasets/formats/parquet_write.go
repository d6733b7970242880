package formats

import (
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

const (
	metadataKey     = "perfkit"
	metadataVersion = 2 // only for a file that has several parameters
)

// metadata is the JSON document in a Parquet file's footer.
type metadata struct {
	Version int           `json:"version"`
	Curves  []storedCurve `json:"curves"`
}

type storedCurve struct {
	Function string `json:"function"`
	Target   string `json:"target"`
	// Empty marks a curve written with no rows, unlike one whose rows another tool filtered out.
	Empty bool           `json:"empty,omitempty"`
	Setup datasets.Setup `json:"setup,omitzero"`
	// Loads are no rows, so that no reader, of any age, takes them for single calls.
	Loads []datasets.Load `json:"loads,omitempty"`
}

// storedColumns has the type and the options of each column of results.parquet that is no parameter.
var storedColumns = map[string]struct {
	zero    any
	options string
}{
	"function": {"", "dict"}, "target": {"", "dict"}, "status": {"", "dict"},
	"start": {int64(0), "optional,timestamp(nanosecond)"}, "peak_bytes": {int64(0), "optional"},
	"timer": {"", "optional,dict"}, "cause": {"", "optional,dict"}, namedTitle: {"", "optional,dict"},
}

// parquet returns the schema with its columns in the order of the header, which a parquet.Group would sort.
func (s schema) parquet() *parquet.Schema {
	var fields []reflect.StructField
	for i, title := range s.header() {
		column, special := storedColumns[title]
		switch isInput := slices.Contains(s.inputs, title); {
		case isInput && s.several():
			column.zero, column.options = int64(0), "optional,plain"
		case isInput:
			column.zero, column.options = int64(0), "plain"
		case !special:
			column.zero, column.options = 0.0, "optional"
		}
		fields = append(fields, reflect.StructField{Name: "Column" + strconv.Itoa(i), Type: reflect.TypeOf(column.zero),
			Tag: reflect.StructTag("parquet:" + strconv.Quote(title+","+column.options))})
	}
	return parquet.NewSchema("storedRow", parquet.SchemaOf(reflect.New(reflect.StructOf(fields)).Interface()))
}

func writeParquet(w io.Writer, curves []datasets.Curve) error {
	s := schema{inputsOfAll(curves), list.Where(optionalColumns, func(column optionalColumn) bool {
		return column.title != "joules" || column.isIn(curves) // the others are in every file
	})}
	meta := metadata{1, list.Map(curves, func(curve datasets.Curve) storedCurve {
		return storedCurve{curve.Function, curve.Target, len(curve.Samples) == 0, curve.Setup, curve.Loads}
	})}
	if s.several() {
		meta.Version = metadataVersion
	}
	document, err := json.Marshal(meta)
	if err != nil {
		return err
	}
	const groupRows, batchRows = 1 << 20, 1024
	out := parquet.NewGenericWriter[any](w, s.parquet(), parquet.Compression(&parquet.Snappy),
		parquet.MaxRowsPerRowGroup(groupRows), parquet.KeyValueMetadata(metadataKey, string(document)))
	var batch []parquet.Row
	values := make([]parquet.Value, 0, batchRows*len(out.Schema().Fields()))
	for _, curve := range curves {
		start := s.startOf(curve.Key(), curve.Setup.Params)
		texts := list.Map([]any{curve.Function, curve.Target, start.named}, parquet.ValueOf)
		for _, sample := range curve.Samples {
			row := s.appendRow(values[len(values):], &start, texts, sample)
			batch, values = append(batch, row), values[:len(values)+len(row)]
			if len(batch) == batchRows {
				if _, err := out.WriteRows(batch); err != nil {
					return err
				}
				batch, values = batch[:0], values[:0]
			}
		}
	}
	if _, err := out.WriteRows(batch); err != nil {
		return err
	}
	return out.Close()
}

// appendRow sets the nulls itself. Left to find them in a struct, parquet-go 0.32 stores some as zeros.
// The texts are the curve's function, target and parameters.
func (s schema) appendRow(row parquet.Row, curve *rowStart, texts []parquet.Value, sample datasets.Sample) parquet.Row {
	required := func(value parquet.Value) { row = append(row, value.Level(0, 0, len(row))) }
	optional := func(value parquet.Value, known bool) {
		if known {
			row = append(row, value.Level(0, 1, len(row)))
		} else {
			required(parquet.NullValue())
		}
	}
	d, point := detailOf(sample), sample.Point()
	required(texts[0])
	required(texts[1])
	for _, place := range curve.places {
		if s.several() {
			optional(parquet.Int64Value(point[max(place, 0)]), place >= 0)
		} else {
			required(parquet.Int64Value(sample.Size))
		}
	}
	optional(parquet.DoubleValue(sample.Seconds), sample.Seconds != 0)
	required(parquet.ByteArrayValue([]byte(sample.Status.String())))
	optional(parquet.Int64Value(d.Start.UnixNano()), !d.Start.IsZero())
	optional(parquet.DoubleValue(d.WallSeconds), d.WallSeconds != 0)
	optional(parquet.DoubleValue(d.CPUSeconds), d.CPUSeconds != 0)
	optional(parquet.Int64Value(d.PeakBytes), d.PeakBytes != 0)
	optional(parquet.ByteArrayValue([]byte(d.Timer)), d.Timer != "")
	optional(parquet.ByteArrayValue([]byte(d.Cause)), d.Cause != "")
	for _, column := range s.optional {
		value := 0.0
		if sample.Detail != nil {
			value = column.value(sample.Detail)
		}
		optional(parquet.DoubleValue(value), value != 0)
	}
	if s.several() {
		optional(texts[2], curve.named != "")
	}
	return row
}
