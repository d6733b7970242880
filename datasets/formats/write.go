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
	"github.com/perfkit/perfkit/internal/list"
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
	if slices.ContainsFunc(curves, func(c datasets.Curve) bool { return len(c.Loads) > 0 }) {
		lost = append(lost, "measurements under load")
	}
	for _, part := range []struct {
		name string
		has  func(datasets.Setup) bool
	}{
		{"step", func(s datasets.Setup) bool {
			return s.Step > 1 || slices.ContainsFunc(s.Params, func(p datasets.Param) bool { return p.Step > 1 })
		}},
		{"values that were asked for", func(s datasets.Setup) bool {
			return slices.ContainsFunc(s.Params, func(p datasets.Param) bool { return p.Max != 0 || p.Values != nil })
		}},
		{"settings", func(s datasets.Setup) bool { return s.Settings != nil }},
		{"memory limit", func(s datasets.Setup) bool { return s.MemoryBytes != 0 }},
		{"items of a call", func(s datasets.Setup) bool { return s.Items > 1 || s.ItemsParam != "" }},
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

// optionalColumn follows the cause in a file that has a value for it.
type optionalColumn struct {
	title string
	value func(*datasets.Detail) float64
}

var optionalColumns = []optionalColumn{
	{"waited_seconds", func(d *datasets.Detail) float64 { return d.WaitedSeconds }},
	{"stolen_seconds", func(d *datasets.Detail) float64 { return d.StolenSeconds }},
	{"first_byte_seconds", func(d *datasets.Detail) float64 { return d.FirstByteSeconds }},
	{"joules", func(d *datasets.Detail) float64 { return d.Joules }},
}

func (column optionalColumn) isIn(curves []datasets.Curve) bool {
	has := func(s datasets.Sample) bool { return s.Detail != nil && column.value(s.Detail) != 0 }
	return slices.ContainsFunc(curves, func(c datasets.Curve) bool { return slices.ContainsFunc(c.Samples, has) })
}

// schema is the columns that differ from one file of results to another.
type schema struct {
	inputs   []string // the size, or the parameters of all its functions
	optional []optionalColumn
}

func inputsOfAll(curves []datasets.Curve) []string {
	var names []string
	for _, curve := range curves {
		names = append(names, curve.Setup.Params.Names()...)
	}
	if names == nil {
		return datasets.Params(nil).Names()
	}
	return list.Distinct(names, func(name string) string { return name })
}

// several reports whether a function has several parameters, so that the file ends in the column that names them.
func (s schema) several() bool { return len(s.inputs) > 1 }

func (s schema) header() []string {
	titles := slices.Concat([]string{"function", "target"}, s.inputs,
		[]string{"seconds", "status", "start", "wall_seconds", "cpu_seconds", "peak_bytes", "timer", "cause"},
		list.Map(s.optional, func(column optionalColumn) string { return column.title }))
	if s.several() {
		titles = append(titles, namedTitle)
	}
	return titles
}

// rowStart is what the rows of one curve share.
type rowStart struct {
	datasets.Key
	places []int  // of each of the schema's inputs in the curve's points; -1 if it has no such parameter
	named  string // its cell in the column of that name
}

func (s schema) startOf(key datasets.Key, params datasets.Params) rowStart {
	names := params.Names()
	start := rowStart{Key: key, places: list.Map(s.inputs, func(name string) int { return slices.Index(names, name) })}
	if params != nil {
		start.named = strings.Join(names, ",")
	}
	return start
}

// WriteCSV writes a row for each sample. See [LostInCSV] for what it leaves out.
func WriteCSV(w io.Writer, curves []datasets.Curve) error {
	out := table.NewWriter(w)
	s := schema{inputsOfAll(curves), list.Where(optionalColumns, func(c optionalColumn) bool { return c.isIn(curves) })}
	out.Write(s.header()...)
	for _, curve := range curves {
		start := s.startOf(curve.Key(), curve.Setup.Params)
		for _, sample := range curve.Samples {
			s.writeRow(out, start, sample)
		}
	}
	return out.Flush()
}

func (s schema) writeRow(out *table.Writer, curve rowStart, sample datasets.Sample) {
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
	cells, point := append(make([]string, 0, 24), curve.Function, curve.Target), sample.Point()
	for _, place := range curve.places {
		cells = append(cells, "")
		if place >= 0 {
			cells[len(cells)-1] = strconv.FormatInt(point[place], 10)
		}
	}
	cells = append(cells, known(sample.Seconds),
		sample.Status.String(), start, known(d.WallSeconds), known(d.CPUSeconds), peak, string(d.Timer), d.Cause)
	for _, column := range s.optional {
		cells = append(cells, "")
		if sample.Detail != nil {
			cells[len(cells)-1] = known(column.value(sample.Detail))
		}
	}
	if s.several() {
		cells = append(cells, curve.named)
	}
	out.Write(cells...)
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
