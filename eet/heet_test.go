package eet

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/internal/testkit"
)

var never = math.Inf(1)

func matrixOf(rows ...[]float64) *Matrix {
	return &Matrix{TaskTypes: numbered("t", len(rows)), MachineTypes: numbered("m", len(rows[0])), Seconds: rows}
}

func same[T any](t *testing.T, what string, got, want T, tolerance float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(tolerance, 0), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestFiguresWorkedByHand(t *testing.T) {
	t.Parallel()
	// The mean times are 3 and 1.5. Routed, m0 takes all of t0 and a part q of t1:
	// T(1 + 2q) = 3 and T(1 - q) = 2.
	s := System{matrixOf([]float64{2, 2}, []float64{4, 1}), Fleet{3, 1}, Mix{0.5, 0.5}}
	same(t, "score", s.Score(), Score{Throughput: 5. / 3, HEETSeconds: 2.4, SHEETSeconds: 0.6}, 1e-12)
	same(t, "phased", s.PhasedThroughput(), 1/(0.5/2+0.5/1.75), 1e-12)
	same(t, "routing", testkit.Must(s.Route()),
		Routing{7. / 3, [][]float64{{1, 0}, {1. / 7, 6. / 7}}, []float64{1, 1}}, 1e-9)
}

func TestCellThatCannotRun(t *testing.T) {
	t.Parallel()
	s := System{matrixOf([]float64{1, 1}, []float64{never, 2}), Fleet{1, 1}, Mix{0.5, 0.5}}
	same(t, "one queue", s.Score(), Score{Throughput: 1, HEETSeconds: 2, SHEETSeconds: 1}, 1e-12)
	same(t, "routed", testkit.Must(s.Route()).Throughput, 1, 1e-9)

	s.Mix = Mix{1, 0}
	same(t, "outside the mix", s.Score().Throughput, 2, 0)

	s.Mix, s.Fleet = Mix{0.5, 0.5}, Fleet{1, 0}
	same(t, "stranded", s.Stranded(), []string{"t1"}, 0)
	same(t, "throughputs", []float64{s.Score().Throughput, s.PhasedThroughput(), testkit.Must(s.Route()).Throughput},
		[]float64{0, 0, 0}, 0)
	same(t, "makespan", s.ExpectedMakespanSeconds(10), never, 0)
}

func TestDrainOfEqualMachines(t *testing.T) {
	t.Parallel()
	// The times left are uniform, and the longest of n is n/(n+1) of a task.
	for _, n := range []int{1, 2, 7, 1000, 1_000_000} {
		s := System{matrixOf([]float64{3}), Fleet{n}, Mix{1}}
		same(t, "drain", s.ExpectedMakespanSeconds(10*n), 30+3*(float64(n)/float64(n+1)-0.5), 1e-9)
	}
}

func TestSmallBagTakesItsLongestTask(t *testing.T) {
	t.Parallel()
	s := System{matrixOf([]float64{1, 50}, []float64{3, 50}), Fleet{100, 5}, Mix{0.5, 0.5}}
	same(t, "one task", s.ExpectedMakespanSeconds(1), 2, 1e-12)
	same(t, "two tasks", s.ExpectedMakespanSeconds(2), 2.5, 1e-12)
	same(t, "one on a slow machine", s.ExpectedMakespanSeconds(101), 50, 1e-12)
}

// playBag hands random tasks to whichever machine is free first.
func playBag(r *rand.Rand, s System, tasks int) float64 {
	types := repeated(s.Fleet)
	busy := make([]float64, len(types))
	for range tasks {
		free := floats.MinIdx(busy)
		busy[free] += s.Matrix.Seconds[r.IntN(len(s.Mix))][types[free]]
	}
	return slices.Max(busy)
}

func TestExpectedMakespanMatchesPlayedBags(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(7, 8))
	for range 10 {
		s, played := randomSystem(r, "similar", 5, 4), 0.0
		for range 400 {
			played += playBag(r, s, 300) / 400
		}
		same(t, "makespan", s.ExpectedMakespanSeconds(300), played, 0.02)
	}
}

func TestCalibrationRecoversAnOverhead(t *testing.T) {
	t.Parallel()
	m := matrixOf([]float64{0.08, 0.01}, []float64{0.5, 0.02})
	runsOf := func(truth *Matrix) (runs []Run) {
		for _, fleet := range []Fleet{{1, 0}, {4, 1}, {0, 3}} {
			runs = append(runs, Run{fleet, 500, System{truth, fleet, m.EvenMix()}.ExpectedMakespanSeconds(500)})
		}
		return runs
	}
	slower := testkit.Must(Calibrate(m, m.EvenMix(), runsOf(m.WithOverhead(0.004))))
	same(t, "overhead", slower.OverheadSeconds, 0.004, 1e-6)
	if slower.Error > 1e-6 || slower.ErrorBefore < 0.1 || slower.RunsFaster {
		t.Errorf("got %+v", slower)
	}
	if faster := testkit.Must(Calibrate(m, m.EvenMix(), runsOf(m.WithOverhead(-0.004)))); faster.OverheadSeconds != 0 ||
		!faster.RunsFaster {
		t.Errorf("runs that beat the matrix gave %+v", faster)
	}
}

func TestNamesMayHoldCommasAndEqualsSigns(t *testing.T) {
	t.Parallel()
	m := &Matrix{MachineTypes: []string{"cpus=2,mem=4", "cpus=2", "a b"}}
	fleet := testkit.Must(m.ParseFleet("cpus=2,mem=4=7, cpus=2=1,a b = 3,"))
	same(t, "fleet", fleet, Fleet{7, 1, 3}, 0)
	same(t, "written and read", testkit.Must(m.ParseFleet(m.FormatFleet(fleet))), fleet, 0)
}

func BenchmarkExpectedMakespan(b *testing.B) {
	for _, tasks := range []int{20, 500, 5000} {
		s := randomSystem(rand.New(rand.NewPCG(1, 2)), "inconsistent", tasks, 30)
		b.Run(strconv.Itoa(tasks)+"x30", func(b *testing.B) {
			for b.Loop() {
				s.ExpectedMakespanSeconds(100_000)
			}
		})
	}
}

func TestOneQueueWithMachinesThatRunPartOfTheMix(t *testing.T) {
	t.Parallel()
	m := matrixOf([]float64{0.5, 0.05, 0.1}, []float64{0.2, 0.1, never}, []float64{0.3, never, 0.6})
	for want, fleet := range map[float64]Fleet{
		15:       {1, 1, 1}, // only the first and the last can run the third type: 3 × (1/0.3 + 1/0.6)
		20:       {2, 1, 0}, // both groups keep pace exactly, where the power method is slowest
		130. / 3: {0, 2, 9}, // the nine take all of the third type, and what they can of the first
	} {
		same(t, m.FormatFleet(fleet), System{m, fleet, m.EvenMix()}.Score().Throughput, want, 1e-9)
	}
}
