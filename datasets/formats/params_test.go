package formats_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/testkit"
)

// everythingOfSeveral sets every field that version 2 adds. testdata/results-v2.* hold it as that version wrote it.
func everythingOfSeveral() []datasets.Curve {
	return []datasets.Curve{
		{Function: "infer", Target: "cpu-2cpu-level6", Samples: []datasets.Sample{
			{At: &datasets.Point{4, 300}, Seconds: 0.5, Detail: &datasets.Detail{PeakBytes: 1 << 30, Joules: 2.5}},
			{At: &datasets.Point{16, 1 << 53}, Status: datasets.OutOfMemory},
		}, Setup: datasets.Setup{
			Params: datasets.Params{
				{Name: "batch", Min: 1, Max: 16, Values: []int64{1, 4, 16}}, {Name: "size", Min: 32, Max: 1 << 53, Step: 4},
			},
			Settings:    []datasets.Setting{{Name: "cpus", Value: "2"}, {Name: "level", Value: "6"}},
			MemoryBytes: 2 << 30, ItemsParam: "batch",
		}},
		{Function: "sort", Target: "cpu", Samples: []datasets.Sample{{Size: 9, Seconds: 1}}, Setup: datasets.Setup{Items: 8}},
		{Function: "gemm", Target: "gpu", Samples: []datasets.Sample{{At: &datasets.Point{3, 2, 1}, Seconds: 2}},
			Setup: datasets.Setup{Params: datasets.Params{{Name: "n"}, {Name: "batch"}, {Name: "time"}}}},
		{Function: "not yet run", Target: "cpu", Setup: datasets.Setup{Params: datasets.Params{{Name: "a"}, {Name: "b"}}}},
	}
}

func TestVersion2FilesOpenWhole(t *testing.T) {
	t.Parallel()
	roundTrip(t, t.TempDir(), everythingOfSeveral())
	expectFile(t, "testdata/results-v2.parquet", everythingOfSeveral())
	expectFile(t, "testdata/results-v2.csv", everythingOfSeveral())
}

func TestOnlySeveralParametersMakeVersion2(t *testing.T) {
	t.Parallel()
	energetic := everything()
	energetic[0].Samples[1].Detail.Joules = 3
	for version, curves := range [][]datasets.Curve{energetic, everythingOfSeveral()} {
		dir := t.TempDir()
		roundTrip(t, dir, curves)
		data, _ := os.ReadFile(filepath.Join(dir, "results.parquet"))
		file, err := parquet.OpenFile(strings.NewReader(string(data)), int64(len(data)))
		if err != nil {
			t.Fatal(err)
		}
		if document, _ := file.Lookup("perfkit"); !strings.HasPrefix(document, fmt.Sprintf(`{"version":%d,`, version+1)) {
			t.Errorf("want version %d, got %.20s", version+1, document)
		}
	}
}

func TestRoundTripOfAnyParameters(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// Each of these has another role, or a unit, in other tables.
	name := rapid.SampledFrom(strings.Split("size,n,N,workers,batch,rows,time,duration,mb,ms,s,size (KiB),name,host,"+
		"error,run,seed,id,unit,work,rate,notes,date,total,max_rss,energy,état,-x,a b,a_b,ops/s,$x", ","))
	testkit.Check(t, func(t *rapid.T) {
		var curves []datasets.Curve
		for i := range rapid.IntRange(1, 3).Draw(t, "functions") {
			names := rapid.SliceOfNDistinct(name, 1, datasets.MaxParams, strings.ToLower).Draw(t, "names")
			curve := datasets.Curve{Function: fmt.Sprint("f", i), Target: "t"}
			for _, name := range names {
				if len(names) > 1 {
					curve.Setup.Params = append(curve.Setup.Params, datasets.Param{Name: name})
				}
			}
			for range rapid.IntRange(1, 3).Draw(t, "runs") {
				var point datasets.Point
				copy(point[:], rapid.SliceOfN(rapid.Int64Range(1, 1<<53), len(names), len(names)).Draw(t, "point"))
				sample := datasets.Sample{At: &point, Seconds: 0.5}
				if len(names) == 1 {
					sample.Size, sample.At = point[0], nil
				}
				curve.Samples = append(curve.Samples, sample)
			}
			curves = append(curves, curve)
		}
		roundTrip(t, dir, curves)
	})
}

