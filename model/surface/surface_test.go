package surface

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/perfkit/perfkit/datasets"
)

var names = []string{"m", "n", "k", "a", "b", "c"}

func boxOf(params int, highest int64) (box datasets.Box) {
	for i := range params {
		box.Min[i], box.Max[i] = 1, highest
	}
	return box
}

type truth func(x [datasets.MaxParams]float64) float64

func (f truth) at(p datasets.Point) float64 {
	var x [datasets.MaxParams]float64
	for i, value := range p {
		x[i] = float64(value)
	}
	return f(x)
}

func scattered(box datasets.Box, count int, random *rand.Rand) (points []datasets.Point) {
	for seen := map[datasets.Point]bool{}; len(points) < count; {
		var shares [datasets.MaxParams]float64
		for i := range shares {
			shares[i] = random.Float64()
		}
		if p := box.Along(shares); !seen[p] {
			seen[p], points = true, append(points, p)
		}
	}
	return points
}

// observe adds noise that the fit is not told of.
func observe(f truth, points []datasets.Point, noise float64, random *rand.Rand) (all []Observation) {
	for _, p := range points {
		all = append(all, Observation{At: p, Value: f.at(p) * math.Exp(noise*random.NormFloat64())})
	}
	return all
}

func mustFit(tb testing.TB, params int, targets ...[]Observation) []*Model {
	tb.Helper()
	models, err := Fit(params, targets...)
	if err != nil {
		tb.Fatal(err)
	}
	return models
}

// judge returns the mean relative error, and the share of the observations within the 90% interval.
func judge(m *Model, unseen []Observation) (miss, inside float64) {
	for _, o := range unseen {
		value, doubt := m.At(o.At)
		miss += math.Abs(value/o.Value - 1)
		if math.Abs(math.Log(value/o.Value)) <= 1.645*doubt {
			inside++
		}
	}
	return miss / float64(len(unseen)), inside / float64(len(unseen))
}

// madeUp returns a random sum of products, with a cliff and a wave that no sum can follow.
func madeUp(params int, random *rand.Rand) truth {
	type term struct {
		powers [datasets.MaxParams]float64
		scale  float64
	}
	terms := make([]term, 2+random.IntN(2))
	for j := range terms {
		var degree float64
		for i := range params {
			terms[j].powers[i] = []float64{0, 0, 1, 1, 1, 1, 1.3, 2}[random.IntN(8)]
			degree += terms[j].powers[i]
		}
		terms[j].scale = math.Pow(40, -degree) * math.Exp(2*random.NormFloat64())
	}
	cliff, height, wave := math.Exp(3*random.NormFloat64()), 0.6*random.Float64(), 0.15*random.Float64()
	return func(x [datasets.MaxParams]float64) float64 {
		sum := 1.0
		for _, t := range terms {
			value := t.scale
			for i := range params {
				value *= math.Pow(x[i], t.powers[i])
			}
			sum += value
		}
		if x[0]*x[params-1] > 1600*cliff {
			sum *= 1 + height
		}
		return sum * math.Exp(wave*math.Sin(1.5*math.Log(x[0])))
	}
}

func TestAnExactFormulaIsFoundAndHoldsFarBeyondThePoints(t *testing.T) {
	type x = [datasets.MaxParams]float64
	for _, c := range []struct {
		params int
		want   string
		f      truth
	}{
		{3, "4e-06 + 2.6e-12 × m·n·k", func(x x) float64 { return 4e-6 + 2.6e-12*x[0]*x[1]*x[2] }},
		{2, "0.001 + 3e-06 × m·n + 2e-08 × m·n²", func(x x) float64 { return 1e-3 + 3e-6*x[0]*x[1] + 2e-8*x[0]*x[1]*x[1] }},
		{2, "0.5 + 0.02 × m/n", func(x x) float64 { return 0.5 + 0.02*x[0]/x[1] }},
		{2, "10 + 0.002 × m³ + 0.001 × m²·n", func(x x) float64 { return 10 + 1e-3*x[0]*x[0]*(x[1]+2*x[0]) }},
		{2, "100 + 1 × m·log₂(2·m)·n", func(x x) float64 { return 100 + x[0]*math.Log2(2*x[0])*x[1] }},
		{1, "5e+06 + 8 × m²", func(x x) float64 { return 5e6 + 8*x[0]*x[0] }},
		{6, "100 + 0.1 × a·b + 0.001 × m·n·c", func(x x) float64 { return 100 + 0.1*x[3]*x[4] + 1e-3*x[0]*x[1]*x[5] }},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		m := mustFit(t, c.params, observe(c.f, scattered(boxOf(c.params, 2048), 64, random), 0, random))[0]
		if got := m.Formula.Text(names, func(v float64) string { return strconv.FormatFloat(v, 'g', 3, 64) }); got != c.want {
			t.Errorf("the formula is %s, want %s", got, c.want)
		}
		if miss, _ := judge(m, observe(c.f, scattered(boxOf(c.params, 16384), 200, random), 0, random)); miss > 0.01 {
			t.Errorf("%s: the error up to 8 times beyond is %.3f", c.want, miss)
		}
	}
}

