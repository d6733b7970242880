package model

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/testkit"
)

var matmul = synthetic.Surface{
	Name: "matmul",
	Params: datasets.Params{
		{Name: "m", Min: 8, Max: 4096}, {Name: "n", Min: 8, Max: 4096}, {Name: "k", Min: 8, Max: 4096},
	},
	Seconds: func(p datasets.Point) float64 { return 4e-6 + 2.5e-13*p.Product() },
}

// unseen returns points of the box that [synthetic.Surface.Curve] does not visit.
func unseen(s synthetic.Surface, count int) []datasets.Point {
	const visited = 500
	return s.Params.Box().Fill(visited + count)[visited:]
}

func TestAnExactSurfaceGivesItsFormula(t *testing.T) {
	t.Parallel()
	m := fitAll(t, Options{}, matmul.Curve("gpu", 40, 1, 0, 1))[0]
	if m.Formula != "4 µs + 250 fs × m·n·k" {
		t.Errorf("the formula is %s", m.Formula)
	}
	for _, p := range unseen(matmul, 200) {
		if e := m.At(p); e.Evidence != Works || math.Abs(e.Seconds/matmul.Seconds(p)-1) > 0.01 {
			t.Fatalf("at %v it gives %+v, want %g s", p.Values(), e, matmul.Seconds(p))
		}
	}
	if e := m.At(datasets.Point{8192, 64, 64}); !e.Extrapolated || e.Evidence != Unmeasured {
		t.Errorf("outside the box it gives %+v", e)
	}
}

func TestIntervalsOfSurfacesHoldNineRunsInTen(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		points, runs int
		noise        float64
	}{{24, 1, 0.03}, {64, 5, 0.03}, {64, 1, 0.15}, {400, 1, 0.05}} {
		random, inside, all := seeded(2), 0.0, 0.0
		for _, s := range synthetic.Surfaces(14, 7) {
			m := fitAll(t, Options{}, s.Curve("t", c.points, c.runs, c.noise, 1))[0]
			for _, p := range unseen(s, 100) {
				run, _ := s.Call(p, c.noise, random)
				if predicted := m.At(p).Prediction(); predicted.Low <= run.Seconds && run.Seconds <= predicted.High {
					inside++
				}
				all++
			}
		}
		if inside/all < 0.85 || inside/all > 0.97 {
			t.Errorf("%+v: %.1f%% of the runs are inside", c, 100*inside/all)
		}
	}
}

func TestParametersThatAlwaysChangedTogetherLeaveTheRestUnmeasured(t *testing.T) {
	t.Parallel()
	curve := datasets.Curve{Function: "f", Target: "t", Setup: datasets.Setup{Params: matmul.Params[:2]}}
	for side := int64(8); side <= 4096; side += side / 4 {
		curve.Samples = append(curve.Samples, datasets.Sample{At: &datasets.Point{side, side}, Seconds: float64(side * side)})
	}
	m := fitAll(t, Options{}, curve)[0]
	if m.At(datasets.Point{100, 100}).Evidence != Works || m.At(datasets.Point{2000, 10}).Evidence != Unmeasured {
		t.Error("only the diagonal should count as measured")
	}
	if !strings.Contains(fmt.Sprint(m.Warnings), "m and n change together") {
		t.Errorf("the warnings are %q", m.Warnings)
	}
}

func TestAStallAndChanceFailuresDoNotBendASurface(t *testing.T) {
	t.Parallel()
	curve := matmul.Curve("gpu", 60, 10, 0.01, 1)
	curve.Samples[123].Seconds *= 50
	for i := 4; i < len(curve.Samples); i += 10 {
		curve.Samples[i].Status, curve.Samples[i].Seconds = datasets.Error, 0
	}
	m, stalled := fitAll(t, Options{}, curve)[0], curve.Samples[123].Point()
	e := m.At(stalled)
	if math.Abs(e.Seconds/matmul.Seconds(stalled)-1) > 0.03 || math.Abs(e.Failures.Rate()-0.1) > 0.02 {
		t.Errorf("it gives %g s and a failure rate of %g, want %g and 0.1",
			e.Seconds, e.Failures.Rate(), matmul.Seconds(stalled))
	}
	if len(m.Dropped) != 1 || *m.Dropped[0].At != stalled {
		t.Errorf("it dropped %+v", m.Dropped)
	}
}

func TestMemoryAndEnergyAreModelledWithABound(t *testing.T) {
	t.Parallel()
	bytes := func(p datasets.Point) float64 { return 2e6 + 8*float64(p[0]*p[1]+p[1]*p[2]) }
	curve, random := matmul.Curve("gpu", 60, 3, 0.01, 1), seeded(3)
	for i := range curve.Samples {
		s := &curve.Samples[i]
		s.Detail.PeakBytes, s.Detail.Joules = int64(bytes(s.Point())*(1+0.02*random.NormFloat64())), 300*s.Seconds
	}
	m, under := fitAll(t, Options{}, curve)[0], 0
	for _, p := range unseen(matmul, 400) {
		memory, energy := m.Memory.At(p), m.Energy.At(p)
		if math.Abs(memory.Expected/bytes(p)-1) > 0.05 || math.Abs(energy.Expected/300/matmul.Seconds(p)-1) > 0.05 {
			t.Fatalf("at %v it gives %+v bytes and %+v J", p.Values(), memory, energy)
		}
		if bytes(p)*(1+0.02*random.NormFloat64()) <= memory.High {
			under++
		}
	}
	if under < 368 || under == 400 {
		t.Errorf("%d of 400 runs are under the bound, want about 95%%", under)
	}
}

