package formats

import (
	"encoding/json"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/perfkit/perfkit/datasets"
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
}

// storedRow is the schema of results.parquet. The zero value of an optional field is stored as null.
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
}

func writeParquet(w io.Writer, curves []datasets.Curve) error {
	meta := metadata{Version: metadataVersion, Curves: []storedCurve{}}
	for _, curve := range curves {
		meta.Curves = append(meta.Curves, storedCurve{curve.Function, curve.Target, len(curve.Samples) == 0, curve.Setup})
	}
	document, err := json.Marshal(meta)
	if err != nil {
		return err
	}
	const groupRows, batchRows = 1 << 20, 1024
	out := parquet.NewGenericWriter[storedRow](w, parquet.Compression(&parquet.Snappy),
		parquet.MaxRowsPerRowGroup(groupRows), parquet.KeyValueMetadata(metadataKey, string(document)))
	var batch []storedRow
	for _, curve := range curves {
		for _, sample := range curve.Samples {
			if batch = append(batch, newStoredRow(curve.Function, curve.Target, sample)); len(batch) == batchRows {
				if _, err := out.Write(batch); err != nil {
					return err
				}
				batch = batch[:0]
			}
		}
	}
	if _, err := out.Write(batch); err != nil {
		return err
	}
	return out.Close()
}

func newStoredRow(function, target string, sample datasets.Sample) storedRow {
	d := detailOf(sample)
	row := storedRow{
		Function: function, Target: target, Size: sample.Size, Seconds: sample.Seconds, Status: sample.Status.String(),
		WallSeconds: d.WallSeconds, CPUSeconds: d.CPUSeconds, PeakBytes: d.PeakBytes, Timer: string(d.Timer), Cause: d.Cause,
	}
	if !d.Start.IsZero() {
		row.Start = d.Start.UnixNano()
	}
	return row
}
