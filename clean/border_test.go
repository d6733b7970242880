package clean

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
)

// walled is a function of parameters from 1 to 4Ki that fails in places.
type walled struct {
	name   string
	params int
	status func(x []float64) datasets.Status
	time   func(x []float64) float64 // nil for a constant
}

func when(failed bool, status datasets.Status) datasets.Status {
	if failed {
		return status
	}
	return datasets.OK
}

func product(x []float64) datasets.Status { return when(x[0]*x[1] > 260e3, datasets.OutOfMemory) }

func attention(x []float64) float64 { return 1e-3 + 1e-9*x[0]*x[1]*x[1] + 1e-6*x[1]*x[2] }

var walledFunctions = []walled{
	{name: "product", params: 2, status: product},
	{name: "product among six", params: 6, status: product},
	{name: "one parameter", params: 3,
		status: func(x []float64) datasets.Status { return when(x[1] > 500, datasets.Error) }},
	{name: "small values", params: 3, status: func(x []float64) datasets.Status { return when(x[2] < 8, datasets.Error) }},
	{name: "three matrices", params: 3, status: func(x []float64) datasets.Status {
		return when(x[0]*x[1]+x[1]*x[2]+x[0]*x[2] > 3e5, datasets.OutOfMemory)
	}},
	{name: "shared out", params: 3, status: func(x []float64) datasets.Status {
		return when(x[0]*x[1]/x[2] > 5e3, datasets.OutOfMemory)
	}},
	{name: "two limits", params: 2, status: func(x []float64) datasets.Status {
		return when(x[0] > 1000 || x[1] > 300, datasets.Error)
	}},
	{name: "two causes", params: 3, status: func(x []float64) datasets.Status {
		return max(product(x), when(x[2] < 4, datasets.Error))
	}},
	{name: "time-out", params: 3, time: attention, status: func(x []float64) datasets.Status {
		return when(attention(x) > 0.3, datasets.Timeout)
	}},
}

func (w walled) names() datasets.Params {
	return datasets.Params{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}, {Name: "f"}}[:w.params]
}

// run calls the function once at each of n scattered points. A share of the calls fails by chance.
func (w walled) run(n int, chance float64, seed uint64) (samples []datasets.Sample) {
	random := rand.New(rand.NewPCG(seed, 7))
	for range n {
		s, x := datasets.Sample{At: &datasets.Point{}, Seconds: 1}, make([]float64, w.params)
		for i := range x {
			x[i] = math.Round(math.Pow(4096, random.Float64()))
			s.At[i] = int64(x[i])
		}
		if w.time != nil {
			s.Seconds = w.time(x) * math.Exp(0.03*random.NormFloat64())
		}
		s.Status = w.status(x)
		if random.Float64() < chance {
			s.Status = datasets.Error
		}
		samples = append(samples, s)
	}
	return samples
}

// judge returns the shares of new points that a border gets wrong, and of which it knows nothing.
func (w walled) judge(b *Border) (wrong, unknown float64) {
	const points = 1000
	for _, s := range w.run(points, 0, 1000) {
		switch side := b.At(*s.At).Side; {
		case side == Unknown:
			unknown += 1.0 / points
		case (side == Fails) != s.Status.Failed():
			wrong += 1.0 / points
		}
	}
	return wrong, unknown
}

func TestABorderIsSeldomWrongAtNewPoints(t *testing.T) {
	const seeds = 4
	for _, w := range walledFunctions {
		for _, c := range []struct {
			points                 int
			chance, wrong, unknown float64
		}{{60, 0, 0.02, 0.2}, {400, 0.02, 0.01, 0.06}} {
			var wrong, unknown float64
			for seed := range uint64(seeds) {
				a, b := w.judge(NewBorder(w.run(c.points, c.chance, seed), w.names()))
				wrong, unknown = wrong+a/seeds, unknown+b/seeds
			}
			t.Logf("%-18s %3d points: %.1f%% wrong, %4.1f%% not known %q", w.name, c.points, 100*wrong, 100*unknown,
				NewBorder(w.run(c.points, c.chance, 0), w.names()).Lines())
			if wrong > c.wrong || unknown > c.unknown {
				t.Errorf("%s from %d points: %.3f wrong and %.3f not known", w.name, c.points, wrong, unknown)
			}
		}
	}
}

