package sampling

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/testkit"
)

// setting is a combination whose time is a fixed part and a part that grows, which triples above a cliff.
type setting struct {
	Fixed, Rate, Cliff, Price float64
	Items                     int64
	FailsAbove                float64 // 0 for never
}

func (s setting) seconds(p datasets.Point) float64 {
	if s.FailsAbove > 0 && p.Product() > s.FailsAbove {
		return math.Inf(1)
	}
	if s.Cliff > 0 && p.Product() > s.Cliff {
		return s.Fixed + 3*s.Rate*p.Product()
	}
	return s.Fixed + s.Rate*p.Product()
}

func (s setting) cost(p datasets.Point) float64 {
	return s.seconds(p) * s.Price / float64(max(s.Items, 1))
}

var (
	oneSize   = Options{Min: 1, Max: 1e6}
	twoParams = Options{Params: datasets.Params{{Name: "m", Min: 1, Max: 1000}, {Name: "n", Min: 1, Max: 1000}}}
)

// race measures the settings in turn, and returns the sampler and the seconds that each took.
func race(opts Options, group string, noise float64, settings ...setting) (*Sampler, []float64) {
	var targets []Target
	for i, s := range settings {
		targets = append(targets, Target{Name: fmt.Sprint("s", i), Group: group, USDPerHour: &s.Price, Items: s.Items})
	}
	sampler, spent := testkit.Must(New(opts, targets)), make([]float64, len(settings))
	random := rand.New(rand.NewPCG(opts.Seed, 11))
	for busy := true; busy; {
		busy = false
		for i, s := range settings {
			p, ok := sampler.NextPoint(i)
			if !ok {
				continue
			}
			sample := datasets.Sample{Size: p[0], Seconds: s.seconds(p) * math.Exp(noise*random.NormFloat64())}
			if opts.Params != nil {
				sample.Size, sample.At = 0, &p
			}
			if math.IsInf(sample.Seconds, 1) {
				sample.Status, sample.Seconds = datasets.OutOfMemory, 0
			}
			sampler.Observe(i, sample, sample.Seconds+1e-4)
			busy, spent[i] = true, spent[i]+sample.Seconds
		}
	}
	return sampler, spent
}

func beaten(s *Sampler, target int) bool {
	return strings.HasPrefix(s.Progress(target).Stopped, datasets.Beaten)
}

func TestABeatenSettingStopsEarly(t *testing.T) {
	good, bad := setting{Fixed: 1e-3, Rate: 1e-6, Price: 1}, setting{Fixed: 4e-3, Rate: 4e-6, Price: 2}
	for _, opts := range []Options{oneSize, twoParams} {
		s, spent := race(opts, "cpu", 0.1, good, bad)
		whole, all := race(opts, "", 0.1, good, bad)
		t.Logf("%d runs in %.0f s, against %d in %.0f s", s.Progress(1).Runs, spent[1], whole.Progress(1).Runs, all[1])
		if stopped := s.Progress(1).Stopped; stopped != "beaten everywhere by s0" || beaten(s, 0) || beaten(whole, 1) ||
			spent[1] >= all[1] {
			t.Errorf("%s, after %.0f s against %.0f s", stopped, spent[1], all[1])
		}
	}
}

