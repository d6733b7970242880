package segment

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
)

// exact makes a model of "f" with no error from pairs of size and seconds.
func exact(target string, usdPerHour float64, pairs ...float64) *model.Model {
	m := &model.Model{Function: "f", Target: target, Family: model.LogLog, Setup: datasets.Setup{USDPerHour: &usdPerHour}}
	for pair := range slices.Chunk(pairs, 2) {
		m.Table = append(m.Table, model.Knot{Size: int64(pair[0]), Seconds: pair[1]})
	}
	m.MinSize, m.MaxSize = m.Table[0].Size, m.Table[len(m.Table)-1].Size
	return m
}

func mustMake(t testing.TB, opts Options, models ...*model.Model) *Plan {
	t.Helper()
	plan, err := Make(models, opts)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func wantSegments(t *testing.T, plan *Plan, want string) {
	t.Helper()
	var got []string
	for _, s := range plan.Functions[0].Segments {
		got = append(got, fmt.Sprintf("%d..%d:%s", s.Min, s.Max, s.Target))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("segments are %s, want %s", strings.Join(got, " "), want)
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s is %g, want %g", what, got, want)
	}
}

func TestBoundariesAreExactOverATrillionSizes(t *testing.T) {
	plan := mustMake(t, Options{ObjectiveSeconds: 12.34567890125},
		exact("slow", 1, 1, 1e-9, 1e12, 1e3), exact("fast", 20, 1, 1e-10, 1e12, 1e2))
	wantSegments(t, plan, "1..12345678901:slow 12345678902..123456789012:fast 123456789013..1000000000000:")
	best := plan.Functions[0].Segments[2].Best
	if plan.Feasible() || best.Target != "fast" || best.Size != 1e12 {
		t.Errorf("feasible %v, with the offer %+v", plan.Feasible(), best)
	}
	near(t, "the best time", best.Seconds, 100, 1e-9)
}

func TestThePapersCostExample(t *testing.T) {
	plan := mustMake(t, Options{ObjectiveSeconds: 0.15},
		exact("1 CPU", 0.00002*3600, 1, 0.001, 1000, 1), exact("2 DFE", 2*0.00008*3600, 1, 0.1, 1000, 0.1))
	last := plan.Functions[0].Segments[1]
	near(t, "the request cost", 1e6*plan.RequestUSD, 1.80, 1e-9)
	near(t, "the execution cost", 1e6*last.USD, 16.00, 1e-9)
	near(t, "the total", 1e6*(plan.RequestUSD+last.USD), 17.80, 1e-9)
}

func TestBillingStepsChangeTheWinner(t *testing.T) {
	cheap, quick := exact("cheap", 3600, 1, 0.09, 9, 0.09), exact("quick", 7200, 1, 0.0012, 9, 0.0012)
	wantSegments(t, mustMake(t, Options{ObjectiveSeconds: 1}, cheap, quick), "1..9:quick")
	wantSegments(t, mustMake(t, Options{ObjectiveSeconds: 1, BillingStepSeconds: 0.1}, cheap, quick), "1..9:cheap")
	alone := mustMake(t, Options{ObjectiveSeconds: 1, BillingStepSeconds: 0.1}, quick)
	near(t, "1.2 ms at $2 a second", alone.Functions[0].Segments[0].USD, 0.2, 1e-12)
	near(t, "a whole number of steps", pricing.Billed(0.1+0.2, 0.1), 0.3, 1e-12)
}

func TestFailedAndUnmeasuredSizesAreAvoided(t *testing.T) {
	small := exact("small", 1, 10, 1, 1000, 1)
	small.Limits = []clean.Limit{{Min: 201, Max: 499, Status: datasets.OutOfMemory}}
	plan := mustMake(t, Options{ObjectiveSeconds: 2, Functions: []Requirement{{Function: "f", MinSize: 1, MaxSize: 5000}}},
		small, exact("large", 9, 300, 1, 2000, 1))
	wantSegments(t, plan, "1..9: 10..200:small 201..299: 300..499:large 500..1000:small 1001..2000:large 2001..5000:")
	segments := plan.Functions[0].Segments
	if !strings.Contains(segments[0].Reason, "measured") || !strings.Contains(segments[2].Reason, "small: ") {
		t.Errorf("the reasons are %q and %q", segments[0].Reason, segments[2].Reason)
	}
}

func TestRoundSizesAreExceptionsToTheWorstAlignment(t *testing.T) {
	gpu, dear := exact("gpu", 1, 1, 1, 1024, 1024), exact("dear", 500, 1, 100, 600, 100)
	gpu.Alignments = []model.Alignment{{Kind: model.Remainder, Unit: 8, Strength: math.Ln2}}
	plan := mustMake(t, Options{ObjectiveSeconds: 801}, gpu, dear)
	wantSegments(t, plan, "1..400:gpu 401..600:dear 601..1024:")
	path := filepath.Join(t.TempDir(), "plan.json")
	if err := plan.Save(path); err != nil {
		t.Fatal(err)
	}
	for _, plan := range []*Plan{plan, testkit.Must(Load(path))} {
		f := plan.Functions[0]
		for size, want := range map[int64]string{400: "gpu", 401: "dear", 408: "gpu", 799: "", 800: "gpu", 808: ""} {
			s := f.Segment(size)
			if s.Target != want || (f.Route(size) == nil) != (want == "") || want == "gpu" && gpu.Seconds(size) > 801 {
				t.Errorf("size %d goes to %q, want %q", size, s.Target, want)
			}
		}
		if got := plan.Single("gpu").Functions[0].Route(800); got == nil {
			t.Error("the single target lacks a size that the plan serves")
		}
	}
	plan.Functions[0].Aligned[0].MultipleOf = 0
	if err := plan.Save(path); err != nil {
		t.Fatal(err)
	}
	_, err := Load(path)
	testkit.WantBadInput(t, err, "aligned exception 1: multiple_of")
}

func TestAPlanEndsAtTheEdgeOfATile(t *testing.T) {
	m := exact("gpu", 1, 64, 64, 1024, 1024)
	m.Alignments = []model.Alignment{{Kind: model.Tile, Unit: 64, Strength: 1}}
	wantSegments(t, mustMake(t, Options{ObjectiveSeconds: 513}, m), "64..512:gpu 513..1024:")
}

func doubted(m *model.Model, from, to int64, doubt float64) *model.Model {
	for i, k := range m.Table {
		if from <= k.Size && k.Size <= to {
			m.Table[i].Doubt = doubt
		}
	}
	return m
}

func TestSliversGoOnlyIfTheModelsCannotTellTheirSaving(t *testing.T) {
	flat := exact("flat", 1, 1, 1, 1000, 1)
	dip := func() *model.Model { return exact("dip", 1, 1, 2, 400, 1.0001, 450, 0.9, 500, 1.0001, 1000, 2) }
	const kept = "1..400:flat 401..499:dip 500..1000:flat"
	wantSegments(t, mustMake(t, Options{ObjectiveSeconds: 5}, flat, dip()), kept)
	wantSegments(t, mustMake(t, Options{ObjectiveSeconds: 5}, flat, doubted(dip(), 1, 1, 0.3)), kept)
	wantSegments(t, mustMake(t, Options{ObjectiveSeconds: 5}, flat, doubted(dip(), 400, 500, 0.1)), "1..1000:flat")
	if got := mustMake(t, Options{ObjectiveSeconds: 0.901}, flat, dip()).Functions[0].Route(450); got == nil {
		t.Error("a sliver that alone meets the objective was dropped")
	}
	wide := doubted(exact("wide", 1, 1, 0.95, 900, 0.95, 1000, 2), 1, 1000, 0.1)
	wantSegments(t, mustMake(t, Options{ObjectiveSeconds: 5}, flat, wide), "1..906:wide 907..1000:flat")
}

func TestAnIslandThatOnlyJustMeetsTheObjectiveGoes(t *testing.T) {
	ragged, dear := exact("ragged", 1, 1, 0.5, 400, 0.9999, 401, 1.01, 404, 1.01, 405, 0.99, 408, 0.99,
		409, 1.01, 1000, 2), exact("dear", 9, 1, 0.9, 1000, 0.9)
	opts := Options{ObjectiveSeconds: 1}
	wantSegments(t, mustMake(t, opts, ragged), "1..400:ragged 401..404: 405..408:ragged 409..1000:")
	ragged.Error = 0.02
	wantSegments(t, mustMake(t, opts, ragged), "1..400:ragged 401..1000:")
	// it saves far more than the error
	wantSegments(t, mustMake(t, opts, ragged, dear), "1..400:ragged 401..404:dear 405..408:ragged 409..1000:dear")
}

func TestWithoutPricesTheFastestWins(t *testing.T) {
	rising, flat := exact("rising", 0, 1, 0.01, 1000, 10), exact("flat", 0, 1, 1.005, 1000, 1.005)
	rising.Setup, flat.Setup = datasets.Setup{ObjectiveSeconds: 20}, datasets.Setup{}
	plan := mustMake(t, Options{}, rising, flat)
	wantSegments(t, plan, "1..100:rising 101..1000:flat")
	if f := plan.Functions[0]; f.Priced || f.Summary.BestSingle.Saving <= 0 {
		t.Errorf("priced %v, best single %+v", f.Priced, f.Summary.BestSingle)
	}
}

func TestRouteRoundsUpBetweenSteps(t *testing.T) {
	a, b := exact("a", 1, 32, 32, 960, 960), exact("b", 50, 48, 48, 1008, 48)
	a.Setup.Step, b.Setup.Step = 32, 48
	plan := mustMake(t, Options{ObjectiveSeconds: 300}, a, b)
	wantSegments(t, plan, "96..288:a 384..960:b")
	f := plan.Functions[0]
	for size, want := range map[int64]*PricedTarget{-1: nil, 95: nil, 96: f.Targets[0], 288: f.Targets[0],
		289: f.Targets[1], 960: f.Targets[1], 961: nil} {
		if f.Route(size) != want {
			t.Errorf("size %d goes to %+v", size, f.Route(size))
		}
	}
	if allocations := testing.AllocsPerRun(100, func() { f.Route(300) }); allocations != 0 {
		t.Errorf("Route allocates %g times", allocations)
	}
}

func TestSavingAgainstTheBestSingleTarget(t *testing.T) {
	// Half of the octaves cost 1 and half cost 4, against 4 throughout.
	plan := mustMake(t, Options{ObjectiveSeconds: 2}, exact("part", 3600, 1, 1, 1023, 1),
		exact("all", 4*3600, 1, 1, 1<<20-1, 1))
	single := plan.Functions[0].Summary.BestSingle
	near(t, "the saving", single.Saving, 1-2.5/4, 1e-9)
	near(t, "the net saving", single.NetSaving, 1-2.55/4.04, 1e-9)
}

func TestSweepRunsFromTheTightestObjectiveToTheCheapestPlan(t *testing.T) {
	models := []*model.Model{exact("slow", 1, 1, 0.01, 1000, 10), exact("fast", 20, 1, 0.001, 1000, 1)}
	sweeps, err := SweepObjectives(models, Options{})
	if err != nil {
		t.Fatal(err)
	}
	points := sweeps[0].Points
	complete := points[slices.IndexFunc(points, func(p SweepPoint) bool { return p.FeasibleShare == 1 }):]
	near(t, "the tightest objective", complete[0].ObjectiveSeconds, 1, 0.011)
	if !slices.IsSortedFunc(complete, func(a, b SweepPoint) int { return int(math.Copysign(1, b.MeanUSD-a.MeanUSD)) }) {
		t.Errorf("the cost does not fall: %+v", complete)
	}
	if diff := cmp.Diff([]string{"slow"}, points[len(points)-1].Targets); diff != "" {
		t.Error(diff)
	}
}

func TestBadRequests(t *testing.T) {
	priced, unpriced := exact("gpu", 1, 1, 1, 9, 1), exact("cpu", 0, 1, 1, 9, 1)
	unpriced.Setup = datasets.Setup{Step: 4}
	both := []*model.Model{priced, unpriced}
	prices := &pricing.List{File: "p.csv", Prices: []pricing.Price{{Name: "cpu"}}}
	for want, opts := range map[string]Options{
		`"cpu" has no price`:   {},
		`did you mean "cpu1"?`: {Prices: &pricing.List{File: "p.csv", Prices: []pricing.Price{{Name: "cpu1"}}}},
		`unknown function "g"`: {Functions: []Requirement{{Function: "g"}}},
		`did you mean "gpu"?`: {Prices: prices,
			Functions: []Requirement{{Function: "f", MinInstances: map[string]int{"gpus": 1}}}},
		"no multiple": {Prices: prices, Functions: []Requirement{{Function: "f", MinSize: 5, MaxSize: 7}}},
		"finite":      {ObjectiveSeconds: math.NaN()},
	} {
		if _, err := Make(both, opts); !input.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want bad input with %q", err, want)
		}
	}
	if _, err := Make(both, Options{Prices: prices}); !errors.Is(err, ErrNoObjective) {
		t.Errorf("got %v", err)
	}
}