func TestTheMemoryBoundOfAFewSizesHolds(t *testing.T) {
	t.Parallel()
	random := seeded(4)
	for name, c := range map[string]struct {
		bytes  func(size float64) float64
		widest float64
	}{
		"line":     {func(size float64) float64 { return 2e6 + 8*size }, 1.2},
		"square":   {func(size float64) float64 { return 2e6 + size*size/1e5 }, 1.2},
		"n log n":  {func(size float64) float64 { return 2e6 + size*math.Log(size) }, 1.2},
		"doubling": {func(size float64) float64 { return 2e6 + 8*math.Exp2(math.Ceil(math.Log2(size))) }, 2},
		"capped":   {func(size float64) float64 { return 2e6 + 8*min(size, 3e6) }, 2},
	} {
		under, width := 0, 0.0
		for range 20 {
			curve := datasets.Curve{Function: "f", Target: "t"}
			for i := range 7 * 2 {
				size := 1e5 * math.Pow(200, (float64(i/2)+0.5*random.Float64())/6)
				if i%2 == 1 {
					size = float64(curve.Samples[i-1].Size)
				}
				peak := &datasets.Detail{PeakBytes: int64(c.bytes(size) * (1 + 0.01*random.NormFloat64()))}
				curve.Samples = append(curve.Samples, datasets.Sample{Size: int64(size), Seconds: size / 1e6, Detail: peak})
			}
			m := fitAll(t, Options{}, curve)[0]
			for range 50 {
				size := 2e5 * math.Pow(100, random.Float64())
				high := m.Memory.At(datasets.Point{int64(size)}).High
				width += high / c.bytes(size) / 1000
				if c.bytes(size) <= high {
					under++
				}
			}
		}
		if under < 900 || width > c.widest {
			t.Errorf("%s: %d of 1,000 sizes are under the bound, which is %.2f times the truth", name, under, width)
		}
	}
}

func TestTooLittleToLearnSeveralParametersIsRefused(t *testing.T) {
	t.Parallel()
	still := matmul.Curve("gpu", 20, 1, 0, 1)
	for i := range still.Samples {
		still.Samples[i].At[1] = 64
	}
	few := matmul.Curve("gpu", 12, 1, 0, 1)
	few.Samples = few.Samples[8:]
	for want, curve := range map[string]datasets.Curve{
		"the parameter n is 64 in every run": still, "3 parameters need at least 5": few,
	} {
		if err := CheckParams([]datasets.Curve{curve}); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestASurfaceSurvivesItsFileAndDamageIsRefused(t *testing.T) {
	t.Parallel()
	walled := matmul.OutOfMemory(0.3)
	models := fitAll(t, Options{}, walled.Curve("small", 50, 2, 0.05, 1), matmul.Curve("large", 50, 2, 0.05, 2))
	path := filepath.Join(t.TempDir(), "models.json")
	if err := (&Set{VersionOf(models), models}).Save(path); err != nil {
		t.Fatal(err)
	}
	for i, m := range testkit.Must(Load(path)).Models {
		for _, p := range unseen(matmul, 100) {
			if got, want := m.At(p).Prediction(), models[i].At(p).Prediction(); got != want {
				t.Fatalf("at %v it gives %+v after saving, and %+v before", p.Values(), got, want)
			}
		}
	}
	// Whatever line is lost, the file is refused or still predicts.
	lines, random := strings.SplitAfter(string(testkit.Must(os.ReadFile(path))), "\n"), seeded(1)
	for range 200 {
		lost := random.IntN(len(lines))
		damaged := strings.Join(lines[:lost], "") + strings.Join(lines[lost+1:], "")
		if err := os.WriteFile(path, []byte(damaged), 0o666); err != nil {
			t.Fatal(err)
		}
		set, err := Load(path)
		for i := 0; err == nil && i < len(set.Models); i++ {
			if e := set.Models[i].At(datasets.Point{64, 64, 64}); !(e.Seconds > 0) {
				t.Errorf("without %q it gives %+v", lines[lost], e)
			}
		}
		if err != nil && !input.Is(err) {
			t.Errorf("without %q: %v", lines[lost], err)
		}
	}
}

func BenchmarkFitSurface(b *testing.B) {
	for _, points := range []int{64, 1000, 100_000} {
		b.Run(fmt.Sprint(points), func(b *testing.B) {
			curves := []datasets.Curve{synthetic.Surfaces(5, 1)[4].Curve("t", points, 1, 0.03, 1)}
			for b.Loop() {
				testkit.Must(Fit(curves, Options{}))
			}
		})
	}
}
