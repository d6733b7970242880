package sampling

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
)

// attention takes 1 ms to 11 s.
var attention = synthetic.Surface{
	Params: datasets.Params{{Name: "batch", Min: 1, Max: 64}, {Name: "seq", Min: 32, Max: 4096, Step: 32}},
	Seconds: func(p datasets.Point) float64 {
		return 1e-3 + float64(p[0]*p[1])*(1e-8*float64(p[1])+2e-6)
	},
}

// surveyed is a finished profile of one target.
type surveyed struct {
	*Sampler
	spent float64
}

// survey drives one target to its end. change may alter each sample.
func survey(t rapid.TB, opts Options, f synthetic.Surface, earlier []datasets.Sample,
	change func(s *datasets.Sample, random *rand.Rand),
) surveyed {
	t.Helper()
	opts.Params = f.Params
	s := surveyed{Sampler: testkit.Must(New(opts, []Target{{TimeoutSeconds: f.TimeoutSeconds}}))}
	for _, sample := range earlier {
		s.Observe(0, sample, sample.Detail.WallSeconds)
	}
	random := rand.New(rand.NewPCG(opts.Seed, 9))
	for p, ok := s.NextPoint(0); ok; p, ok = s.NextPoint(0) {
		if s.surfaces[0].excludes(p) {
			t.Fatalf("asked for %v, which is outside %v", p, f.Params)
		}
		sample, wall := f.Call(p, 0.02, random)
		if change != nil {
			change(&sample, random)
		}
		s.Observe(0, sample, wall)
		s.spent += wall
	}
	return s
}

func (s surveyed) model() *model.Model {
	curve := datasets.Curve{Setup: datasets.Setup{Params: s.Params()}, Samples: s.Samples(0)}
	return testkit.Must(model.Fit([]datasets.Curve{curve}, model.Options{})).Models[0]
}

func (s surveyed) count(status datasets.Status) int {
	return len(list.Where(s.Samples(0), func(s datasets.Sample) bool { return s.Status == status }))
}

// score returns the mean error where the function works, and the shares of points with no verdict and a false one.
func (s surveyed) score(f synthetic.Surface) (meanError, unmeasured, wrong float64) {
	const points = 500
	m, timed := s.model(), 0.0
	for _, p := range f.Params.Box().Fill(points) {
		switch e := m.At(p); {
		case e.Evidence == model.Unmeasured:
			unmeasured += 1.0 / points
		case (e.Evidence == model.Fails) != f.Status(p).Failed():
			wrong += 1.0 / points
		case e.Evidence == model.Works:
			meanError, timed = meanError+math.Abs(e.Seconds/f.Seconds(p)-1), timed+1
		}
	}
	return meanError / timed, unmeasured, wrong
}

func TestASurfaceIsCoveredToItsCornersAndStopsAtTheAccuracy(t *testing.T) {
	s := survey(t, Options{}, attention, nil, nil)
	meanError, unmeasured, _ := s.score(attention)
	if stopped := s.Progress(0).Stopped; stopped != "reached the accuracy of 3.0%" || meanError > 0.03 || unmeasured > 0 {
		t.Errorf("%s, with an error of %.3f and %.3f unmeasured", stopped, meanError, unmeasured)
	}
	for _, corner := range []datasets.Point{{1, 32}, {64, 32}, {1, 4096}, {64, 4096}} {
		if !slices.ContainsFunc(s.Samples(0), func(s datasets.Sample) bool { return *s.At == corner }) {
			t.Errorf("the corner %v was not run", corner)
		}
	}
	if top := attention.Seconds(datasets.Point{64, 4096}); s.spent > 3*top {
		t.Errorf("it took %.0f s, and the costliest corner takes %.0f s", s.spent, top)
	}
	if again := survey(t, Options{}, attention, s.Samples(0), nil); again.spent > 0 {
		t.Errorf("resuming a finished profile took %.3f s more", again.spent)
	}
	if tighter := survey(t, Options{Accuracy: 0.005}, attention, s.Samples(0), nil); tighter.spent == 0 {
		t.Error("a tighter accuracy asked for no more runs")
	}
}

func TestASurfaceKeepsToItsBudget(t *testing.T) {
	for i, f := range synthetic.Surfaces(7, 2) {
		budget := []float64{0.3, 2, 8}[i%3]
		s := survey(t, Options{BudgetSeconds: budget, Seed: uint64(i)}, f, nil, nil)
		if stopped := s.Progress(0).Stopped; s.spent > 1.01*budget || !strings.Contains(stopped, "budget") && i != 3 {
			t.Errorf("%s: %.2f s of %.1f s: %s", f.Name, s.spent, budget, stopped)
		}
	}
}

func TestASmallBudgetIsResumedToTheCorners(t *testing.T) {
	short := survey(t, Options{BudgetSeconds: 2}, attention, nil, nil)
	if stopped := short.Progress(0).Stopped; stopped != "budget: domain not covered towards batch=64,seq=4Ki" {
		t.Fatal(stopped)
	}
	if _, unmeasured, _ := survey(t, Options{}, attention, short.Samples(0), nil).score(attention); unmeasured > 0 {
		t.Errorf("%.3f of the space is unmeasured", unmeasured)
	}
}

