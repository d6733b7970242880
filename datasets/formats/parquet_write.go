package formats

import (
	"encoding/json"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

const (
	metadataKey     = "perfkit"
	metadataVersion = 1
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

// storedRow is the schema of results.parquet, and appendRow lists its values in the same order.
type storedRow struct {
	Function    string  `parquet:"function,dict"`
	Target      string  `parquet:"target,dict"`
	Size        int64   `parquet:"size,plain"`
	Seconds     float64 `parquet:"seconds,optional"`
	Status      string  `parquet:"status,dict"`
	Start       int64   `parquet:"start,optional,timestamp(nanosecond)"`
	WallSeconds float64 `parquet:"wall_seconds,optional"`
	CPUSeconds  float64 `parquet:"cpu_seconds,optional"`
	PeakBytes   int64   `parquet:"peak_bytes,optional"`
	Timer       string  `parquet:"timer,optional,dict"`
	Cause       string  `parquet:"cause,optional,dict"`

	WaitedSeconds    float64 `parquet:"waited_seconds,optional"`
	StolenSeconds    float64 `parquet:"stolen_seconds,optional"`
	FirstByteSeconds float64 `parquet:"first_byte_seconds,optional"`
}

func writeParquet(w io.Writer, curves []datasets.Curve) error {
	meta := metadata{metadataVersion, list.Map(curves, func(curve datasets.Curve) storedCurve {
		return storedCurve{curve.Function, curve.Target, len(curve.Samples) == 0, curve.Setup, curve.Loads}
	})}
	document, err := json.Marshal(meta)
	if err != nil {
		return err
	}
	const groupRows, batchRows = 1 << 20, 1024
	out := parquet.NewGenericWriter[storedRow](w, parquet.Compression(&parquet.Snappy),
		parquet.MaxRowsPerRowGroup(groupRows), parquet.KeyValueMetadata(metadataKey, string(document)))
	var batch []parquet.Row
	values := make([]parquet.Value, 0, batchRows*len(out.Schema().Fields()))
	for _, curve := range curves {
		function, target := parquet.ValueOf(curve.Function), parquet.ValueOf(curve.Target)
		for _, sample := range curve.Samples {
			row := appendRow(values[len(values):], function, target, sample)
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
func appendRow(row parquet.Row, function, target parquet.Value, sample datasets.Sample) parquet.Row {
	required := func(value parquet.Value) { row = append(row, value.Level(0, 0, len(row))) }
	optional := func(value parquet.Value, known bool) {
		if known {
			row = append(row, value.Level(0, 1, len(row)))
		} else {
			required(parquet.NullValue())
		}
	}
	d := detailOf(sample)
	required(function)
	required(target)
	required(parquet.Int64Value(sample.Size))
	optional(parquet.DoubleValue(sample.Seconds), sample.Seconds != 0)
	required(parquet.ByteArrayValue([]byte(sample.Status.String())))
	optional(parquet.Int64Value(d.Start.UnixNano()), !d.Start.IsZero())
	optional(parquet.DoubleValue(d.WallSeconds), d.WallSeconds != 0)
	optional(parquet.DoubleValue(d.CPUSeconds), d.CPUSeconds != 0)
	optional(parquet.Int64Value(d.PeakBytes), d.PeakBytes != 0)
	optional(parquet.ByteArrayValue([]byte(d.Timer)), d.Timer != "")
	optional(parquet.ByteArrayValue([]byte(d.Cause)), d.Cause != "")
	optional(parquet.DoubleValue(d.WaitedSeconds), d.WaitedSeconds != 0)
	optional(parquet.DoubleValue(d.StolenSeconds), d.StolenSeconds != 0)
	optional(parquet.DoubleValue(d.FirstByteSeconds), d.FirstByteSeconds != 0)
	return row
}
