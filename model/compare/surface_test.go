package compare_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/bench/synthetic"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/compare"
)

var surfaceTrials = flag.Int("surface-trials", 12, "seeded trials of each case of several parameters")

var mnk = datasets.Params{
	{Name: "m", Min: 1, Max: 1024}, {Name: "n", Min: 16, Max: 4096}, {Name: "k", Min: 16, Max: 4096},
}

// survey is a way to measure a product of matrices.
type survey struct {
	points, runs  int
	noise, spikes float64
	ragged        float64 // the deviation of what is particular to each point
	scattered     bool    // each side has its own points, but for the corners
	slower        func(p datasets.Point) bool
	outOfMemoryAt float64 // the m·n above which it fails; 0 for never
}

func (s survey) seconds(p datasets.Point) float64 {
	own := rand.New(rand.NewPCG(uint64(p[0]), uint64(p[1]<<20+p[2]))).NormFloat64()
	seconds := (1e-4 + 1e-10*p.Product() + 1e-9*float64(p[1]*p[2])) * math.Exp(s.ragged*own)
	if s.slower != nil && s.slower(p) {
		seconds *= 1.3
	}
	return seconds
}

func (s survey) curve(random *rand.Rand) datasets.Curve {
	box, curve := mnk.Box(), datasets.Curve{Function: "f", Target: "t", Setup: datasets.Setup{Params: mnk}}
	f := synthetic.Surface{Seconds: s.seconds,
		Fails: func(p datasets.Point) bool { return s.outOfMemoryAt > 0 && float64(p[0]*p[1]) > s.outOfMemoryAt }}
	for i := range s.points {
		shares := datasets.Spread(i)
		for j := range mnk {
			if i < 8 {
				shares[j] = float64(i >> j & 1)
			} else if s.scattered {
				shares[j] = random.Float64()
			}
		}
		for range s.runs {
			sample, _ := f.Call(box.Along(shares), s.noise, random)
			if random.Float64() < s.spikes {
				sample.Seconds *= 1.5
			}
			curve.Samples = append(curve.Samples, sample)
		}
	}
	return curve
}

func fitCurves(curves ...datasets.Curve) []*model.Model {
	return testkit.Must(model.Fit(curves, model.Options{})).Models
}

func surveyed(t testing.TB, before, after survey, seed int) *compare.Result {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	return compared(t, fitCurves(before.curve(random)), fitCurves(after.curve(random)))
}

var usualSurvey = survey{points: 48, runs: 3, noise: 0.04}

func (s survey) with(change func(*survey)) survey {
	change(&s)
	return s
}

func largeK(p datasets.Point) bool { return p[2] >= 700 }

func TestFalseAlarmsAndDetectionAmongSeveralParameters(t *testing.T) {
	corner := func(p datasets.Point) bool { return p[0] >= 64 && p[1] <= 256 }
	for _, c := range []struct {
		name   string
		survey survey
		slower func(p datasets.Point) bool
		caught float64
	}{
		{"the same points", usualSurvey, largeK, 0.9},
		{"a corner of two parameters", usualSurvey, corner, 0.9},
		{"other points", usualSurvey.with(func(s *survey) { s.scattered = true }), largeK, 0.9},
		{"ragged by 10%", usualSurvey.with(func(s *survey) { s.ragged = 0.1 }), largeK, 0.9},
		{"ragged by 10%, other points", usualSurvey.with(func(s *survey) { s.ragged, s.scattered = 0.1, true }), largeK, 0},
		{"one run a point, 2% spikes", usualSurvey.with(func(s *survey) { s.runs, s.spikes = 1, 0.02 }), largeK, 0.7},
		{"20% noise", usualSurvey.with(func(s *survey) { s.noise = 0.2 }), largeK, 0},
		{"a wall of memory, other points", usualSurvey.with(func(s *survey) { s.scattered, s.outOfMemoryAt = true, 2e5 }),
			largeK, 0.8},
	} {
		var alarms, caught, placed float64
		trials := float64(*surfaceTrials)
		for seed := range *surfaceTrials {
			if surveyed(t, c.survey, c.survey, seed).Regression {
				alarms++
			}
			result := surveyed(t, c.survey, c.survey.with(func(s *survey) { s.slower = c.slower }), seed)
			if result.Regression {
				caught++
				placed += agreement(result.Curves[0], c.slower)
			}
		}
		t.Logf("%-32s false alarms %4.1f%%, caught %5.1f%%, placed %3.0f%%", c.name, 100*alarms/trials, 100*caught/trials,
			100*placed/caught)
		if alarms > 1+0.05*trials || caught < c.caught*trials {
			t.Errorf("%s: %.0f false alarms and %.0f caught in %.0f trials", c.name, alarms, caught, trials)
		}
	}
}

// agreement returns the share of the space that the slower regions and the truth put on the same side.
func agreement(curve compare.Curve, slower func(p datasets.Point) bool) (share float64) {
	const points = 200
	for _, p := range mnk.Box().Fill(points) {
		var named bool
		for _, c := range curve.Changes {
			named = named || c.Kind == compare.Slower && c.Region.Near(p, 1)
		}
		if named == slower(p) {
			share += 1.0 / points
		}
	}
	return share
}

