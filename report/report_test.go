package report

import (
	"context"
	"fmt"
	"html"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/segment"
)

// made is a curve of overhead + size × perItem seconds at the sizes 64, 128 … 1Mi, with 1% of noise.
func made(function, target string, overhead, perItem, usdPerHour float64, repeats int) datasets.Curve {
	random := rand.New(rand.NewPCG(1, uint64(1/perItem)))
	c := datasets.Curve{Function: function, Target: target}
	c.Setup = datasets.Setup{ObjectiveSeconds: 0.1, USDPerHour: &usdPerHour}
	c.Samples = make([]datasets.Sample, 0, 15*repeats)
	for size := int64(64); size <= 1<<20; size *= 2 {
		for range repeats {
			seconds := (overhead + perItem*float64(size)) * (1 + 0.01*random.NormFloat64())
			c.Samples = append(c.Samples, datasets.Sample{Size: size, Seconds: seconds})
		}
	}
	return c
}

// eventful has a crossover, a warm-up, a spike, a failure and a simulated target.
func eventful() Input {
	cpu, card := made("blur", "cpu", 1e-5, 1e-6, 0.1, 9), made("blur", "card", 2e-3, 2e-8, 1, 9)
	cpu.Setup.Provenance = datasets.Provenance{Machine: "a test bench", Command: "./blur --fast"}
	card.Setup.Provenance.Simulated = "a formula"
	cpu.Samples = append(cpu.Samples,
		datasets.Sample{Size: 64, Seconds: 0.003, Status: datasets.Warmup},
		datasets.Sample{Size: 1024, Seconds: 0.5},
		datasets.Sample{Size: 2 << 20, Status: datasets.OutOfMemory, Detail: &datasets.Detail{Cause: "cannot allocate 9 GB"}})
	prices := &pricing.List{Prices: []pricing.Price{{Name: "cpu", USDPerHour: 0.1}, {Name: "card", USDPerHour: 1}}}
	return Input{Curves: []datasets.Curve{cpu, card}, FleetPrices: prices, Matrix: &eet.Matrix{
		TaskTypes: []string{"small", "large"}, MachineTypes: []string{"card", "cpu"}, Seconds: [][]float64{{2, 1}, {4, 11}},
	}}
}

func render(t testing.TB, in Input) (*Report, string) {
	t.Helper()
	r, err := New(context.Background(), in)
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	if err := r.Write(&page); err != nil {
		t.Fatal(err)
	}
	return r, page.String()
}

func planned(t testing.TB, curves []datasets.Curve, objective float64) ([]*model.Model, *segment.Plan) {
	t.Helper()
	set, err := model.Fit(curves, model.Options{})
	if err != nil {
		t.Fatal(err)
	}
	plan, err := segment.Make(set.Models, segment.Options{ObjectiveSeconds: objective})
	if err != nil {
		t.Fatal(err)
	}
	return set.Models, plan
}

func wantInOrder(t *testing.T, page string, patterns ...string) {
	t.Helper()
	rest := html.UnescapeString(page)
	for _, pattern := range patterns {
		at := regexp.MustCompile(pattern).FindStringIndex(rest)
		if at == nil {
			t.Fatalf("no %q after the patterns before it", pattern)
		}
		rest = rest[at[1]:]
	}
}

func TestThePageTellsTheWholeStoryInOrder(t *testing.T) {
	t.Parallel()
	r, page := render(t, eventful())
	if strings.Contains(page, "cannot allocate 9 GB") {
		t.Error("the function's output is in the page")
	}
	wantInOrder(t, page,
		"card is simulated:</b> a formula",
		// The costs meet where 0.1 × (10 µs + n µs) = 2 ms + 0.02 n µs, at n = 25,000.
		`Use cpu for sizes 64 to 2[3-6]\S+ and card \(simulated\) for sizes 2[3-6]\S+ to 1Mi`,
		`Sizes 1\.01Mi to 2Mi are unmeasured`,
		"less</dd>", "blur: time of a call", `card \(simulated\)</text>`, "64 Ki</text>",
		"cpu runs out of memory from 2Mi", "deadline 100 ms",
		"left out: warm-up", `500 ms\\tdropped: spike`,
		"blur: throughput", "blur: cost of a call", "blur: cost against the cheapest", "blur: error by quartile",
		"ran out of memory at size 2Mi",
		// Mean times of 3 s and 6 s make half a task a second, on two machines.
		"HEET</dt><dd>4 s<", "S-HEET</dt><dd>2 s<", "Expected execution time",
		// A cpu does a task in 6 s for $0.10 an hour.
		"Fleet frontier", `"h":"3 × cpu"[^]]*\$0.30/h\\t0.5 tasks a second`,
		"cpu ran on a test bench", "./blur --fast")
	if len(r.Warnings) > 0 {
		t.Errorf("warnings: %q", r.Warnings)
	}
	if _, again := render(t, eventful()); again != page {
		t.Error("the same input gave another page")
	}
}

