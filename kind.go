package perfkit

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"strings"

	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/parquetfile"
	"github.com/perfkit/perfkit/internal/table"
)

// Kind is what a file holds.
type Kind string

// The kinds of file.
const (
	Unknown Kind = ""
	Results Kind = "results"
	Models  Kind = "models"
	Plan    Kind = "plan"
	Matrix  Kind = "matrix"
	Prices  Kind = "prices"
)

// kinds is in the order of the stages.
var kinds = []Kind{Results, Models, Plan, Matrix, Prices}

// The files in a run's folder.
const (
	ResultsFile = "results.parquet"
	ModelsFile  = "models.json"
	PlanFile    = "plan.json"
	MatrixFile  = "eet.csv"
	ReportFile  = "report.html"
)

var documentStart = lazy.Regexp(`^\W*(?:version"\s*:\s*\d+\W*)?(models|functions)"\s*:`)

// KindOf judges a file by its start. A pipe is Unknown, because a look would consume it.
func KindOf(path string) Kind {
	start := startOf(path)
	key := documentStart().FindSubmatch(start)
	switch {
	case key != nil && string(key[1]) == "models":
		return Models
	case key != nil:
		return Plan
	case parquetfile.Is(start):
		return parquetKind(path)
	case strings.HasPrefix(path, "recorded:"), formats.IsBenchmarkOutput(start):
		return Results
	}
	t, err := table.Read(path, start, "task_type", "usd_per_hour", "size")
	switch {
	case err != nil:
	case t.Find("size") != nil && t.Find("seconds") != nil && t.Find("task_type") == nil:
		return Results
	case t.Find("size", "seconds") != nil:
	case t.Find("task_type") != nil:
		return Matrix
	case t.Find("usd_per_hour") != nil:
		return Prices
	}
	return Unknown
}

// kindAmong judges one of so many files. A table's header is only a hint, so it gives way to what the caller expects.
func kindAmong(path string, files int, expected Kind) Kind {
	if expected == Results {
		return Results // the importers know more formats than KindOf, and say what is wrong with any other
	}
	kind := KindOf(path)
	switch start := startOf(path); {
	case kind == Unknown && (expected == Models || expected == Plan):
		if path == "-" || len(start) > 0 && !bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("{")) {
			return Results // models and plans are JSON
		}
	case kind == Prices && expected == Matrix && files == 1:
		return Matrix // the prices stand beside the times
	}
	return cmp.Or(kind, expected, Results)
}

// startOf returns the first bytes of a regular file, and nothing of any other.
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

// parquetKind leaves a file open unless its layout is perfkit's: a data frame may hold runs or a matrix.
func parquetKind(path string) Kind {
	file, err := os.Open(path)
	if err != nil {
		return Unknown
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Unknown
	}
	parquet, err := parquetfile.Open(path, file, info.Size())
	switch {
	case err != nil:
	case parquet.Schema().Name() == "eet":
		return Matrix
	case parquet.Root().Column("size") != nil && parquet.Root().Column("seconds") != nil:
		return Results
	}
	return Unknown
}
