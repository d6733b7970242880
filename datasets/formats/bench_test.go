package formats_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/perfkit/perfkit/datasets/formats"
)

// eachFileSize writes files of 100 curves and more and more rows.
func eachFileSize(b *testing.B, name string, measure func(b *testing.B, path string)) {
	for _, rows := range []int{1000, 100_000, 1_000_000, 10_000_000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), name)
			if err := formats.Write(path, manyCurves(100, rows)); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			measure(b, path)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}

func benchmarkRead(b *testing.B, path string) {
	for b.Loop() {
		if _, _, err := formats.Read([]string{path}, formats.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkReadParquet(b *testing.B) { eachFileSize(b, "runs.parquet", benchmarkRead) }

func BenchmarkReadCSV(b *testing.B) { eachFileSize(b, "runs.csv", benchmarkRead) }

type plainRow struct {
	Function string  `parquet:"function"`
	Target   string  `parquet:"target"`
	Size     int64   `parquet:"size"`
	Seconds  float64 `parquet:"seconds,optional"`
	Status   string  `parquet:"status"`
}

// BenchmarkReadParquetByRowBatches is the leanest row reader, for comparison. It keeps nothing.
func BenchmarkReadParquetByRowBatches(b *testing.B) {
	eachFileSize(b, "runs.parquet", func(b *testing.B, path string) {
		batch := make([]plainRow, 4096)
		for b.Loop() {
			file, err := os.Open(path)
			if err != nil {
				b.Fatal(err)
			}
			for reader := parquet.NewGenericReader[plainRow](file); err == nil; {
				_, err = reader.Read(batch)
			}
			if _ = file.Close(); !errors.Is(err, io.EOF) {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkReadParquetByRows is the usual way, for comparison. It only loads the rows, and makes no curves.
func BenchmarkReadParquetByRows(b *testing.B) {
	eachFileSize(b, "runs.parquet", func(b *testing.B, path string) {
		for b.Loop() {
			if _, err := parquet.ReadFile[plainRow](path); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkReadCSVWhole is the usual way, for comparison. It only loads the cells and parses the numbers.
func BenchmarkReadCSVWhole(b *testing.B) {
	eachFileSize(b, "runs.csv", func(b *testing.B, path string) {
		for b.Loop() {
			data, _ := os.ReadFile(path)
			rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
			if err != nil {
				b.Fatal(err)
			}
			for _, row := range rows[1:] {
				_, _ = strconv.ParseInt(row[2], 10, 64)
				_, _ = strconv.ParseFloat(row[3], 64)
			}
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	for _, name := range []string{"runs.parquet", "runs.csv"} {
		for _, rows := range []int{1000, 100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/rows=%d", name, rows), func(b *testing.B) {
				path, curves := filepath.Join(b.TempDir(), name), manyCurves(100, rows)
				for b.Loop() {
					if err := formats.Write(path, curves); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkImport(b *testing.B) {
	for _, format := range []struct{ name, head, row, tail string }{
		{"go", "goos: linux\n", "BenchmarkSort%d/size=%d-8 \t 1000 \t %d ns/op\n", ""},
		{
			"gbench", `{"context": {}, "benchmarks": [`,
			`{"run_name": "BM_sort%d/%d", "run_type": "iteration", "real_time": %d, "time_unit": "ns"},` + "\n", `{"run_type": "aggregate"}]}`,
		},
		{
			"hyperfine", `{"results": [`,
			`{"command": "sort%d %[2]d", "parameters": {"n": "%[2]d"}, "times": [%d]},` + "\n", `{"command": "true", "times": [1]}]}`,
		},
	} {
		for _, rows := range []int{100, 10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/rows=%d", format.name, rows), func(b *testing.B) {
				data := []byte(format.head)
				for i := range rows {
					data = fmt.Appendf(data, format.row, i/50, 1024<<(i%10), 100+i)
				}
				benchmarkRead(b, save(b, "results", string(data)+format.tail))
			})
		}
	}
}