func TestFailuresAndUnmeasuredSizesAreInTheAnswerAndTheFigures(t *testing.T) {
	t.Parallel()
	flaky := made("fetch", "spot", 1e-5, 1e-8, 0.1, 49)
	flaky.Setup.MinSize, flaky.Setup.MaxSize = 64, 1<<30
	for size := int64(64); size <= 1<<20; size *= 2 {
		flaky.Samples = append(flaky.Samples, datasets.Sample{Size: size, Status: datasets.Error})
	}
	_, page := render(t, Input{Curves: []datasets.Curve{flaky}})
	wantInOrder(t, page, `Sizes 1\.01Mi to 1Gi are unmeasured`, "of calls fail, at worst</dt><dd>2.0%",
		`class="bar unmeasured"`, "Calls that fail", "2.0%", "1 Gi</text>", ">unmeasured</text>", "fetch: calls that fail",
		`failures: 2.0% of calls failed \(15 of 750\)`)
}

func TestATargetIsCalledSimulatedOnlyWhereItIs(t *testing.T) {
	t.Parallel()
	in := eventful()
	in.Curves = append(in.Curves, made("sharpen", "card", 2e-3, 2e-8, 1, 9))
	_, page := render(t, in)
	wantInOrder(t, page, `card \(partly simulated\)</button>`, "card is simulated for blur:",
		`card \(simulated\) for sizes`, "Use card for sizes 64 to 1Mi")
}

func TestAnyOneInputIsEnough(t *testing.T) {
	t.Parallel()
	all := eventful()
	all.Models, all.Plan = planned(t, all.Curves, 0.005)
	for want, in := range map[string]Input{
		">run</text>":                          {Curves: all.Curves},
		"mean of runs":                         {Models: all.Models},
		"At size 1Mi, the closest":             {Plan: all.Plan},
		"(?s)2 task types.*one price for each": {Matrix: all.Matrix},
		"(?s)deadline 5 ms.*HEET.*measured":    all,
	} {
		r, page := render(t, in)
		wantInOrder(t, page, want)
		if len(r.Warnings) > 0 {
			t.Errorf("%s: warnings %q", want, r.Warnings)
		}
	}
	for _, in := range []Input{{}, {Curves: all.Curves, Only: []string{"blurr"}}, {Matrix: &eet.Matrix{}}} {
		if _, err := New(context.Background(), in); !input.Is(err) {
			t.Errorf("got %v, want bad input", err)
		}
	}
}

func TestWithNoPriceOrObjectiveTheFastestIsAdvised(t *testing.T) {
	t.Parallel()
	curves := []datasets.Curve{made("f", "a", 1e-5, 1e-6, 0, 3), made("f", "b", 1e-3, 1e-8, 0, 3)}
	curves[0].Setup, curves[1].Setup = datasets.Setup{}, datasets.Setup{}
	_, page := render(t, Input{Curves: curves})
	wantInOrder(t, page, `Use a for sizes 64 to (9\d\d|10\d\d|1k|1Ki) and b`, "time than b alone",
		"goes to the fastest target")
	if strings.Contains(page, "cost of a call") || strings.Contains(page, ">deadline") {
		t.Error("the page shows a cost or an objective")
	}
}

func TestFilesThatDoNotBelongTogetherAreNamed(t *testing.T) {
	t.Parallel()
	in := eventful()
	older := []datasets.Curve{made("blur", "cpu", 1e-5, 2e-6, 0.1, 3), in.Curves[1]}
	in.Models, _ = planned(t, older, 1)
	_, in.Plan = planned(t, in.Curves, 1)
	_, page := render(t, in)
	wantInOrder(t, page, `not fitted to these results \(blur on cpu\)`, `not made from these models \(blur on cpu`)
}

func TestFiguresGetSafeAndDistinctFileNames(t *testing.T) {
	t.Parallel()
	var in Input
	for _, name := range []string{"../a/b", "A B", strings.Repeat("长", 300)} {
		in.Curves = append(in.Curves, made(name, "cpu", 1e-5, 1e-6, 1, 1))
	}
	r, _ := render(t, in)
	dir := t.TempDir()
	paths, err := r.SaveFigures(dir, []figure.Format{figure.SVG, figure.SVG})
	files, _ := os.ReadDir(dir)
	if err != nil || len(paths) != len(r.charts()) || len(files) != len(paths) {
		t.Fatalf("%d charts, %d paths, %d files, error %v", len(r.charts()), len(paths), len(files), err)
	}
	for _, want := range []string{"a-b-time.svg", "A-B-time-2.svg"} {
		if !slices.Contains(paths, filepath.Join(dir, want)) {
			t.Errorf("no %s among %q", want, paths)
		}
	}
}