func TestAChangeSaysWhereItLies(t *testing.T) {
	for want, slower := range map[string]func(p datasets.Point) bool{
		"all":        func(datasets.Point) bool { return true },
		"k ≥ ":       largeK,
		"m·n·k ≥ ":   func(p datasets.Point) bool { return p.Product() > 1e7 },
		"m ≥ , n ≤ ": func(p datasets.Point) bool { return p[0] >= 64 && p[1] <= 256 },
	} {
		dense := usualSurvey.with(func(s *survey) { s.points = 100 })
		changes := surveyed(t, dense, dense.with(func(s *survey) { s.slower = slower }), 1).Curves[0].Changes
		if len(changes) != 1 || withoutNumbers(changes[0].Region.Where) != want || math.Abs(changes[0].Change-0.3) > 0.04 {
			t.Errorf("want +30%% at %q", want)
			for _, c := range changes {
				t.Logf("%+.2f at %q", c.Change, c.Region.Where)
			}
		}
	}
}

func withoutNumbers(where string) string {
	bounds := strings.Split(where, ", ")
	for i, bound := range bounds {
		if at := strings.IndexAny(bound, "0123456789"); at >= 0 {
			bounds[i] = bound[:at]
		}
	}
	return strings.Join(bounds, ", ")
}

func TestAWallThatMovesIsAChange(t *testing.T) {
	wall := func(at float64) survey { return usualSurvey.with(func(s *survey) { s.outOfMemoryAt = at }) }
	for _, c := range []struct {
		before, after float64
		want          compare.Kind
	}{{0, 2e5, compare.NowFails}, {1e6, 2e4, compare.NowFails}, {2e5, 0, compare.NowWorks}} {
		changes := surveyed(t, wall(c.before), wall(c.after), 1).Curves[0].Changes
		if len(changes) != 1 || changes[0].Kind != c.want || !strings.Contains(changes[0].Reason, "memory where m·n") {
			t.Errorf("from %g to %g: %+v", c.before, c.after, changes)
		}
	}
}

func TestParametersAreMatchedByName(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	before, after := usualSurvey.curve(random), usualSurvey.curve(random)
	before.Setup.Params = datasets.Params{mnk[2], mnk[0], mnk[1]}
	for i, s := range before.Samples {
		before.Samples[i].At = &datasets.Point{s.At[2], s.At[0], s.At[1]}
	}
	if result := compared(t, fitCurves(before), fitCurves(after)); !result.Cleared() {
		t.Errorf("%+v", result)
	}
	before.Setup.Params[0].Name = "depth"
	for _, old := range []datasets.Curve{before, synthetic.Measure([]int64{1, 10, 100}, 2, smooth)} {
		_, err := compare.Models(fitCurves(old), fitCurves(after), compare.DefaultThreshold)
		testkit.WantBadInput(t, err, "and the new side m, n, k")
	}
}

func TestPointsThatTheNewSideLacksAreMissing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	before, after := usualSurvey.curve(random), usualSurvey.curve(random)
	for i := range after.Samples {
		after.Samples[i].At[2] = min(after.Samples[i].At[2], 700)
	}
	result := compared(t, fitCurves(before), fitCurves(after))
	if missing := result.Curves[0].Missing; !result.Incomplete || withoutNumbers(missing[0].Region.Where) != "k ≥ " {
		t.Errorf("%+v", result.Curves[0])
	}
}

func TestPairsAmongSeveralParameters(t *testing.T) {
	trial := func(slower func(datasets.Point) bool, seed int) compare.Curve {
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		before := synthetic.Surface{Seconds: survey{}.seconds}
		after := synthetic.Surface{Seconds: survey{slower: slower}.seconds}
		trial := compare.Trial{Params: mnk, Points: mnk.Box().Fill(16), Threshold: compare.DefaultThreshold}
		for range 40 {
			open, _ := trial.OpenPoints()
			for _, p := range open {
				a, _ := before.Call(p, 0.04, random)
				b, _ := after.Call(p, 0.04, random)
				trial.Add(a, b)
			}
			if len(open) == 0 {
				break
			}
		}
		return trial.Curve()
	}
	var alarms, caught, placed float64
	trials := float64(*surfaceTrials)
	for seed := range *surfaceTrials {
		if trial(nil, seed).Regressed() {
			alarms++
		}
		if curve := trial(largeK, seed); curve.Regressed() {
			caught, placed = caught+1, placed+agreement(curve, largeK)
		}
	}
	t.Logf("pairs: false alarms %.1f%%, caught %.1f%%, placed %.0f%%",
		100*alarms/trials, 100*caught/trials, 100*placed/caught)
	if alarms > 0.05*trials || caught < trials || placed < 0.8*caught {
		t.Errorf("%.0f false alarms and %.0f caught in %.0f trials, placed %.2f", alarms, caught, trials, placed/caught)
	}
}
