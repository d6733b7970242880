package segment

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
)

var mByN = datasets.Params{{Name: "m", Min: 1, Max: 1000}, {Name: "n", Min: 1, Max: 1000}}

// linearInArea takes a fixed time, and a time for each of m·n.
func linearInArea(target string, usdPerHour, fixed, each float64) datasets.Curve {
	s := synthetic.Surface{Name: "f", Params: mByN}
	s.Seconds = func(p datasets.Point) float64 { return fixed + each*p.Product() }
	curve := s.Curve(target, 60, 3, 0, 1)
	curve.Setup.USDPerHour = &usdPerHour
	return curve
}

func planOf(t testing.TB, opts Options, curves ...datasets.Curve) *Plan {
	t.Helper()
	return mustMake(t, opts, testkit.Must(model.Fit(curves, model.Options{})).Models...)
}

func randomPoint(random *rand.Rand, box datasets.Box) datasets.Point {
	var shares [datasets.MaxParams]float64
	for i := range shares {
		shares[i] = random.Float64()
	}
	return box.Along(shares)
}

func routed(f *Function, p datasets.Point) string {
	if target := f.RouteAt(p); target != nil {
		return target.Name
	}
	return ""
}

// The costs 1·(1 ms + 1 µs·mn) and 4·(2 ms + 0.1 µs·mn) cross at mn = 11,667, and the second passes 20 ms at 180,000.
func TestRegionsFollowAKnownCrossoverAndDeadline(t *testing.T) {
	t.Parallel()
	plan := planOf(t, Options{ObjectiveSeconds: 0.02},
		linearInArea("cpu", 1, 1e-3, 1e-6), linearInArea("gpu", 4, 2e-3, 1e-7))
	path := filepath.Join(t.TempDir(), "plan.json")
	if err := plan.Save(path); err != nil {
		t.Fatal(err)
	}
	f, stored, random := plan.Functions[0], testkit.Must(Load(path)).Functions[0], rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		p := randomPoint(random, f.Box())
		got, area := routed(f, p), p.Product()
		if area < 11_000 && got != "cpu" || area > 12_400 && area < 165_000 && got != "gpu" || area > 180_000 && got != "" {
			t.Fatalf("%v goes to %q", p.Values(), got)
		}
		if routed(stored, p) != got {
			t.Fatalf("%v goes elsewhere after saving", p.Values())
		}
	}
	if len(f.Outline) != 3 || !strings.HasPrefix(f.Outline[0].Where, "m·n ≤ 1") || plan.Feasible() || plan.Version != 2 {
		t.Errorf("the outline is %v, in a plan of version %d", f.Outline, plan.Version)
	}
	if f.RouteAt(datasets.Point{1001, 1}) != nil || f.RouteAt(datasets.Point{5}) != nil {
		t.Error("a point outside the plan was routed")
	}
}

// These points only fill the space, so few lie near the edge of memory. A profile would seek it out.
func TestPlansOfNoisySurfacesAreInTimeAndWithinMemory(t *testing.T) {
	t.Parallel()
	for i, s := range synthetic.Surfaces(3, 3) {
		small, large := s.OutOfMemory(0.2), s
		large.Seconds = func(p datasets.Point) float64 { return 0.01 + s.Seconds(p)/4 }
		truth := map[string]synthetic.Surface{"small": small, "large": large}
		curves := []datasets.Curve{small.Curve("small", 80, 3, 0.03, 1), large.Curve("large", 80, 3, 0.03, 2)}
		curves[0].Setup.USDPerHour, curves[1].Setup.USDPerHour = new(1.0), new(8.0)
		f, random := planOf(t, Options{ObjectiveSeconds: 1}, curves...).Functions[0], rand.New(rand.NewPCG(uint64(i), 1))
		const trials = 4000
		var late, refused, crashed int
		for range trials {
			p := randomPoint(random, f.Box())
			switch target := routed(f, p); {
			case target == "" && large.Seconds(p) < 0.6:
				refused++
			case target == "":
			case truth[target].Status(p) != datasets.OK:
				crashed++
			case truth[target].Seconds(p) > 1:
				late++
			}
		}
		if late > trials/1000 || crashed > trials/200 || refused > trials/50 {
			t.Errorf("%s: of %d points %d are late, %d run out of memory, and %d easy ones are refused",
				s.Name, trials, late, crashed, refused)
		}
	}
}

