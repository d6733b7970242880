// Package formats reads and writes measurements.
//
// [Read] tells formats apart by content. Tables (Parquet, CSV, xlsx) name their
// curves and are streamed. Benchmarking tools only name benchmarks and their
// parameters, so each importer lists those, and one step shared by all of them
// decides which parameter is the size. Curves from several files are then merged.
// Nothing is guessed that could change a number: what reads two ways is refused
// with the option that settles it, and all that is left out is counted in a [Summary].
//
// [Write] stores curves as Parquet, which holds everything, or as CSV, which holds
// the samples. A [Log] appends single samples to a CSV file.
package formats

import (
	"fmt"
	"io"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/table"
)

// Limits, all far above real use.
const (
	MaxSamples       = 50_000_000 // in one file
	MaxCurves        = 1_000_000  // in one file
	MaxParameters    = 64         // of one benchmark
	MaxDocumentBytes = 1 << 30    // a file that is read whole: JSON, benchmark text, or Parquet from a pipe
)

// DefaultTarget names the target of measurements that name none.
const DefaultTarget = "local"

// Options settles what a file leaves open. The zero value suits most files.
type Options struct {
	SizeKeys  []string // parameters or columns that may hold the size, best first
	Params    []string // in place of a size, the names of several parameters; "m=arg1" takes m from the key arg1
	SizeBase  int64    // 1000 or 1024: what a bare k, M or G stands for
	TargetKey string   // the parameter or column that names the target
	By        []string // further columns of a table that keep its curves apart
	Metric    string   // the column, or Extra-P metric, that holds the time
	Unit      float64  // the seconds in one unit of times that state no unit

	// Guide gives any column of a table its role, and hears how each table was read. It may be nil.
	Guide *Guide

	SuccessCodes []int // exit statuses that count as success in a tool's results; nil for 0 alone

	Function string   // renames the function; each file must hold only one
	Target   string   // renames the target; each function must have only one in a file
	Targets  []string // is Target for each path in turn
	Unnamed  string   // the function of a table that names none; by default the file's name

	// MaxDetails, if not 0, saves memory: a table of more rows may lose all of each Detail but its Cause.
	MaxDetails int

	Stdin    io.Reader                                   // read for the path "-"
	Recorded func(name string) ([]datasets.Curve, error) // called for a path "recorded:NAME"
}

func (o *Options) succeeded(exitCode int) bool {
	return slices.Contains(o.SuccessCodes, exitCode) || len(o.SuccessCodes) == 0 && exitCode == 0
}

// Guide holds what a caller says about the columns of tables, here and in the other packages that read them.
type Guide = table.Guide

// Choice gives one column its role.
type Choice = table.Choice

// Doubt is wrapped by the error for a table that reads in several ways, and lists them.
type Doubt = table.Doubt

// Reading says how a table was read.
type Reading = table.Reading

// Summary says what was read and what was left out.
type Summary struct {
	Files    []File   `json:"files"`
	Warnings []string `json:"warnings"`
	Hints    []string `json:"-"` // other ways to read the files, which may be what was meant
}

// File counts the records of one file. Warm-up calls are in none of the counts.
type File struct {
	Path   string `json:"path"`
	Format string `json:"format"`
	Valid  int    `json:"valid"`
	Failed int    `json:"failed"`  // kept: they give no time, and count as failures
	NoTime int    `json:"no_time"` // left out: skipped, or the time is null or zero
	NoSize int    `json:"no_size"` // left out: the size is null or zero, or the benchmark has none

	Columns *Reading `json:"table,omitempty"` // nil unless the file is a table
}

// reading is the work on one file.
type reading struct {
	File
	opts     *Options
	unnamed  string // the function of a table that names none
	target   string // the user's name for its target
	merging  bool   // other files are read with it, so an option may be meant for them
	curves   []datasets.Curve
	series   []series // until their sizes are known
	warnings []string
	hint     string
}

func (r *reading) warn(format string, args ...any) {
	const mostWarnings = 20
	if text := fmt.Sprintf(format, args...); len(r.warnings) < mostWarnings && !slices.Contains(r.warnings, text) {
		r.warnings = append(r.warnings, text)
	}
}

// warnOfFile starts a warning with the file's name.
func (r *reading) warnOfFile(format string, args ...any) {
	r.warn("%s: %s", r.Path, fmt.Sprintf(format, args...))
}

// errorf reports bad input at a line of the file, or in all of it when line is 0.
func (r *reading) errorf(line int, format string, args ...any) error {
	return input.At(r.Path, line, format, args...)
}
