package formats_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/input"
)

func parquetOf[T any](t testing.TB, rows []T, options ...parquet.WriterOption) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := parquet.Write(&out, rows, options...); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

type numbers[S, T any] struct {
	Size    S `parquet:"size"`
	Seconds T `parquet:"seconds"`
}

func version1(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/results-v1.parquet")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestParquetOfOtherWriters(t *testing.T) {
	t.Parallel()
	type decimal struct {
		Size    uint32 `parquet:"Size"`
		Seconds int64  `parquet:"time_ms,decimal(3:18)"`
	}
	type parameters struct {
		Kernel  string   `parquet:"kernel,plain"`
		Threads int32    `parquet:"threads"`
		Size    *float64 `parquet:"size (KiB)"`
		Seconds *float32 `parquet:"seconds"`
	}
	for want, data := range map[string][]byte{
		"runs on local: 3000000000=0.0015\n": parquetOf(t, []decimal{{3e9, 1500}}),
		"a/threads=1 on local: 512=0.5 4096=4\na/threads=2 on local: 1024=1\n": parquetOf(t, []parameters{
			{"a", 1, new(0.5), new(float32(0.5))}, {"a", 2, new(1.0), new(float32(1))}, {"a", 1, nil, new(float32(2))},
			{"a", 2, new(3.0), nil}, {"a", 1, new(4.0), new(float32(4))},
		}, parquet.MaxRowsPerRowGroup(3)),
	} {
		if curves, _, err := formats.Decode("runs.parquet", data, formats.Options{}); err != nil || describe(curves) != want {
			t.Errorf("%q, %v; want %q", describe(curves), err, want)
		}
	}
}

func TestParquetRequestsThatFailed(t *testing.T) {
	t.Parallel()
	type request struct {
		Size    int64   `parquet:"size"`
		Seconds float64 `parquet:"seconds"`
		Code    int32   `parquet:"status_code"`
		Error   string  `parquet:"error,optional"`
	}
	rows := []request{{1, 1, 200, ""}, {1, 1, 200, "reset"}, {2, 1, 500, ""}, {2, 2, 204, ""}}
	curves, _, err := formats.Decode("runs.parquet", parquetOf(t, rows), formats.Options{})
	if want := "runs on local: 1=1 1=error 2=error 2=2\n"; err != nil || describe(curves) != want {
		t.Errorf("%q, %v; want %q", describe(curves), err, want)
	}
	_, _, err = formats.Decode("runs.parquet", parquetOf(t, []request{{1, 1, 0, ""}}), formats.Options{})
	expectBadInput(t, err, "pass Options.SuccessCodes=0 or Options.SuccessCodes=200")
}

// arrowSchema is what Arrow's Go implementation writes for an int64 called size, and
// durations called seconds (in ns), a (in s), b (in ms) and c (in µs).
const arrowSchema = "" +
	"/////zgBAAAQAAAAAAAKAAwACgAJAAQACgAAABAAAAAAAQQACAAIAAAABAAIAAAABAAAAAUAAADQAAAAiAAAAFwAAAAwAAAABAAAAFT///8Q" +
	"AAAAEAAAAAAAABIQAAAAAAAAAIb///8AAAIAAQAAAGMAAAB8////EAAAABQAAAAAAAASEAAAAAAAAAAEAAQABAAAAAEAAABiAAAApP///xAA" +
	"AAAQAAAAAAAAEhAAAAAAAAAA1v///wAAAAABAAAAYQAAAMz///8QAAAAGAAAAAAAABIYAAAAAAAAAAAABgAIAAYABgAAAAAAAwAHAAAAc2Vj" +
	"b25kcwAQABQAEAAAAA8ACAAAAAQAEAAAABAAAAAYAAAAAAAAAhwAAAAAAAAACAAMAAgABwAIAAAAAAAAAUAAAAAEAAAAc2l6ZQAAAAA="

