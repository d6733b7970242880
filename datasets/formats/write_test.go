package formats_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/testkit"
)

// everything sets every field that a file stores. testdata/results-v1.* hold it as version 1 wrote it.
func everything() []datasets.Curve {
	start := time.Date(2026, 5, 3, 9, 30, 0, 123456789, time.UTC)
	return []datasets.Curve{
		{Function: "=sum(n)", Target: "gpu, \"big\"", Samples: []datasets.Sample{
			{Size: 64, Seconds: 0.5, Status: datasets.Warmup},
			{Size: 64, Seconds: 1.0 / 3, Detail: &datasets.Detail{
				Start: start, WallSeconds: 0.34, CPUSeconds: 0.31, PeakBytes: 5 << 30, Timer: datasets.TimedByFunction,
			}},
			{Size: 1 << 53, Status: datasets.OutOfMemory, Detail: &datasets.Detail{Cause: "killed\n  at line 3\n"}},
			{Size: 128, Status: datasets.Timeout},
			{Size: 192, Status: datasets.Error},
		}, Setup: datasets.Setup{
			Step: 64, Work: datasets.Work{Power: 1.5, Log: true}, ObjectiveSeconds: 0.25, USDPerHour: new(0.0),
			ColdStartSeconds: 2,
			Provenance: datasets.Provenance{
				Machine: "8 cores", Command: "./sum", Image: "sha256:ab", Resources: "1 GPU", Simulated: "PoCL",
				QueueWaitSeconds: 7, Stopped: "accurate", Fingerprint: "f1",
			},
		}},
		{Function: "not yet run", Target: "cpu", Setup: datasets.Setup{USDPerHour: new(0.144)}},
		{Function: "größe", Target: "cpu", Samples: []datasets.Sample{{Size: 1, Seconds: 1e-9}}},
	}
}

func TestTheWaitForACoreIsStored(t *testing.T) {
	curves := everything()
	curves[0].Samples[1].Detail.WaitedSeconds, curves[0].Samples[1].Detail.StolenSeconds = 0.02, 0.01
	for _, name := range []string{"r.csv", "r.parquet"} {
		path := filepath.Join(t.TempDir(), name)
		if err := formats.Write(path, curves); err != nil {
			t.Fatal(err)
		}
		expectFile(t, path, curves)
	}
}

func onlySamples(curves []datasets.Curve) (kept []datasets.Curve) {
	for _, curve := range curves {
		if len(curve.Samples) > 0 {
			own := datasets.Curve{Function: curve.Function, Target: curve.Target, Samples: curve.Samples}
			for _, p := range curve.Setup.Params {
				own.Setup.Params = append(own.Setup.Params, datasets.Param{Name: p.Name})
			}
			kept = append(kept, own)
		}
	}
	return kept
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func expectFile(t fataler, path string, want []datasets.Curve) {
	t.Helper()
	got, _, err := formats.Read([]string{path}, formats.Options{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	if formats.IsCSV(path) {
		want = onlySamples(want)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", path, diff)
	}
}

func roundTrip(t fataler, dir string, curves []datasets.Curve) {
	t.Helper()
	for _, name := range []string{"results.parquet", "results.csv"} {
		if err := formats.Write(filepath.Join(dir, name), curves); err != nil {
			t.Fatalf("%v", err)
		}
		expectFile(t, filepath.Join(dir, name), curves)
	}
}

func TestRoundTrip(t *testing.T) {
	t.Parallel()
	roundTrip(t, t.TempDir(), everything())
	roundTrip(t, t.TempDir(), nil)
	quoting := datasets.Sample{Size: 1, Status: datasets.Error,
		Detail: &datasets.Detail{Cause: "exit status 1\ngoos: linux\nFAIL"}}
	roundTrip(t, t.TempDir(), []datasets.Curve{{Function: "f", Target: "0,1",
		Samples: []datasets.Sample{quoting, {Size: 1, Seconds: 1.375}}}})
	if !testing.Short() {
		roundTrip(t, t.TempDir(), manyCurves(7, 30_000))
	}
}

func TestRoundTripOfAnyNamesAndNumbers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab1.,;|\t\n \"'=+-@#é\u00a0(")), 1, 6, -1)
	sample := rapid.Custom(func(t *rapid.T) datasets.Sample {
		s := datasets.Sample{
			Size:    rapid.Int64Range(1, 1<<53).Draw(t, "size"),
			Seconds: rapid.Float64Range(math.SmallestNonzeroFloat64, 1e9).Draw(t, "seconds"),
			Status:  datasets.Status(rapid.IntRange(0, 4).Draw(t, "status")),
		}
		if rapid.Bool().Draw(t, "detailed") {
			s.Detail = &datasets.Detail{Cause: text.Draw(t, "cause"), WallSeconds: s.Seconds}
		}
		return s
	})
	curve := rapid.Custom(func(t *rapid.T) datasets.Curve {
		return datasets.Curve{
			Function: text.Draw(t, "function"), Target: text.Draw(t, "target"),
			Samples: rapid.SliceOfN(sample, 1, 4).Draw(t, "samples"),
		}
	})
	testkit.Check(t, func(t *rapid.T) {
		name := func(c datasets.Curve) [2]string { return [2]string{c.Function, c.Target} }
		roundTrip(t, dir, rapid.SliceOfNDistinct(curve, 0, 4, name).Draw(t, "curves"))
	})
}