// bumpy makes models whose times and doubts go up and down, over differing ranges.
func bumpy(r *rand.Rand, targets, knots int, largest float64) []*model.Model {
	var models []*model.Model
	for i := range targets {
		var pairs []float64
		seconds := 0.5 + r.Float64()
		for size := 1 + math.Floor(9*r.Float64()); size < largest; size = math.Ceil(size * math.Pow(largest,
			(0.01+2*r.Float64())/float64(knots))) {
			pairs, seconds = append(pairs, size, seconds), seconds*math.Exp(0.3*r.NormFloat64())
		}
		m := exact(fmt.Sprint("t", i), 1+r.Float64(), pairs...)
		for k := range m.Table {
			m.Table[k].Doubt, m.Table[k].Noise = 0.3*r.Float64(), 0.3*r.Float64()
		}
		models = append(models, m)
	}
	return models
}

func TestAgainstBruteForce(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 1))
		models, step := bumpy(r, 1+r.IntN(4), 8, 4000), 1+2*r.Int64N(2)
		for _, m := range models {
			m.Setup.Step = step
		}
		objective := 0.7 + 2*r.Float64()
		f := mustMake(t, Options{ObjectiveSeconds: objective}, models...).Functions[0]
		lowest, highest := f.Domain()
		exact := newPlanner(f, span{lowest, highest}).at(objective)
		pieces := exact.divide(exact.domain, exact.targets, byCost)
		var extra, octaves float64
		for size := lowest; size <= highest; size += step {
			cheapest, ours := math.Inf(1), math.Inf(1)
			for _, target := range f.Targets {
				if seconds, high := target.Model.Bound(size, 0.95); target.works(size) && high <= objective {
					cheapest = min(cheapest, target.Cost(seconds))
					if target == f.Route(size) {
						ours = target.Cost(seconds)
					}
				}
			}
			divided := math.Inf(1) // before slivers go
			if best := pieces[slices.IndexFunc(pieces, func(p piece) bool { return size <= p.max })].label.target; best != nil {
				divided = exact.bound(best, size).USD
			}
			if divided != cheapest || math.IsInf(ours, 1) != math.IsInf(cheapest, 1) {
				t.Fatalf("seed %d: size %d costs %g, at first %g, and could cost %g", seed, size, ours, divided, cheapest)
			}
			if weight := (span{size, size}).octaves(step); !math.IsInf(ours, 1) {
				extra, octaves = extra+weight*(ours/cheapest-1), octaves+weight
			}
		}
		if extra > 0.06*octaves { // the doubt about a difference is about 20%
			t.Errorf("seed %d: the plan costs %.1f%% more than it could", seed, 100*extra/octaves)
		}
	}
}

