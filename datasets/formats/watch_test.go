package formats_test

import (
	"fmt"
	"testing"

	"github.com/perfkit/perfkit/datasets/formats"
)

// The first rows of a sorted file show one value of a parameter, and ids have more values than can be followed.
func TestAParameterIsFoundLateInALargeFile(t *testing.T) {
	t.Parallel()
	const rows = 40_000
	data := []byte("flavour,log,size,seconds\n")
	for i := range rows {
		data = fmt.Appendf(data, "%s,x%d,%d,%d\n", []string{"plain", "fancy"}[2*i/rows], i, 1+i%4, 1+i)
	}
	curves, summary, err := formats.Decode("runs.csv", data, formats.Options{})
	if err != nil || len(curves) != 2 || len(summary.Warnings) > 0 {
		t.Fatalf("%d curves, %q, %v", len(curves), summary.Warnings, err)
	}
	for c, name := range []string{"runs/flavour=plain", "runs/flavour=fancy"} {
		if curves[c].Function != name || len(curves[c].Samples) != rows/2 {
			t.Fatalf("%s has %d runs, want %s", curves[c].Function, len(curves[c].Samples), name)
		}
		for i, sample := range curves[c].Samples {
			if want := float64(1 + i + c*rows/2); sample.Seconds != want {
				t.Fatalf("run %d of %s took %g s, want %g", i, name, sample.Seconds, want)
			}
		}
	}
}