func TestParquetColumnsHaveQuantities(t *testing.T) {
	t.Parallel()
	durations := parquet.KeyValueMetadata("ARROW:schema", arrowSchema)
	type three struct {
		Size int64 `parquet:"size"`
		A    int64 `parquet:"a"`
		B    int64 `parquet:"b"`
		C    int64 `parquet:"c"`
	}
	type batched struct {
		Batch         int32
		Size, Seconds float64
	}
	type rated struct {
		Bytes   int64
		Flavour string
		Rate    float64 `parquet:"MB/s"`
		ID      string  `parquet:"log"`
	}
	expect := func(data []byte, want ...string) {
		t.Helper()
		curves, _, err := formats.Decode("runs.parquet", data, formats.Options{})
		if got := describe(curves); err != nil || got != strings.Join(want, "\n")+"\n" {
			t.Errorf("%q, %v; want %q", got, err, want)
		}
	}
	expect(parquetOf(t, []numbers[int64, int64]{{8, 1_500_000_000}}, durations), "runs on local: 8=1.5")
	expect(parquetOf(t, []three{{8, 2, 2, 2}}, durations),
		"runs on a: 8=2", "runs on b: 8=0.002", "runs on c: 8=2e-06")
	expect(parquetOf(t, []batched{{1090695, 1, 1}, {2, 1, 2}}),
		"runs/Batch=1090695 on local: 1=1", "runs/Batch=2 on local: 1=2")
	expect(parquetOf(t, []rated{{1000, "a", 1, "w"}, {2000, "a", 1, "x"}, {1000, "b", 2, "y"}, {2000, "b", 2, "z"}}),
		"runs/Flavour=a on local: 1000=0.001 2000=0.002", "runs/Flavour=b on local: 1000=0.0005 2000=0.001")
	damaged := parquet.KeyValueMetadata("ARROW:schema", arrowSchema[:80])
	_, _, err := formats.Decode("runs.parquet", parquetOf(t, []numbers[int, int]{{1, 1}}, damaged), formats.Options{})
	expectBadInput(t, err, "damaged")
}

func TestParquetRefusals(t *testing.T) {
	t.Parallel()
	type noUnit struct{ Size, Time float64 }
	metadata := func(document string) []byte {
		return parquetOf(t, []numbers[int, int]{{1, 1}}, parquet.KeyValueMetadata("perfkit", document))
	}
	for want, data := range map[string][]byte{
		"row 2: size 1.7 is not a whole number": parquetOf(t, []numbers[float64, float64]{{1, 1}, {1.7, 1}}),
		"above the limit of 2^53":               parquetOf(t, []numbers[int64, float64]{{1<<53 + 1, 1}}),
		"row 1: a time of -1 s":                 parquetOf(t, []numbers[int, int]{{1, -1}}),
		`column "size": it holds STRING`:        parquetOf(t, []numbers[string, int]{{"1", 1}}),
		"states no unit":                        parquetOf(t, []noUnit{{1, 1}}),
		"upgrade perfkit":                       metadata(`{"version": 3, "curves": "otherwise"}`),
		"metadata is damaged":                   metadata(`{"version": 1, "curves": [{"setup": {"step": -1}}]}`),
	} {
		_, _, err := formats.Decode("runs.parquet", data, formats.Options{})
		expectBadInput(t, err, want)
	}
}

func TestWhatIsUnknownIsStoredAsNull(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "results.parquet")
	if err := formats.Write(path, everything()); err != nil {
		t.Fatal(err)
	}
	rows, err := parquet.ReadFile[struct {
		Wall *float64 `parquet:"wall_seconds"`
	}](path)
	if err != nil {
		t.Fatal(err)
	}
	for i, row := range rows {
		if (row.Wall != nil) != (i == 1) {
			t.Errorf("row %d has the wall time %v", i, row.Wall)
		}
	}
}

func TestMaxDetailsKeepsCauses(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"testdata/results-v1.parquet", "testdata/results-v1.csv"} {
		curves, _, err := formats.Read([]string{path}, formats.Options{MaxDetails: 1})
		if err != nil {
			t.Fatal(err)
		}
		if s := curves[0].Samples; s[1].Detail != nil || s[2].Detail.Cause == "" {
			t.Errorf("%s: details %+v and %+v", path, s[1].Detail, s[2].Detail)
		}
	}
}

func TestDamagedParquet(t *testing.T) {
	t.Parallel()
	whole := version1(t)
	for at := 4; at < len(whole); at += 7 {
		if _, _, err := formats.Decode("cut.parquet", whole[:at], formats.Options{}); !input.Is(err) {
			t.Fatalf("cut at byte %d: %v", at, err)
		}
		damaged := bytes.Clone(whole)
		damaged[at] ^= 0xff
		checkDecode(t, damaged)
	}
}

func TestHugeLengthsInParquetAreNotBelieved(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	whole := version1(t)
	footer := len(whole) - 8 - int(binary.LittleEndian.Uint32(whole[len(whole)-8:]))
	for i := range 100 {
		inPage, inFooter := bytes.Clone(whole), bytes.Clone(whole)
		copy(inPage[4+i:], binary.AppendVarint(nil, 1<<30-1))
		copy(inFooter[footer+i:], binary.AppendUvarint([]byte{0xfc}, 1<<24)) // a list of so many structs
		checkDecode(t, inPage)
		checkDecode(t, inFooter)
	}
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; spent >= 1<<30 {
		t.Errorf("allocated %d MiB", spent>>20)
	}
}

func FuzzParquet(f *testing.F) {
	f.Add(version1(f))
	f.Add(parquetOf(f, []numbers[*int32, float32]{{new(int32(1)), 1}, {nil, 2}}))
	f.Fuzz(checkDecode)
}