func writeAll(t *testing.T, files ...[]datasets.Curve) (paths []string) {
	for i, curves := range files {
		paths = append(paths, filepath.Join(t.TempDir(), fmt.Sprint(i, ".parquet")))
		if err := formats.Write(paths[i], curves); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func TestMergingKeepsWhatWasAskedFor(t *testing.T) {
	t.Parallel()
	first := everythingOfSeveral()[:1]
	later := []datasets.Curve{{Function: "infer", Target: first[0].Target,
		Samples: []datasets.Sample{{At: &datasets.Point{18, 2}, Seconds: 0.1}},
		Setup: datasets.Setup{Params: datasets.Params{
			{Name: "size", Min: 6, Max: 60, Step: 6}, {Name: "batch", Min: 2, Max: 32, Values: []int64{2, 32}},
		}}}}
	got, _, err := formats.Read(writeAll(t, first, later), formats.Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := first
	want[0].Samples = append(want[0].Samples, datasets.Sample{At: &datasets.Point{2, 18}, Seconds: 0.1})
	want[0].Setup.Params = datasets.Params{
		{Name: "batch", Min: 1, Max: 32, Values: []int64{1, 2, 4, 16, 32}}, {Name: "size", Min: 6, Max: 1 << 53, Step: 2},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestMergingRefusesOtherSetups(t *testing.T) {
	t.Parallel()
	for cause, change := range map[string]func(*datasets.Setup){
		"but the parameters batch, size": func(s *datasets.Setup) { s.Params[1].Name = "seq" },
		"another set of settings":        func(s *datasets.Setup) { s.Settings[1].Value = "9" },
		"another memory limit":           func(s *datasets.Setup) { s.MemoryBytes /= 2 },
		"another number of items":        func(s *datasets.Setup) { s.ItemsParam, s.Items = "", 4 },
	} {
		other := everythingOfSeveral()
		change(&other[0].Setup)
		_, _, err := formats.Read(writeAll(t, everythingOfSeveral(), other), formats.Options{})
		expectBadInput(t, err, cause)
	}
}

func TestLogOfSeveralParameters(t *testing.T) {
	t.Parallel()
	path, curves := filepath.Join(t.TempDir(), "calls.csv"), everythingOfSeveral()
	for _, curve := range curves { // each continues the file
		log, err := formats.OpenLog(path, curves...)
		for _, sample := range curve.Samples {
			if err == nil {
				err = log.Append(curve.Function, curve.Target, sample)
			}
		}
		if err != nil || log.Close() != nil {
			t.Fatal(err)
		}
	}
	expectFile(t, path, curves)
	_, err := formats.OpenLog(path)
	expectBadInput(t, err, "other columns")
}

func TestAColumnAddedToResultsIsNamedInAWarning(t *testing.T) {
	t.Parallel()
	text := "function,target,m,n,k,threads,seconds,status,cause,parameters\nf,t,1,2,,4,0.5,ok,,\"m,n\"\n"
	_, summary, err := formats.Decode("t.csv", []byte(text), formats.Options{})
	if err != nil || len(summary.Warnings) != 1 || !strings.Contains(summary.Warnings[0], `no row lists "threads" among`) {
		t.Errorf("got %q, %v", summary.Warnings, err)
	}
}

func TestMemoryAndEnergyInTables(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		titles, cells string
		choice        formats.Choice
		want          datasets.Detail
		refused       string
	}{
		{titles: "peak_bytes,joules", cells: "4096,2.5", want: datasets.Detail{PeakBytes: 4096, Joules: 2.5}},
		{titles: "Peak memory (MiB),Energy (mJ)", cells: "1.5,500", want: datasets.Detail{PeakBytes: 3 << 19, Joules: 0.5}},
		{titles: "max_rss_kb,energy_j", cells: "8,3", want: datasets.Detail{PeakBytes: 8 << 10, Joules: 3}},
		{titles: "MaxRSS,energy", cells: "2 GB,1 Wh", want: datasets.Detail{PeakBytes: 2 << 30, Joules: 3600}},
		{titles: "Peak Memory (Mi B),Joules", cells: "1,3", want: datasets.Detail{PeakBytes: 1 << 20, Joules: 3}},
		{titles: "max_rss,energy", cells: "8,3"},     // no unit
		{titles: "memory (MB),watts", cells: "8,30"}, // as likely the limit; no energy
		{titles: "peak_bytes", cells: "lost"},
		{titles: "memory (MB)", cells: "8", choice: formats.Choice{Role: "memory", Title: "memory"},
			want: datasets.Detail{PeakBytes: 8 << 20}},
		{titles: "rss", cells: "8", choice: formats.Choice{Role: "memory", Title: "rss (KiB)"},
			want: datasets.Detail{PeakBytes: 8 << 10}},
		{titles: "used", cells: "8", choice: formats.Choice{Role: "energy", Title: "used (kJ)"},
			want: datasets.Detail{Joules: 8000}},
		{titles: "rss", cells: "8", choice: formats.Choice{Role: "memory", Title: "rss"}, refused: "no unit of memory"},
		{titles: "rss_mb", cells: "-8", choice: formats.Choice{Role: "memory", Title: "rss_mb"},
			refused: `t.csv:2: "-8" in column "rss_mb" is not an amount of memory`},
	} {
		guide := &formats.Guide{}
		if c.choice.Role != "" {
			guide.Choices = []formats.Choice{c.choice}
		}
		text := "size,seconds," + c.titles + "\n10,0.5," + c.cells + "\n"
		curves, _, err := formats.Decode("t.csv", []byte(text), formats.Options{Guide: guide})
		if c.refused != "" {
			expectBadInput(t, err, c.refused)
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", c.titles, err)
		}
		var got datasets.Detail
		if detail := curves[0].Samples[0].Detail; detail != nil {
			got = *detail
		}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.titles, got, c.want)
		}
	}
}

// BenchmarkReadPoints reads 100,000 scattered points of three parameters.
func BenchmarkReadPoints(b *testing.B) {
	random, text := rand.New(rand.NewPCG(1, 2)), []byte("m,n,k,seconds\n")
	for range 100_000 {
		text = fmt.Appendf(text, "%d,%d,%d,%.6g\n",
			1+random.IntN(1<<14), 1+random.IntN(1<<14), 1+random.IntN(1<<14), random.ExpFloat64())
	}
	for b.Loop() {
		if _, _, err := formats.Decode("t.csv", text, formats.Options{Params: []string{"m", "n", "k"}}); err != nil {
			b.Fatal(err)
		}
	}
}
