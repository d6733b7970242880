package formats

import (
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/table"
)

// Write replaces path, atomically, with the curves as Parquet or CSV, as its extension says.
// There may be no curves, and a curve may have no samples.
func Write(path string, curves []datasets.Curve) error {
	if err := CheckExtension(path); err != nil {
		return err
	}
	encode := writeParquet
	if IsCSV(path) {
		encode = WriteCSV
	}
	return store.Write(path, func(w io.Writer) error { return encode(w, curves) })
}

// CheckExtension refuses a path that [Write] would, so that a caller can find out before it measures.
func CheckExtension(path string) error {
	if !IsCSV(path) && !strings.EqualFold(filepath.Ext(path), ".parquet") {
		return input.At(path, 0, "measurements are written as Parquet or CSV: end the name in .parquet or .csv")
	}
	return nil
}

// IsCSV reports whether [Write] would write CSV at path.
func IsCSV(path string) bool { return strings.EqualFold(filepath.Ext(path), ".csv") }

// LostInCSV describes what the curves hold and CSV would not. It is "" when that is nothing.
func LostInCSV(curves []datasets.Curve) string {
	var lost []string
	for _, part := range []struct {
		name string
		has  func(datasets.Setup) bool
	}{
		{"step", func(s datasets.Setup) bool { return s.Step > 1 }},
		{"work", func(s datasets.Setup) bool { return s.Work != datasets.Work{} }},
		{"objective", func(s datasets.Setup) bool { return s.ObjectiveSeconds != 0 }},
		{"prices", func(s datasets.Setup) bool { return s.USDPerHour != nil }},
		{"cold-start time", func(s datasets.Setup) bool { return s.ColdStartSeconds != 0 }},
		{"mark that a device was simulated", func(s datasets.Setup) bool { return s.Provenance.Simulated != "" }},
		{"description of the machine", func(s datasets.Setup) bool { return s.Provenance != datasets.Provenance{} }},
	} {
		if slices.ContainsFunc(curves, func(c datasets.Curve) bool { return part.has(c.Setup) }) {
			lost = append(lost, part.name)
		}
	}
	if len(lost) == 0 {
		return ""
	}
	return "CSV holds the runs, but not the " + strings.Join(lost, ", ") + ": write a .parquet file to keep everything"
}

var csvHeader = []string{
	"function", "target", "size", "seconds", "status",
	"start", "wall_seconds", "cpu_seconds", "peak_bytes", "timer", "cause",
}

// WriteCSV writes a row for each sample. See [LostInCSV] for what it leaves out.
func WriteCSV(w io.Writer, curves []datasets.Curve) error {
	out := table.NewWriter(w)
	out.Write(csvHeader...)
	for _, curve := range curves {
		for _, sample := range curve.Samples {
			writeCSVRow(out, curve.Function, curve.Target, sample)
		}
	}
	return out.Flush()
}

func writeCSVRow(out *table.Writer, function, target string, sample datasets.Sample) {
	known := func(value float64) string {
		if value == 0 {
			return ""
		}
		return table.Float(value)
	}
	d, start, peak := detailOf(sample), "", ""
	if !d.Start.IsZero() {
		start = d.Start.UTC().Format(time.RFC3339Nano)
	}
	if d.PeakBytes != 0 {
		peak = strconv.FormatInt(d.PeakBytes, 10)
	}
	out.Write(function, target, strconv.FormatInt(sample.Size, 10), known(sample.Seconds), sample.Status.String(),
		start, known(d.WallSeconds), known(d.CPUSeconds), peak, string(d.Timer), d.Cause)
}

// detailOf returns a sample's detail fit to be stored: a cause ends in whatever bytes the function printed.
func detailOf(sample datasets.Sample) datasets.Detail {
	if sample.Detail == nil {
		return datasets.Detail{}
	}
	detail := *sample.Detail
	detail.Cause = strings.ReplaceAll(strings.ToValidUTF8(detail.Cause, "\ufffd"), "\x00", "\ufffd")
	return detail
}
