package formats_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/testkit"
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

// BenchmarkReadCSVAgainstPandas reads ten million rows in turn with pandas' read_csv, timed inside Python.
// The file has all of perfkit's columns, or only the four that hold something.
func BenchmarkReadCSVAgainstPandas(b *testing.B) {
	const script = "import pandas, sys, time; t = time.perf_counter(); pandas.read_csv(sys.argv[1]); " +
		"print(time.perf_counter() - t)"
	if exec.Command("/usr/bin/python3", "-c", "import pandas").Run() != nil {
		b.Skip("needs Debian's python3-pandas")
	}
	var all bytes.Buffer
	if err := formats.WriteCSV(&all, manyCurves(100, 10_000_000)); err != nil {
		b.Fatal(err)
	}
	_, rows, _ := bytes.Cut(all.Bytes(), []byte("\n"))
	four := "function,target,size,seconds\n" + string(bytes.ReplaceAll(rows, []byte(",ok,,,,,,"), nil))
	for _, file := range [][2]string{{"11", testkit.File(b, "all.csv", all.String())},
		{"4", testkit.File(b, "four.csv", four)}} {
		b.Run("columns="+file[0], func(b *testing.B) {
			ours, theirs := math.Inf(1), math.Inf(1)
			for b.Loop() {
				debug.FreeOSMemory() // Python starts with none either
				start := time.Now()
				_, _, err := formats.Read([]string{file[1]}, formats.Options{})
				ours = min(ours, time.Since(start).Seconds())
				printed, runErr := exec.Command("/usr/bin/python3", "-c", script, file[1]).Output()
				seconds, parseErr := strconv.ParseFloat(string(bytes.TrimSpace(printed)), 64)
				if err := errors.Join(err, runErr, parseErr); err != nil {
					b.Fatal(err)
				}
				theirs = min(theirs, seconds)
			}
			b.ReportMetric(ours, "perfkit-s")
			b.ReportMetric(theirs, "pandas-s")
		})
	}
}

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
			_ = file.Close()
			if !errors.Is(err, io.EOF) {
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
			`{"run_name": "BM_sort%d/%d", "run_type": "iteration", "real_time": %d, "time_unit": "ns"},` + "\n",
			`{"run_type": "aggregate"}]}`,
		},
		{
			"hyperfine", `{"results": [`,
			`{"command": "sort%d %[2]d", "parameters": {"n": "%[2]d"}, "times": [%d]},` + "\n",
			`{"command": "true", "times": [1]}]}`,
		},
	} {
		for _, rows := range []int{100, 10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/rows=%d", format.name, rows), func(b *testing.B) {
				data := []byte(format.head)
				for i := range rows {
					data = fmt.Appendf(data, format.row, i/50, 1024<<(i%10), 100+i)
				}
				benchmarkRead(b, testkit.File(b, "results", string(data)+format.tail))
			})
		}
	}
}
