package eet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/table"
)

// Format is a way to write a matrix down.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	JSON    Format = "json"
	Parquet Format = "parquet"
	E2C     Format = "e2c"
	Gavel   Format = "gavel"
	Braun   Format = "braun"
	HEFT    Format = "heft"
)

// layout is what a format can hold, and how it is written.
type layout struct {
	format        Format
	suffix        string
	write         func(*export) error
	distributions bool
	simulation    bool // it has no unit, and describes single machines and tasks
}

// layouts has the longer suffixes first.
var layouts = []layout{
	{format: Gavel, suffix: ".gavel.json", write: writeGavel},
	{format: HEFT, suffix: ".heft.csv", write: writeHEFT, simulation: true},
	{format: E2C, suffix: ".eet", write: writeE2C, simulation: true},
	{format: Braun, suffix: ".etc", write: writeBraun, simulation: true},
	{format: JSON, suffix: ".json", write: writeJSON, distributions: true},
	{format: Parquet, suffix: ".parquet", write: writeParquet, distributions: true},
	{format: CSV, suffix: ".csv", write: writeCSV, distributions: true},
}

// layoutOf goes by the format, or without one by the path's suffix, or else is CSV.
func layoutOf(format Format, path string) (layout, error) {
	var names []string
	for _, l := range layouts {
		if format == l.format || format == "" && (l.format == CSV || strings.HasSuffix(strings.ToLower(path), l.suffix)) {
			return l, nil
		}
		names = append(names, string(l.format))
	}
	return layout{}, input.Unknown("format", string(format), slices.Sorted(slices.Values(names)))
}

// Suffix is how the name of a file in the format usually ends. It is empty for an unknown format.
func (f Format) Suffix() string {
	l, _ := layoutOf(f, "")
	return l.suffix
}

// maxTasks is the most tasks that a written file lists one by one.
const maxTasks = 10_000_000

// SaveOptions choose a format, and fill in what a simulator needs beyond the matrix.
type SaveOptions struct {
	Format Format // empty goes by the path's suffix, and is otherwise CSV

	// For E2C, Braun and HEFT.
	OutputUnit float64 // the seconds in one unit of the numbers written; 0 means seconds
	Fleet      Fleet   // nil means one machine of each type
	Tasks      int     // how many to list, in the shares of the mix; 0 means one of each type, or 1000 for E2C

	// For E2C.
	ArrivalRate     float64 // tasks a second; 0 means 80% of what the fleet delivers
	DeadlineSeconds float64 // after arrival; 0 means each task type's objective, if it has one
	Seed            uint64
}

// Saved says what [Matrix.Save] did. As JSON it also holds the matrix.
type Saved struct {
	document
	Format  Format   `json:"format"`
	Files   []string `json:"files"`
	Remarks []string `json:"remarks,omitempty"` // names that were changed, and what else the format forced
}