func TestVersion1FilesOpenWhole(t *testing.T) {
	t.Parallel()
	expectFile(t, "testdata/results-v1.parquet", everything())
	expectFile(t, "testdata/results-v1.csv", everything())
}

func TestWriteRefusesAnUnknownExtension(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "results.xlsx")
	if err := formats.Write(path, everything()); !input.Is(err) {
		t.Errorf("error %v, want bad input", err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("a file was written")
	}
}

func TestLostInCSV(t *testing.T) {
	t.Parallel()
	if lost := formats.LostInCSV(everything()); !strings.Contains(lost, "step, work, objective, prices, cold-start") {
		t.Errorf("lost %q", lost)
	}
	if lost := formats.LostInCSV(onlySamples(everything())); lost != "" {
		t.Errorf("lost %q of curves with no setup", lost)
	}
}

func TestLogIsReadableWhileOpenAndContinues(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "calls.csv")
	want := datasets.Curve{Function: "=f", Target: "cpu"}
	sample := everything()[0].Samples[1]
	for range 2 {
		log, err := formats.OpenLog(path)
		if err != nil {
			t.Fatal(err)
		}
		var writers sync.WaitGroup
		for range 20 {
			want.Samples = append(want.Samples, sample)
			writers.Go(func() {
				if err := log.Append("=f", "cpu", sample); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		expectFile(t, path, []datasets.Curve{want})
		if err := log.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLogLeavesOtherFilesAlone(t *testing.T) {
	t.Parallel()
	whole, _ := os.ReadFile("testdata/results-v1.csv")
	for content, cause := range map[string]string{
		"size,seconds\n1,2\n": "other columns", string(whole[:len(whole)-9]): "cut short",
	} {
		path := testkit.File(t, "calls.csv", content)
		_, err := formats.OpenLog(path)
		expectBadInput(t, err, cause)
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("the file became %q", after)
		}
	}
}

// manyCurves makes noisy runs at 16 sizes a curve.
func manyCurves(curves, rows int) []datasets.Curve {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]datasets.Curve, curves)
	for c := range all {
		all[c] = datasets.Curve{Function: fmt.Sprint("kernel", c/4), Target: fmt.Sprint("machine", c%4)}
		all[c].Samples = make([]datasets.Sample, rows/curves)
		for i := range all[c].Samples {
			size := int64(1024) << (16 * i / len(all[c].Samples))
			all[c].Samples[i] = datasets.Sample{Size: size,
				Seconds: (1e-5 + 1e-9*float64(size)) * math.Exp(0.03*random.NormFloat64())}
		}
	}
	return all
}

func expectBadInput(t *testing.T, err error, cause string) {
	t.Helper()
	if !input.Is(err) || !strings.Contains(err.Error(), cause) {
		t.Errorf("error %v, want bad input that says %q", err, cause)
	}
}