func TestWhichSettingsAreBeaten(t *testing.T) {
	base := setting{Fixed: 1e-3, Rate: 1e-6, Price: 1}
	for name, c := range map[string]struct {
		first, second setting
		objective     float64
		budget        float64
		want          bool
	}{
		"dearer, and faster":               {base, setting{Fixed: 5e-4, Rate: 5e-7, Price: 8}, 10, 0, false},
		"slower, and cheaper by its batch": {base, setting{Fixed: 4e-3, Rate: 4e-6, Price: 1, Items: 16}, 0, 0, false},
		"faster only at large inputs":      {base, setting{Fixed: 0.3, Rate: 1e-7, Price: 2}, 0, 0, false},
		"out of budget before those":       {base, setting{Fixed: 4e-3, Rate: 4e-5, Price: 2}, 0, 10, false},
		"the only one with the memory": {
			setting{Fixed: 1e-3, Rate: 1e-6, Price: 1, FailsAbove: 1e5},
			setting{Fixed: 4e-3, Rate: 4e-6, Price: 2}, 0, 0, false},
		"as fast, with no objective":    {base, setting{Fixed: 1e-3, Rate: 1e-6, Price: 3}, 0, 0, false},
		"as fast, within the objective": {base, setting{Fixed: 1e-3, Rate: 1e-6, Price: 3}, 10, 0, true},
		"worse, and out of memory":      {base, setting{Fixed: 4e-3, Rate: 4e-6, Price: 2, FailsAbove: 1e5}, 0, 0, true},
	} {
		for _, opts := range []Options{oneSize, twoParams} {
			opts.ObjectiveSeconds, opts.BudgetSeconds = c.objective, c.budget
			if s, _ := race(opts, "cpu", 0.02, c.first, c.second); beaten(s, 1) != c.want {
				t.Errorf("%s, with %d parameters: %s", name, len(opts.Params), s.Progress(1).Stopped)
			}
		}
	}
}

func TestNoSettingThatWouldWinSomewhereIsDropped(t *testing.T) {
	spread := func(low, high float64) *rapid.Generator[float64] {
		return rapid.Map(rapid.IntRange(0, 6), func(i int) float64 { return low * math.Pow(high/low, float64(i)/6) })
	}
	now := func(t *rapid.T, g *rapid.Generator[float64], label string) float64 {
		return rapid.OneOf(rapid.Just(0.0), g).Draw(t, label)
	}
	dropped := 0
	testkit.Check(t, func(t *rapid.T) {
		opts, settings := oneSize, make([]setting, 3)
		if rapid.IntRange(0, 7).Draw(t, "kind") == 3 {
			opts = twoParams
		}
		opts.Seed, opts.Accuracy, opts.BudgetSeconds = rapid.Uint64().Draw(t, "seed"), 0.1, now(t, spread(1, 10), "budget")
		for i := range settings {
			settings[i] = setting{spread(1e-3, 3e-2).Draw(t, "fixed"), spread(1e-7, 3e-6).Draw(t, "rate"),
				now(t, spread(1e3, 5e5), "cliff"), spread(1, 8).Draw(t, "price"), rapid.Int64Range(1, 2).Draw(t, "items"),
				now(t, spread(1e3, 5e5), "memory")}
		}
		s, _ := race(opts, "cpu", 0.03, settings...)
		box := datasets.Box{Min: datasets.Point{opts.Min}, Max: datasets.Point{opts.Max}}
		if opts.Params != nil {
			box = opts.Params.Box()
		}
		for i, own := range settings {
			if !beaten(s, i) {
				continue
			}
			dropped++
			// It would win for an objective of its own time, unless another is as fast and as cheap.
			for _, p := range append(box.Fill(200), box.Min, box.Max) {
				if !slices.ContainsFunc(slices.Delete(slices.Clone(settings), i, i+1), func(other setting) bool {
					return other.seconds(p) <= own.seconds(p) && other.cost(p) <= own.cost(p)
				}) {
					t.Fatalf("s%d is %s, and would win at %v", i, s.Progress(i).Stopped, p)
				}
			}
		}
	})
	if dropped == 0 {
		t.Error("no setting was ever dropped")
	}
}

func TestBeatenByNamesAllThatItTakes(t *testing.T) {
	settings := []setting{
		{Fixed: 1e-3, Rate: 1e-5, Price: 1}, {Fixed: 1e-1, Rate: 1e-7, Price: 1}, {Fixed: 6e-2, Rate: 6e-6, Price: 2},
	}
	s, _ := race(oneSize, "", 0.02, settings...)
	var curves []datasets.Curve
	for i, own := range settings {
		curves = append(curves, datasets.Curve{Target: fmt.Sprint("s", i), Samples: s.Samples(i),
			Setup: datasets.Setup{MinSize: 1, MaxSize: 1e6, USDPerHour: &own.Price}})
	}
	if got := fmt.Sprint(testkit.Must(BeatenBy(curves))); got != "[[] [] [s0 s1]]" {
		t.Error(got)
	}
}
