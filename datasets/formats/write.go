package formats

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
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