func TestFittedModelsKeepThePromiseAtEverySize(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var curves []datasets.Curve
	for i, target := range []string{"narrow", "wide"} {
		curve := datasets.Curve{Function: "f", Target: target, Setup: datasets.Setup{USDPerHour: new(1 + 4*float64(i))}}
		for size := int64(16); size < 4000; size += 1 + r.Int64N(size/8) {
			seconds := (float64(i)*200 + float64(size)/float64(1+3*i)) * 1e-3 * math.Exp(0.02*r.NormFloat64())
			if size%4 != 0 {
				seconds *= 1.5
			}
			curve.Samples = append(curve.Samples, datasets.Sample{Size: size, Seconds: seconds})
		}
		curves = append(curves, curve)
	}
	set, err := model.Fit(curves, model.Options{})
	if err != nil {
		t.Fatal(err)
	}
	f := mustMake(t, Options{ObjectiveSeconds: 1.2}, set.Models...).Functions[0]
	for size, highest := f.Domain(); size <= highest; size++ {
		if target := f.Route(size); target != nil && target.Model.Predict(size).High > 1.2 {
			t.Fatalf("size %d is late on %s", size, target.Name)
		}
	}
	if f.Route(101) != f.Targets[0] || f.Route(1001) != f.Targets[1] || f.Route(3001) != nil {
		t.Errorf("%+v", f.Segments)
	}
}

func BenchmarkRoute(b *testing.B) {
	for _, count := range []int{4, 100, 1000} {
		r := rand.New(rand.NewPCG(3, 1))
		f := &Function{}
		for i := range int64(count) {
			f.Segments = append(f.Segments, Segment{Min: 1000*i + 1, Max: 1000 * (i + 1)})
		}
		var sizes [4096]int64
		for i := range sizes {
			sizes[i] = f.Segments[r.IntN(len(f.Segments))].Max
		}
		b.Run(fmt.Sprintf("segments=%d", len(f.Segments)), func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				f.Route(sizes[i%len(sizes)])
			}
		})
	}
}

func BenchmarkMake(b *testing.B) {
	for _, targets := range []int{3, 30, 300} {
		models := bumpy(rand.New(rand.NewPCG(1, 1)), targets, 40, 1e12)
		b.Run(fmt.Sprintf("targets=%d", targets), func(b *testing.B) {
			for b.Loop() {
				mustMake(b, Options{ObjectiveSeconds: 1}, models...)
			}
		})
	}
}