// Many ragged edges cut at one large region again and again, which must not cost that region its target.
func TestATreeCostsLittleMoreThanAskingEveryModel(t *testing.T) {
	t.Parallel()
	var curves []datasets.Curve
	for i := range 4 {
		s, speed := synthetic.Surfaces(14, 1)[13], math.Pow(2, float64(i))
		slow := s.Seconds
		s.Seconds = func(p datasets.Point) float64 { return 0.01 + slow(p)/speed }
		curves = append(curves, s.Curve(fmt.Sprint(i), 48, 1, 0.15, uint64(i)))
		curves[i].Setup.USDPerHour = new(speed * speed)
	}
	f, random := planOf(t, Options{ObjectiveSeconds: 0.03}, curves...).Functions[0], rand.New(rand.NewPCG(1, 1))
	var served, dearer, late float64
	for range 3000 {
		p := randomPoint(random, f.Box())
		target := f.RouteAt(p)
		if target == nil {
			continue
		}
		own := f.OfferAt(target, p)
		served++
		if !own.Qualifies {
			late++
		}
		if slices.ContainsFunc(f.Targets, func(other *PricedTarget) bool {
			offer := f.OfferAt(other, p)
			return offer.Qualifies && offer.USD < own.USD/1.1
		}) {
			dearer++
		}
	}
	if served < 1000 || dearer > 0.03*served || late > 0.02*served {
		t.Errorf("of %g points, %g have a cheaper target and %g pass the model's bound", served, dearer, late)
	}
}

// A call needs 10 MB and 1 kB for each unit of size, so 100 MB with 10% free holds sizes up to 80,000.
func TestNoTargetIsPlannedWithinItsMemoryHeadroom(t *testing.T) {
	t.Parallel()
	curve := func(target string, usdPerHour float64, limit int64) (c datasets.Curve) {
		c = datasets.Curve{Function: "f", Target: target, Setup: datasets.Setup{USDPerHour: &usdPerHour, MemoryBytes: limit}}
		for size := int64(1000); size <= 89_000; size += 4000 {
			c.Samples = append(c.Samples,
				datasets.Sample{Size: size, Seconds: 1e-6 * float64(size), Detail: &datasets.Detail{PeakBytes: 10e6 + 1000*size}})
		}
		return c
	}
	for headroom, edge := range map[float64]float64{0.1: 80_000, 0.5: 40_000} {
		opts := Options{ObjectiveSeconds: 1, MemoryHeadroom: &headroom}
		segments := planOf(t, opts, curve("small", 1, 100e6), curve("large", 2, 1e9)).Functions[0].Segments
		if got := float64(segments[0].Max); len(segments) != 2 || got > edge || got < 0.95*edge {
			t.Errorf("with a headroom of %g the segments are %v, want small up to %g", headroom, segments, edge)
		}
	}
	alone := planOf(t, Options{ObjectiveSeconds: 1}, curve("small", 1, 100e6)).Functions[0].Segments
	if len(alone) != 2 || !strings.Contains(alone[1].Reason, "no target keeps 10% of its memory free") {
		t.Errorf("the segments are %v", alone)
	}
}

// Between the points that fitted and those that did not, more runs could not make the target qualify.
func TestTheEdgeOfMemoryIsInfeasibleAndNotUnmeasured(t *testing.T) {
	t.Parallel()
	bytes := func(p datasets.Point) float64 { return 10e6 + 500*p.Product() }
	s := synthetic.Surface{Name: "f", Params: mByN, Fails: func(p datasets.Point) bool { return bytes(p) > 100e6 }}
	s.Seconds = func(p datasets.Point) float64 { return 1e-3 + 1e-6*p.Product() }
	curve := s.Curve("small", 60, 3, 0, 1)
	curve.Setup.MemoryBytes = 100e6
	for _, sample := range curve.Samples {
		sample.Detail.PeakBytes = int64(min(bytes(sample.Point()), 100e6))
	}
	f := planOf(t, Options{ObjectiveSeconds: 1}, curve).Functions[0]
	for n := int64(170); n <= 1000; n++ {
		if at := f.SegmentAt(datasets.Point{1000, n}); at.Target != "" || at.Unmeasured {
			t.Fatalf("at n=%d a call needs over 95 MB, and its segment is %+v", n, at)
		}
	}
}

