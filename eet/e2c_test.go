package eet

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/internal/testkit"
)

func TestE2CWorkloadSpellsNoDeadlineForJavaScript(t *testing.T) {
	t.Parallel()
	texts, _ := written(t, sample(), SaveOptions{Format: E2C, Tasks: 10})
	same(t, "tasks without a deadline", strings.Count(texts[2], ",Infinity\n"), 10, 0)
}

func readE2C(path string, unit float64) *Matrix {
	return testkit.Must(Read(path, ReadOptions{Unit: unit}))
}

func TestCannotRunSurvivesE2C(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "gaps.eet")
	testkit.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]float64{0, 1e-3, 1e-6, 1e-9}).Draw(t, "unit")
		longest := rapid.SampledFrom([]float64{1, 2.5}).Draw(t, "digits") *
			math.Pow10(rapid.IntRange(0, 7).Draw(t, "power"))
		want := matrixOf([]float64{0.5, never}, []float64{never, longest})
		testkit.Must(want.Save(path, SaveOptions{OutputUnit: unit, Tasks: 2}))
		got := readE2C(path, unit).Seconds
		if CanRun(got[0][1]) || CanRun(got[1][0]) || math.Abs(got[1][1]/longest-1) > 1e-12 {
			t.Fatalf("%v came back as %v", want.Seconds, got)
		}
	})
}

func TestLongTimesInE2CAreNotTakenForMarks(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "long.eet")
	for text, want := range map[string][]float64{"1e9,2e6": {1e9, 2e6}, "3e9,1": {3e9, 1}, "1e9,1e9": {1e9, 1e9}} {
		if err := os.WriteFile(path, []byte("task_type,a,b\nt,"+text+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		same(t, text, readE2C(path, 0).Seconds[0], want, 0)
	}
}

func TestHEFTNeedsTwoMachines(t *testing.T) {
	t.Parallel()
	m := &Matrix{TaskTypes: []string{"blur"}, MachineTypes: []string{"cpu"}, Seconds: [][]float64{{0.5}}}
	_, err := m.Save(filepath.Join(t.TempDir(), "out"), SaveOptions{Format: HEFT})
	testkit.WantBadInput(t, err, "Fleet=cpu=2")
	texts, _ := written(t, m, SaveOptions{Format: HEFT, Fleet: Fleet{2}})
	same(t, "bandwidths", texts[2], "P,cpu,cpu\ncpu,0,1\ncpu,1,0\n", 0)
}
