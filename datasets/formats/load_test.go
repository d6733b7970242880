package formats_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
)

func window(concurrency int) datasets.Load {
	return datasets.Load{
		Size: 64, Concurrency: concurrency, Start: time.Unix(int64(concurrency), 0).UTC(), Seconds: 2,
		Calls: 200_000, Failed: 3, Cause: "status 503", Latency: datasets.TimesOf([]float64{3e-5, 1e-5, 2e-5}),
	}
}

func writeLoads(t *testing.T, loads ...datasets.Load) string {
	curves, path := everything()[:1], filepath.Join(t.TempDir(), "r.parquet")
	curves[0].Loads = loads
	if err := formats.Write(path, curves); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadsAreStoredApartFromSamplesAndMergedOnce(t *testing.T) {
	t.Parallel()
	paths := []string{writeLoads(t, window(1), window(2)), writeLoads(t, window(2), window(4))}
	curves, _, err := formats.Read(paths, formats.Options{})
	want := everything()[:1]
	want[0].Loads = []datasets.Load{window(1), window(2), window(4)}
	if diff := cmp.Diff(want, curves); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
	if lost := formats.LostInCSV(curves); !strings.Contains(lost, "measurements under load") {
		t.Errorf("CSV is said to lose only this: %s", lost)
	}
}

func TestImpossibleLoadsAreRefused(t *testing.T) {
	t.Parallel()
	for cause, change := range map[string]func(*datasets.Load){
		"a concurrency from 1":  func(l *datasets.Load) { l.Concurrency = 0 },
		"needs a length":        func(l *datasets.Load) { l.Seconds = 0 },
		"do not add up":         func(l *datasets.Load) { l.Failed = l.Calls + 1 },
		"percentiles that rise": func(l *datasets.Load) { l.Latency.P99 = 1e-9 },
	} {
		load := window(2)
		change(&load)
		_, _, err := formats.Read([]string{writeLoads(t, load)}, formats.Options{})
		expectBadInput(t, err, cause)
	}
}

func TestTheTimeToTheFirstByteIsStored(t *testing.T) {
	t.Parallel()
	curves := everything()
	curves[0].Samples[1].Detail.FirstByteSeconds = 0.004
	for _, name := range []string{"r.csv", "r.parquet"} {
		path := filepath.Join(t.TempDir(), name)
		if err := formats.Write(path, curves); err != nil {
			t.Fatal(err)
		}
		expectFile(t, path, curves)
	}
}