func TestABorderReadsAsItsCause(t *testing.T) {
	grid := func(status func(x []float64) datasets.Status, values ...int64) (samples []datasets.Sample) {
		for _, a := range values {
			for _, b := range values {
				sample := datasets.Sample{At: &datasets.Point{a, b}, Seconds: 1, Status: status([]float64{float64(a), float64(b)})}
				samples = append(samples, sample, sample, sample)
			}
		}
		return samples
	}
	params := datasets.Params{{Name: "batch"}, {Name: "seq"}}
	for want, samples := range map[string][]datasets.Sample{
		"runs out of memory where batch·seq is above 256k": grid(product,
			1, 10, 64, 256, 280, 1000, 4000),
		"runs out of memory where batch·seq is 1Mi or above, and works up to 64Ki": grid(product, 1, 16, 256, 4096),
		"fails where seq is below 8": grid(func(x []float64) datasets.Status { return when(x[1] < 8, datasets.Error) },
			1, 7, 8, 100, 1000),
		"fails at batch=100,seq=10": grid(func(x []float64) datasets.Status {
			return when(x[0] == 100 && x[1] == 10, datasets.Error)
		}, 1, 10, 100, 1000),
	} {
		if got := NewBorder(samples, params).Lines(); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFailuresByChanceGoToTheRate(t *testing.T) {
	steady := walled{params: 3, status: func([]float64) datasets.Status { return datasets.OK }}
	for seed := range uint64(20) {
		lone := steady.run(60, 0, seed)
		lone[0].Status = datasets.Error
		for _, samples := range [][]datasets.Sample{lone, steady.run(300, 0.1, seed)} {
			b := NewBorder(samples, steady.names())
			if wrong, unknown := steady.judge(b); wrong > 0 || unknown > 0.15 {
				t.Errorf("seed %d, %d calls: %q leaves %.3f wrong and %.3f not known",
					seed, len(samples), b.Lines(), wrong, unknown)
			}
		}
	}
	samples := walledFunctions[0].run(2000, 0.05, 1)
	if rate := NewBorder(samples, walledFunctions[0].names()).Failures(samples).Rate(); math.Abs(rate-0.05) > 0.015 {
		t.Errorf("the rate beside a wall is %.3f, want 0.05", rate)
	}
}

func TestAWallThatNoiseBlursHasABand(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	blurred := walled{params: 2, status: func(x []float64) datasets.Status {
		return when(x[0]*x[1]*math.Exp(0.1*random.NormFloat64()) > 1e5, datasets.OutOfMemory)
	}}
	samples := blurred.run(100_000, 0, 1)
	b := NewBorder(samples, blurred.names())
	for seq, want := range map[int64]Side{600: Works, 1000: Unknown, 1700: Fails} {
		if got := b.At(datasets.Point{100, seq}).Side; got != want {
			t.Errorf("at 100 × %d the side is %d, want %d: %q", seq, got, want, b.Lines())
		}
	}
	if rate := b.Failures(samples).Rate(); rate > 0.001 {
		t.Errorf("%.4f of the calls are left to chance", rate)
	}
}

func TestABorderAgreesWithItsRunsAndSurvivesStorage(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		w := rapid.SampledFrom(walledFunctions).Draw(t, "function")
		samples := w.run(rapid.IntRange(1, 40).Draw(t, "points"), rapid.SampledFrom([]float64{0, 0.3, 1}).Draw(t, "chance"),
			rapid.Uint64().Draw(t, "seed"))
		b := NewBorder(samples, w.names())
		var stored *Border
		if err := json.Unmarshal(testkit.Must(json.Marshal(b)), &stored); err != nil || !reflect.DeepEqual(b, stored) {
			t.Fatalf("stored as %+v (%v), was %+v", stored, err, b)
		}
		if err := b.Check(w.names()); err != nil {
			t.Fatal(err)
		}
		for _, s := range samples {
			if v := b.At(*s.At); !s.Status.Failed() && v.Side == Fails {
				t.Fatalf("%v worked, but %s", *s.At, v)
			}
		}
	})
}

func BenchmarkBorder(b *testing.B) {
	w := walledFunctions[4]
	for name, samples := range map[string][]datasets.Sample{"64": w.run(64, 0, 1), "100k": w.run(100_000, 0.01, 1)} {
		border := NewBorder(samples, w.names())
		b.Run("learn "+name, func(b *testing.B) {
			for b.Loop() {
				NewBorder(samples, w.names())
			}
		})
		b.Run("verdict "+name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				border.At(*samples[i%len(samples)].At)
			}
		})
	}
}