func TestThinningKeepsTheRunThatStandsAlone(t *testing.T) {
	t.Parallel()
	samples := made("f", "a", 1e-5, 1e-6, 1, 5000).Samples
	samples[40_000].Seconds *= 30
	points := thin(samples, datasets.OK, 100)
	kept := false
	for _, p := range points {
		kept = kept || p.Y == samples[40_000].Seconds
	}
	if !kept || len(points) < 15 || len(points) > 100 {
		t.Errorf("%d points; spike kept: %v", len(points), kept)
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func oddCurve(random *rand.Rand, target string) datasets.Curve {
	c := datasets.Curve{Function: "f", Target: target, Setup: datasets.Setup{
		ObjectiveSeconds: oneOf(random, 0, 1e-9, 1), USDPerHour: oneOf(random, nil, new(0.0), new(1.0), new(2.0)),
	}}
	for range 1 + random.IntN(12) {
		s := datasets.Sample{Size: oneOf[int64](random, 1, 2, 3, 64, 1000, 1001, 1<<20, 1<<53)}
		s.Status = datasets.Status(max(0, random.IntN(8)-3))
		if !s.Status.Failed() {
			s.Seconds = math.Pow10(random.IntN(22) - 12)
		}
		c.Samples = append(c.Samples, s)
	}
	return c
}

func TestOddCurvesStillMakeAPage(t *testing.T) {
	t.Parallel()
	trials := uint64(100)
	if testing.Short() {
		trials = 10
	}
	for seed := range trials {
		random, in := rand.New(rand.NewPCG(seed, 0)), Input{}
		for target := range 1 + random.IntN(3) {
			in.Curves = append(in.Curves, oddCurve(random, fmt.Sprint(target)))
		}
		_, page := render(t, in)
		wantNoOddNumbers(t, seed, page)
	}
}

func wantNoOddNumbers(t *testing.T, seed uint64, page string) {
	t.Helper()
	for _, bad := range []string{"NaN", "Inf,", "Inf ", "ZgotmplZ", "%!", "unsupported value"} {
		if at := strings.Index(page, bad); at >= 0 {
			t.Fatalf("seed %d: %s", seed, page[at-80:at+20])
		}
	}
}

func many(functions, targets, repeats int) (in Input) {
	for f := range functions {
		for t := range targets {
			in.Curves = append(in.Curves, made(fmt.Sprint("f", f), fmt.Sprint("t", t),
				1e-5*float64(1+t), 1e-6/float64(1+t+f), 1+float64(t)/2, repeats))
		}
	}
	return in
}

func TestThePageStaysSmall(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it draws 400 curves")
	}
	for _, in := range []Input{many(50, 4, 30), many(1, 200, 30), many(1, 2, 34_000)} {
		if _, page := render(t, in); len(page) > 8<<20 {
			t.Errorf("%d curves of %d runs take %d bytes", len(in.Curves), len(in.Curves[0].Samples), len(page))
		}
	}
}

// BenchmarkReport leaves out fitting and planning, which have their own benchmarks.
func BenchmarkReport(b *testing.B) {
	for _, size := range [][3]int{{1, 2, 10}, {50, 4, 30}, {500, 4, 30}, {1, 200, 30}, {1, 2, 34_000}, {1, 2, 340_000}} {
		name := fmt.Sprintf("functions=%d/targets=%d/runs=%d", size[0], size[1], 15*size[0]*size[1]*size[2])
		b.Run(name, func(b *testing.B) {
			in := many(size[0], size[1], size[2])
			in.Models, in.Plan = planned(b, in.Curves, 0.1)
			for b.Loop() {
				r, err := New(context.Background(), in)
				if err != nil || r.Write(io.Discard) != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func ExampleNew() {
	curve := datasets.Curve{Function: "hash", Target: "laptop", Samples: []datasets.Sample{
		{Size: 1000, Seconds: 0.001}, {Size: 10_000, Seconds: 0.01}, {Size: 100_000, Seconds: 0.1},
	}}
	r, err := New(context.Background(), Input{Curves: []datasets.Curve{curve}})
	if err != nil {
		panic(err)
	}
	fmt.Println(r.Title+":", r.Scope(), r.Write(io.Discard))
	// Output: hash: 1 function on 1 target, from 3 timed runs <nil>
}
