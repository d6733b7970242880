// Package interop checks perfkit's Parquet against Apache Arrow's, which shares no code with it.
// It is a module of its own, so that perfkit does not depend on Arrow: run go test -count=1 in this
// folder, as the test cache does not see changes to perfkit.
package interop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "perfkit-interop-")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "perfkit")
	build := exec.Command("go", "build", "-o", binary, "./cmd/perfkit")
	build.Dir, build.Stderr = "../../..", os.Stderr
	status := 1
	if build.Run() == nil {
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func perfkitImport(t *testing.T, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command(binary, append([]string{"import"}, args...)...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	return string(out)
}

// convert has perfkit write source as Parquet, and opens that with Arrow.
func convert(t *testing.T, source string) (*file.Reader, arrow.Table) {
	path := filepath.Join(t.TempDir(), "results.parquet")
	perfkitImport(t, source, "-o", path)
	reader, err := file.OpenParquetFile(path, false)
	must(t, err)
	t.Cleanup(func() { _ = reader.Close() })
	columns, err := pqarrow.NewFileReader(reader, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	must(t, err)
	table, err := columns.ReadTable(t.Context())
	must(t, err)
	return reader, table
}

func TestArrowReadsEveryColumnAndTheMetadata(t *testing.T) {
	reader, table := convert(t, "../testdata/results-v1.parquet")
	var got []string
	for i, field := range table.Schema().Fields() {
		got = append(got, fmt.Sprint(field.Name, " ", field.Type, " ", table.Column(i).Data().Chunk(0)))
	}
	const want = `function utf8 ["=sum(n)" "=sum(n)" "=sum(n)" "=sum(n)" "=sum(n)" "größe"]
target utf8 ["gpu, \"big\"" "gpu, \"big\"" "gpu, \"big\"" "gpu, \"big\"" "gpu, \"big\"" "cpu"]
size int64 [64 64 9007199254740992 128 192 1]
seconds float64 [0.5 0.3333333333333333 (null) (null) (null) 1e-09]
status utf8 ["warmup" "ok" "oom" "timeout" "error" "ok"]
start timestamp[ns, tz=UTC] [(null) 1777800600123456789 (null) (null) (null) (null)]
wall_seconds float64 [(null) 0.34 (null) (null) (null) (null)]
cpu_seconds float64 [(null) 0.31 (null) (null) (null) (null)]
peak_bytes int64 [(null) 5368709120 (null) (null) (null) (null)]
timer utf8 [(null) "function" (null) (null) (null) (null)]
cause utf8 [(null) (null) "killed\n  at line 3\n" (null) (null) (null)]
waited_seconds float64 [(null) (null) (null) (null) (null) (null)]
stolen_seconds float64 [(null) (null) (null) (null) (null) (null)]
first_byte_seconds float64 [(null) (null) (null) (null) (null) (null)]`
	if got := strings.Join(got, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	var meta struct {
		Version int
		Curves  []struct{ Setup struct{ Work string } }
	}
	must(t, json.Unmarshal([]byte(*reader.MetaData().KeyValueMetadata().FindValue("perfkit")), &meta))
	if meta.Version != 1 || len(meta.Curves) != 3 || meta.Curves[0].Setup.Work != "n^1.5 log n" {
		t.Errorf("metadata %+v", meta)
	}
}

func TestArrowReadsSeveralRowGroups(t *testing.T) {
	const rows = 1_100_000
	text := []byte("size,seconds\n")
	for i := 1; i <= rows; i++ {
		text = fmt.Appendf(text, "%d,%d.5\n", i, i)
	}
	source := filepath.Join(t.TempDir(), "long.csv")
	must(t, os.WriteFile(source, text, 0o666))
	reader, table := convert(t, source)
	next := 1.5
	for _, chunk := range table.Column(3).Data().Chunks() {
		for _, seconds := range chunk.(*array.Float64).Float64Values() {
			if seconds != next {
				t.Fatalf("seconds %v, want %v", seconds, next)
			}
			next++
		}
	}
	if next != rows+1.5 || reader.NumRowGroups() < 2 {
		t.Errorf("read up to %v in %d row groups", next, reader.NumRowGroups())
	}
}

func TestPerfkitReadsWhatArrowWrites(t *testing.T) {
	const rows = `[
		{"function": "f", "size": 1024, "seconds": 0.25, "status": "ok", "variant": true, "tags": [1, 2],
			"start": "2026-05-03T09:30:00.5Z"},
		{"function": "f", "size": null, "seconds": 0.5, "status": "ok", "variant": true},
		{"function": "f", "size": 2048, "seconds": null, "status": "timeout", "variant": false},
		{"function": "f", "size": 4096, "seconds": 1.5, "status": null, "variant": false}]`
	const want = `function,target,size,seconds,status,start,wall_seconds,cpu_seconds,peak_bytes,timer,cause
f/variant=true,local,1024,0.25,ok,2026-05-03T09:30:00.5Z,,,,,
f/variant=false,local,2048,,timeout,,,,,,
f/variant=false,local,4096,1.5,ok,,,,,,
`
	types, text := arrow.PrimitiveTypes, arrow.BinaryTypes.String
	decimal := &arrow.Decimal128Type{Precision: 18, Scale: 9}
	for name, c := range map[string]struct {
		size, seconds arrow.DataType
		options       []parquet.WriterProperty
	}{
		"dictionaries": {types.Int64, types.Float64,
			[]parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Snappy)}},
		"plain, gzip": {types.Int32, types.Float32,
			[]parquet.WriterProperty{parquet.WithDictionaryDefault(false), parquet.WithCompression(compress.Codecs.Gzip)}},
		"version 2, zstd": {types.Uint64, types.Float64, []parquet.WriterProperty{
			parquet.WithDataPageVersion(parquet.DataPageV2), parquet.WithCompression(compress.Codecs.Zstd),
		}},
		"a row a group":   {types.Float64, types.Float64, []parquet.WriterProperty{parquet.WithMaxRowGroupLength(1)}},
		"decimal bytes":   {types.Uint16, decimal, nil},
		"decimal integer": {decimal, decimal, []parquet.WriterProperty{parquet.WithStoreDecimalAsInteger(true)}},
	} {
		t.Run(name, func(t *testing.T) {
			schema := arrow.NewSchema([]arrow.Field{
				{Name: "tags", Type: arrow.ListOf(types.Int32), Nullable: true},
				{Name: "seconds", Type: c.seconds, Nullable: true},
				{Name: "size", Type: c.size, Nullable: true},
				{Name: "function", Type: text},
				{Name: "status", Type: text, Nullable: true},
				{Name: "variant", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
				{Name: "start", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
				{Name: "cause", Type: arrow.Null, Nullable: true}, // as pandas stores a column of None
			}, nil)
			table, err := array.TableFromJSON(memory.DefaultAllocator, schema, []string{rows})
			must(t, err)
			var out bytes.Buffer
			must(t, pqarrow.WriteTable(table, &out, 1024, parquet.NewWriterProperties(c.options...),
				pqarrow.DefaultWriterProps()))
			path := filepath.Join(t.TempDir(), "arrow.parquet")
			must(t, os.WriteFile(path, out.Bytes(), 0o666))
			if got := perfkitImport(t, path, "-o", "-"); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}