// Save writes the matrix to path, and the other files that its format needs beside it.
// What the format cannot hold is refused before any file is touched.
func (m *Matrix) Save(path string, opts SaveOptions) (Saved, error) {
	l, err := layoutOf(opts.Format, path)
	if err == nil {
		err = cmp.Or(m.Check(), opts.check(m, l))
	}
	if err != nil {
		return Saved{}, err
	}
	e := &export{Matrix: m, opts: opts, path: path, format: l.format}
	if err := l.write(e); err != nil {
		return Saved{}, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && len(e.files) > 1 {
		return Saved{}, input.At(path, 0, "this takes %d files, side by side: name a plain file", len(e.files))
	}
	for _, name := range append([]string{mixPath(path)}, e.files...) {
		if err := store.Guard(name); err != nil {
			return Saved{}, err
		}
	}
	// An earlier matrix's mix must never be read with this one.
	if err := os.Remove(mixPath(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Saved{}, err
	}
	for at, name := range e.files {
		fill := func(w io.Writer) error { _, err := e.contents[at].WriteTo(w); return err }
		if err := store.Write(name, fill); err != nil {
			return Saved{}, err
		}
	}
	return Saved{m.document(), e.format, e.files, e.remarks}, nil
}

func (o SaveOptions) check(m *Matrix, l layout) error {
	switch {
	case m.Distributions != nil && !l.distributions:
		return input.Errorf("%s holds one time a cell, not a distribution: use json, csv or parquet, or a quantile", l.format)
	case m.Metric != Time && !l.distributions:
		return input.Errorf("%s holds times, not %s: use json, csv or parquet", l.format, m.Metric)
	case !l.simulation && o.OutputUnit != 0 && o.OutputUnit != 1:
		return input.Errorf("%s has a fixed unit: only e2c, braun and heft take another", l.format)
	case !l.simulation && (o.Fleet != nil || o.Tasks != 0):
		return input.Errorf("%s holds types, not numbers of machines or tasks: only e2c, braun and heft do", l.format)
	case l.format != E2C && (o.ArrivalRate != 0 || o.DeadlineSeconds != 0):
		return input.Errorf("%s holds no arrivals or deadlines: only e2c does", l.format)
	case o.Tasks < 0 || o.Tasks > maxTasks:
		return input.Errorf("%d tasks are outside the limits of 1 to %d", o.Tasks, maxTasks)
	case !(o.OutputUnit >= 0 && o.ArrivalRate >= 0 && o.DeadlineSeconds >= 0):
		return input.Errorf("the unit, the arrival rate and the deadline cannot be negative")
	case o.Fleet != nil:
		return o.Fleet.check(m)
	}
	return nil
}

// export is the files of one format, held in memory until all are known to be sound.
type export struct {
	*Matrix
	format         Format
	files, remarks []string
	opts           SaveOptions
	path           string
	contents       []*bytes.Buffer
}

func (e *export) file(path string) *bytes.Buffer {
	e.files, e.contents = append(e.files, path), append(e.contents, &bytes.Buffer{})
	return e.contents[len(e.contents)-1]
}

// beside starts a file whose name is the main one's with another ending.
func (e *export) beside(suffix string) *bytes.Buffer {
	return e.file(strings.TrimSuffix(e.path, filepath.Ext(e.path)) + suffix)
}

func (e *export) remark(format string, args ...any) {
	e.remarks = append(e.remarks, fmt.Sprintf(format, args...))
}

func (e *export) inUnit(seconds float64) float64 {
	if e.opts.OutputUnit > 0 && e.opts.OutputUnit < 1 {
		return seconds * math.Round(1/e.opts.OutputUnit) // 1e-9 is not exact, 1e9 is
	}
	return seconds / cmp.Or(e.opts.OutputUnit, 1)
}

func (e *export) number(seconds float64) string { return table.Float(e.inUnit(seconds)) }

func (e *export) fleet() Fleet {
	if e.opts.Fleet == nil {
		return e.OneOfEach()
	}
	return e.opts.Fleet
}

// single returns a row for each task and a column for each machine.
func (e *export) single() (*Matrix, error) {
	tasks := slices.Repeat([]int{1}, len(e.TaskTypes))
	if e.opts.Tasks > 0 {
		tasks = e.DefaultMix().Apportion(e.opts.Tasks)
	}
	if err := checkShape(cmp.Or(e.opts.Tasks, len(tasks)), e.fleet().Machines()); err != nil {
		return nil, err
	}
	rows, columns := repeated(tasks), repeated(e.fleet())
	seconds := pickColumns(pick(e.Seconds, rows), columns)
	return &Matrix{TaskTypes: pick(e.TaskTypes, rows), MachineTypes: pick(e.MachineTypes, columns), Seconds: seconds}, nil
}

// repeated lists each index as often as its count.
func repeated(counts []int) (indexes []int) {
	for at, count := range counts {
		indexes = append(indexes, slices.Repeat([]int{at}, count)...)
	}
	return indexes
}

// plainNames puts a dash for each character that a format without quoting cannot hold, and says so.
// It drops from the start of a name whatever would make a spreadsheet take it for a formula.
func (e *export) plainNames(kind string, names []string, forbidden string) ([]string, error) {
	plain, first := make([]string, len(names)), map[string]string{}
	var changes []string
	for at, name := range names {
		plain[at] = strings.Map(func(r rune) rune {
			if strings.ContainsRune(forbidden, r) || unicode.IsControl(r) {
				return '-'
			}
			return r
		}, name)
		plain[at] = cmp.Or(strings.Trim(strings.TrimLeft(plain[at], " =+-@#"), " "), "unnamed")
		other, seen := first[plain[at]]
		if seen && other != name {
			return nil, input.Errorf("%s cannot tell the %ss %q and %q apart: both become %q, so rename one",
				e.format, kind, other, name, plain[at])
		}
		first[plain[at]] = name
		if !seen && plain[at] != name {
			changes = append(changes, fmt.Sprintf("%q is written as %q", name, plain[at]))
		}
	}
	if changes != nil {
		e.remark("%s cannot hold every %s's name: %s", e.format, kind, strings.Join(changes, ", "))
	}
	return plain, nil
}

// writeUnquoted writes a table for readers that split lines at commas.
func writeUnquoted(w io.Writer, corner string, rows, columns []string, cell func(i, j int) string) {
	fmt.Fprintln(w, corner+","+strings.Join(columns, ","))
	cells := make([]string, len(columns))
	for i, name := range rows {
		for j := range cells {
			cells[j] = cell(i, j)
		}
		fmt.Fprintln(w, name+","+strings.Join(cells, ","))
	}
}
