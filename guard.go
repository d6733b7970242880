package perfkit

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/parquetfile"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/profile"
)

// Guard keeps a program from replacing one of its inputs, or any file of measurements.
type Guard struct {
	Runs     string // where the program stores measurements, under its own rules for those that are there
	AddsRuns bool   // Runs may be an input, because what it holds is written back with more

	inputs sync.Map // of paths
}

// Install puts the guard before every file that perfkit's packages replace, and counts each that they open
// as an input, beside the given ones. It holds for the whole program, which calls it before it reads or writes.
func (g *Guard) Install(inputs ...string) {
	input.Opened, store.Guard = func(path string) { g.inputs.Store(path, true) }, g.check
	for _, path := range inputs {
		input.Opened(path)
	}
}

func (g *Guard) check(path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // there is nothing to lose
	}
	isSame := func(name string) bool {
		other, err := os.Stat(name)
		return err == nil && os.SameFile(info, other)
	}
	if !isSame(g.Runs) && holdsMeasurements(path) {
		return input.At(path, 0, "an output would replace these measurements: name another, or move the file away")
	}
	for name := range g.inputs.Range {
		if isSame(name.(string)) && (!g.AddsRuns || !isSame(g.Runs)) {
			return input.At(path, 0, "it is an input and would be overwritten: name another output")
		}
	}
	return nil
}

// holdsMeasurements judges a file by its start. It also says yes to those that only open with further options.
func holdsMeasurements(path string) bool {
	start := startOf(path)
	switch kind := KindOf(path); {
	case kind == Models || kind == Plan:
		return false
	case parquetfile.Is(start):
		return kind != Matrix
	case store.Wrote(path): // whatever names of functions or machines it holds
		return bytes.HasPrefix(start, []byte("function,target,"))
	case strings.HasSuffix(path, profile.JournalSuffix), table.IsWorkbook(start), formats.IsBenchmarkOutput(start):
		return true
	}
	start = start[:bytes.LastIndexByte(start, '\n')+1]
	if curves, _, err := formats.Decode(path, start, formats.Options{}); err == nil && len(curves) > 0 {
		return true
	}
	t, err := table.Read(path, start, "size", "seconds", "time")
	if err != nil || len(t.Columns) < 2 || t.Find("task_type", "TP", "P") == t.Columns[0] { // a matrix
		return false
	}
	return t.Find("time", "duration", "latency", "elapsed", "runtime") != nil ||
		slices.ContainsFunc(t.Columns, func(column *table.Column) bool { return column.TimeUnit() != 0 })
}