func TestABeatenTargetStillLeavesSizesBeyondItsProfileUnmeasured(t *testing.T) {
	t.Parallel()
	winner, beaten := exact("winner", 1, 1, 1, 1000, 1000), exact("beaten", 2, 1, 2, 100, 200)
	beaten.Setup.Provenance.Stopped = datasets.Beaten + " everywhere by winner"
	f := mustMake(t, Options{ObjectiveSeconds: 150}, winner, beaten).Functions[0]
	if !f.Segment(500).Unmeasured {
		t.Errorf("size 500 is in %+v, though one target never ran it", f.Segment(500))
	}
}

// A batch of 8 takes four times as long, so it is half the cost of a request for as long as it is in time.
func TestBatchesCompeteOnTheCostOfARequest(t *testing.T) {
	t.Parallel()
	one, eight := exact("one", 3600, 1, 1, 100, 100), exact("eight", 3600, 1, 4, 100, 400)
	eight.Setup.Items = 8
	plan := mustMake(t, Options{ObjectiveSeconds: 101}, one, eight)
	wantSegments(t, plan, "1..25:eight 26..100:one")
	f := plan.Functions[0]
	near(t, "the cost of a request", f.OfferAt(f.Route(10), datasets.Point{10}).USD, 5, 1e-9)
}

func TestRangesNarrowAPlanByName(t *testing.T) {
	t.Parallel()
	models := testkit.Must(model.Fit([]datasets.Curve{linearInArea("cpu", 1, 1e-3, 1e-6)}, model.Options{})).Models
	within := func(ranges ...datasets.Param) Options {
		return Options{ObjectiveSeconds: 0.05, Functions: []Requirement{{Function: "f", Ranges: ranges}}}
	}
	if !mustMake(t, within(datasets.Param{Name: "n", Min: 8, Max: 8}), models...).Feasible() {
		t.Error("with n at 8 every call takes under 10 ms, but the plan is not feasible")
	}
	wider := mustMake(t, within(datasets.Param{Name: "n", Min: 1, Max: 1e6}), models...).Functions[0]
	if s := wider.SegmentAt(datasets.Point{1, 10_000}); s.Target != "" || !s.Unmeasured {
		t.Errorf("a point far beyond the runs is in %+v", s)
	}
	if _, err := Make(models, within(datasets.Param{Name: "k", Min: 1, Max: 2})); err == nil {
		t.Error("an unknown parameter was accepted")
	}
}

func TestAPlanKeepsToEachParametersStep(t *testing.T) {
	t.Parallel()
	curve := linearInArea("cpu", 1, 1e-3, 1e-6)
	curve.Setup.Params = datasets.Params{{Name: "m", Min: 1, Max: 1010, Step: 100}, mByN[1]}
	f := planOf(t, Options{ObjectiveSeconds: 0.25}, curve).Functions[0]
	if f.Box().Min[0] != 100 || f.Box().Max[0] != 1000 || len(f.Segments) != 2 {
		t.Fatalf("the plan covers %v with %d segments", f.Box(), len(f.Segments))
	}
	if routed(f, datasets.Point{200, 1000}) != "cpu" || routed(f, datasets.Point{201, 1000}) != "" {
		t.Error("201 should be routed as 300, which is too slow")
	}
}

func surfaceTargets(targets int) (curves []datasets.Curve) {
	s := synthetic.Surfaces(5, 1)[4]
	for i := range targets {
		own, speed := s.OutOfMemory(0.2*float64(i+1)), math.Pow(2, float64(i))
		own.Seconds = func(p datasets.Point) float64 { return 2e-3*speed + s.Seconds(p)/speed }
		curves = append(curves, own.Curve(fmt.Sprint(i), 64, 3, 0.03, uint64(i)))
		curves[i].Setup.USDPerHour = new(math.Pow(speed, 0.9))
	}
	return curves
}

func BenchmarkRouteAt(b *testing.B) {
	f, random := planOf(b, Options{ObjectiveSeconds: 0.5}, surfaceTargets(4)...).Functions[0], rand.New(rand.NewPCG(1, 1))
	var points [4096]datasets.Point
	for i := range points {
		points[i] = randomPoint(random, f.Box())
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		f.RouteAt(points[i%len(points)])
	}
}

func BenchmarkMakeRegions(b *testing.B) {
	models := testkit.Must(model.Fit(surfaceTargets(4), model.Options{})).Models
	for b.Loop() {
		mustMake(b, Options{ObjectiveSeconds: 0.5}, models...)
	}
}