func TestDominanceNamesEachTermsCorner(t *testing.T) {
	f := Formula{Terms: []Term{{math.Log(1000), nil}, {0, []Factor{{Param: 0, Power: 1}, {Param: 1, Power: 1}}}}}
	box := boxOf(3, 1000)
	want := "the constant dominates where m and n are small; m·n where m and n are large"
	if got := f.Dominance(names[:3], box, box.Fill(256)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheIntervalHoldsNineInTenFromFewPointsToMany(t *testing.T) {
	for _, count := range []int{6, 10, 16, 24, 40, 64, 200, 1000} {
		random, trials := rand.New(rand.NewPCG(3, uint64(count))), min(40, 4+1500/count)
		var mean, errors float64
		for trial := range trials {
			params, noise := 2+trial%3, []float64{0.003, 0.02, 0.1, 0.03}[trial%4]
			f, box := madeUp(params, random), boxOf(params, 2048)
			m := mustFit(t, params, observe(f, scattered(box, count, random), noise, random))[0]
			miss, inside := judge(m, observe(f, scattered(box, 200, random), noise, random))
			mean, errors = mean+inside/float64(trials), errors+miss/float64(trials)
		}
		t.Logf("%d points: %.3f inside, error %.3f", count, mean, errors)
		if mean < 0.85 || mean > 0.96 {
			t.Errorf("with %d points, %.3f of unseen ones are inside", count, mean)
		}
	}
}

func TestATargetWithFewPointsLearnsFromTheOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var alone, taught float64
	for range 8 {
		f, box := madeUp(3, random), boxOf(3, 2048)
		slower := truth(func(x [datasets.MaxParams]float64) float64 { return 3 * f(x) })
		few, unseen := observe(slower, scattered(box, 12, random), 0.01, random), observe(slower, box.Fill(200), 0, random)
		miss, _ := judge(mustFit(t, 3, few)[0], unseen)
		alone += miss
		miss, _ = judge(mustFit(t, 3, few, observe(f, scattered(box, 80, random), 0.01, random))[0], unseen)
		taught += miss
	}
	if taught > alone/2 {
		t.Errorf("the errors add up to %.2f with another target, and to %.2f alone", taught, alone)
	}
}

func TestAnyPointsGiveAFiniteModelThatSurvivesAFile(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for trial := range 150 {
		params := 1 + trial%datasets.MaxParams
		box, spread := boxOf(params, []int64{20, 1000, 1 << 53}[random.IntN(3)]), []float64{0, 1, 20}[random.IntN(3)]
		targets := make([][]Observation, 1+random.IntN(2))
		for i := range targets {
			flat := func([datasets.MaxParams]float64) float64 { return 1 }
			targets[i] = observe(flat, scattered(box, 1+random.IntN(12), random), spread, random)
		}
		m, read := mustFit(t, params, targets...)[0], new(Model)
		data, err := json.Marshal(m)
		if err == nil {
			err = json.Unmarshal(data, read)
		}
		if err == nil {
			err = read.Restore(params)
		}
		if err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		for _, p := range box.Fill(8) {
			value, doubt := m.At(p)
			again, doubtAgain := read.At(p)
			if math.IsNaN(value) || !(doubt > 0) || math.IsInf(doubt, 0) || value != again || doubt != doubtAgain {
				t.Fatalf("trial %d at %v: %g ± %g, and after reading %g ± %g", trial, p, value, doubt, again, doubtAgain)
			}
		}
	}
}

func BenchmarkFit(b *testing.B) {
	for _, c := range [][2]int{{1, 16}, {2, 64}, {3, 64}, {4, 64}, {6, 64}, {3, 100_000}} {
		b.Run(fmt.Sprintf("params=%d/points=%d", c[0], c[1]), func(b *testing.B) {
			random := rand.New(rand.NewPCG(9, 10))
			observed := observe(madeUp(c[0], random), scattered(boxOf(c[0], 4096), c[1], random), 0.02, random)
			for b.Loop() {
				mustFit(b, c[0], observed)
			}
		})
	}
}
