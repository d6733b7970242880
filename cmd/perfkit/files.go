package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/parquetfile"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/profile"
)

// inFolder lets the folder of a run stand for its file of the given name.
func inFolder(path, name string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, name)
	}
	return path
}

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// startOf returns the first bytes of a regular file, and nothing of a pipe, which a look would consume.
func startOf(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	return start
}

// holdsMeasurements judges a file by its start. It also says yes to those that only open with further flags.
func holdsMeasurements(path string) bool {
	start := startOf(path)
	switch kind := kindOf(path); {
	case kind == kindModels || kind == kindPlan:
		return false
	case parquetfile.Is(start):
		return !isParquetMatrix(path)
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

func isParquetMatrix(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	parquet, err := parquetfile.Open(path, file, info.Size())
	return err == nil && parquet.Schema().Name() == "eet"
}