func TestWallsAreLearntWithFewFailures(t *testing.T) {
	memory, timeout := attention, attention
	memory.Fails, timeout.TimeoutSeconds = func(p datasets.Point) bool { return p[0]*p[1] > 30_000 }, 1
	for seed := range uint64(3) {
		for status, c := range map[datasets.Status]struct {
			f    synthetic.Surface
			most int
		}{datasets.OutOfMemory: {memory, 8}, datasets.Timeout: {timeout, 3}} {
			s := survey(t, Options{Seed: seed}, c.f, nil, nil)
			_, unmeasured, wrong := s.score(c.f)
			if failed := s.count(status); failed == 0 || failed > c.most || unmeasured > 0.06 || wrong > 0.02 {
				t.Errorf("seed %d: %d runs ended in %s, and left %.3f unmeasured and %.3f wrong: %q", seed, failed, status,
					unmeasured, wrong, s.model().Surface.Border.Lines())
			}
		}
	}
}

func TestCrashesByChanceCondemnNoPoint(t *testing.T) {
	for seed := range uint64(3) {
		s := survey(t, Options{Seed: seed}, attention, nil, func(s *datasets.Sample, random *rand.Rand) {
			if random.Float64() < 0.15 {
				s.Status, s.Seconds = datasets.Error, 0
			}
		})
		if _, unmeasured, wrong := s.score(attention); unmeasured+wrong > 0 {
			t.Errorf("seed %d: %.3f unmeasured and %.3f wrong: %q", seed, unmeasured, wrong, s.model().Surface.Border.Lines())
		}
	}
}

func TestASurfaceThatRefusesSmallValuesOrAllOfThem(t *testing.T) {
	failBelow := func(seq int64) func(*datasets.Sample, *rand.Rand) {
		return func(s *datasets.Sample, _ *rand.Rand) {
			if s.At[1] < seq {
				s.Status, s.Seconds = datasets.Error, 0
			}
		}
	}
	m := survey(t, Options{}, attention, nil, failBelow(128)).model()
	if low, high := m.At(datasets.Point{8, 64}), m.At(datasets.Point{8, 256}); low.Evidence != model.Fails ||
		high.Evidence != model.Works {
		t.Errorf("the border is %q", m.Surface.Border.Lines())
	}
	if p := survey(t, Options{}, attention, nil, failBelow(1e6)).Progress(0); p.Stopped != "every point tried failed" ||
		p.Runs > 10 {
		t.Errorf("%+v", p)
	}
}

func TestTheWarmupOfASurfaceIsMarked(t *testing.T) {
	calls := 0
	s := survey(t, Options{}, attention, nil, func(s *datasets.Sample, _ *rand.Rand) {
		calls++
		if calls <= 3 {
			s.Seconds *= 4
		}
	})
	if marked := s.count(datasets.Warmup); marked != 3 {
		t.Errorf("%d calls are marked as warm-up, want 3", marked)
	}
}

func TestListsAreMeasuredWhole(t *testing.T) {
	listed := attention
	listed.Params = datasets.Params{{Name: "batch", Values: []int64{1, 2, 4, 8, 16}},
		{Name: "seq", Values: []int64{32, 100, 300, 1000, 2000, 4000}}}
	p := survey(t, Options{}, listed, nil, nil).Progress(0)
	if p.Sizes != 30 || !strings.HasSuffix(p.Stopped, "listed points") {
		t.Errorf("%+v", p)
	}
}

func TestAnySmallDomainIsSampledToAnEnd(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		f := synthetic.Surface{Seconds: func(p datasets.Point) float64 { return 1e-3 * (1 + p.Product()) }}
		for i := range rapid.IntRange(2, 3).Draw(t, "parameters") {
			low, step := rapid.Int64Range(1, 3).Draw(t, "low"), rapid.Int64Range(1, 3).Draw(t, "step")
			p := datasets.Param{Name: string(rune('a' + i)), Min: low * step, Max: (low + 1) * step, Step: step}
			if rapid.Bool().Draw(t, "listed") {
				p = datasets.Param{Name: p.Name, Values: []int64{low * 50, low}}
			}
			f.Params = append(f.Params, p)
		}
		wall := rapid.Float64Range(0, 300).Draw(t, "wall")
		f.Fails = func(p datasets.Point) bool { return p.Product() > wall }
		s := survey(t, Options{BudgetSeconds: rapid.SampledFrom([]float64{0.05, 600}).Draw(t, "budget")}, f, nil, nil)
		if p := s.Progress(0); p.Stopped == "" || p.Runs > 200 {
			t.Fatalf("%+v", p)
		}
	})
}

func TestBadParametersAreRefused(t *testing.T) {
	b := datasets.Param{Name: "b", Min: 1, Max: 9}
	for cause, params := range map[string]datasets.Params{
		"a is always 8":           {{Name: "a", Min: 5, Max: 9, Step: 4}, b},
		"parameter a: no size in": {{Name: "a", Min: 5, Max: 7, Step: 4}, b},
		"named twice":             {b, b},
	} {
		_, err := New(Options{Params: params}, []Target{{}})
		testkit.WantBadInput(t, err, cause)
	}
}
