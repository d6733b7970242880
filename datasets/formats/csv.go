package formats

import (
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/table"
)

var csvHeader = []string{
	"function", "target", "size", "seconds", "status", "start", "wall_seconds", "cpu_seconds", "peak_bytes", "timer", "cause",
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
