package report

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
)

// scattered is a curve of overhead + the product of the parameters × perItem seconds, at points from 1 to 1Ki in each.
// It uses a KiB and a microjoule for each item, and runs out of memory past a number of them.
func scattered(target string, names []string, overhead, perItem, usdPerHour, mostItems float64) datasets.Curve {
	random := rand.New(rand.NewPCG(1, uint64(1/perItem)))
	c := datasets.Curve{Function: "blur", Target: target}
	c.Setup = datasets.Setup{ObjectiveSeconds: 0.1, USDPerHour: &usdPerHour}
	var box datasets.Box
	for i, name := range names {
		c.Setup.Params = append(c.Setup.Params, datasets.Param{Name: name})
		box.Min[i], box.Max[i] = 1, 1024
	}
	for _, at := range append(box.Fill(30*len(names)), box.Min, box.Max) {
		items := 1.0
		for _, value := range at.Values() {
			items *= float64(value)
		}
		s := datasets.Sample{At: &at, Status: datasets.OutOfMemory}
		for range 2 {
			if items <= mostItems {
				s.Status, s.Seconds = datasets.OK, (overhead+perItem*items)*(1+0.01*random.NormFloat64())
				s.Detail = &datasets.Detail{PeakBytes: int64(1<<20 + 1024*items), Joules: 1e-3 + 1e-6*items}
			}
			c.Samples = append(c.Samples, s)
		}
	}
	return c
}

// crossing has a cpu that is the cheaper up to a product of about 24,000, and a card that fails past 300,000.
func crossing(names ...string) Input {
	return Input{Curves: []datasets.Curve{
		scattered("cpu", names, 1e-5, 1e-6, 0.1, math.Inf(1)), scattered("card", names, 2e-3, 2e-8, 1, 300_000),
	}}
}

func chartNames(r *Report) []string {
	return list.Map(r.charts(), func(c *chart) string { return c.Name })
}

func TestThePageOfSeveralParameters(t *testing.T) {
	t.Parallel()
	in := crossing("width", "<height>")
	r, page := render(t, in)
	wantInOrder(t, page, `Which target for which inputs`,
		`Use cpu for \d+% of the inputs and card for [\d.]+%\.`, `No target meets 100 ms for`,
		`width·<height> ≤`, `The plan covers width 1\.\.1Ki, <height> 1\.\.1Ki`,
		`blur: which target`, `a call failed`, `blur: time against width`, `at <height>=\d+`, `blur: peak memory against`,
		`>Points<`, `µs × width·<height>`, `runs out of memory where width·<height>`, `>Parameters<`)
	want := []string{"map", "time-by-width", "larger-time-by-width", "time-by-height", "larger-time-by-height"}
	for i, name := range chartNames(r)[:len(want)] {
		if name != "blur-"+want[i] {
			t.Errorf("the charts are %q", chartNames(r))
		}
	}
	_, body, _ := strings.Cut(page[:strings.LastIndex(page, "<script>")], "<body>")
	for _, wrong := range []string{"size", "Size", "aturat", "<height>"} {
		if at := strings.Index(strings.ReplaceAll(body, "font-size", "font-xxxx"), wrong); at >= 0 {
			t.Errorf("the page says: %s", body[at-80:at+40])
		}
	}

	// The models alone, or the plan alone, give the same figures. Files that belong together give no warning.
	models, plan := planned(t, in.Curves, 0.1)
	for _, other := range []Input{{Models: models}, {Plan: plan}, {Curves: in.Curves, Models: models, Plan: plan}} {
		if own, _ := render(t, other); !slices.Equal(chartNames(own), chartNames(r)) || own.Warnings != nil {
			t.Errorf("the charts are %q, with the warnings %q", chartNames(own), own.Warnings)
		}
	}
	in.Models, in.Plan, in.Curves[0].Samples = nil, plan, in.Curves[0].Samples[2:]
	if stale, _ := render(t, in); len(stale.Warnings) != 1 {
		t.Errorf("other results gave the warnings %q", stale.Warnings)
	}
	_, err := New(context.Background(), Input{Models: models, Curves: eventful().Curves})
	testkit.WantBadInput(t, err, "blur is a function of width,<height> in one file, and of size in another")
}

// The pointer's answers are placed in the figure's own units, so they show what is drawn where.
func TestMapsAndSlicesAgreeWithTheTruth(t *testing.T) {
	t.Parallel()
	r := testkit.Must(New(context.Background(), crossing("m", "n", "k")))
	maps, checked := 0, 0
	card := r.functions[0].byTarget["card"].model
	for _, c := range r.charts() {
		isMap := strings.HasSuffix(c.Name, "-map")
		if isMap {
			maps++
		}
		for _, readout := range c.Readouts {
			var at datasets.Point
			copy(at[:], testkit.Must(units.ParsePoint(strings.ReplaceAll(readout.Heading, " ", ""), []string{"m", "n", "k"})))
			items, first := float64(at[0]*at[1]*at[2]), readout.Values[0]
			switch {
			case isMap && items < 12_000 && first.Series != 1,
				isMap && items > 50_000 && items < 200_000 && !card.At(at).Extrapolated && first.Series != 2,
				isMap && items > 1e6 && first.Series != 0,
				strings.HasPrefix(c.Name, "blur-time") && first.Series == 1 && math.Abs(first.Y/(1e-5+1e-6*items)-1) > 0.1,
				strings.HasPrefix(c.Name, "blur-energy") && math.Abs(first.Y/(1e-3+1e-6*items)-1) > 0.1:
				t.Errorf("%s at %s: %+v", c.Name, readout.Heading, first)
			}
			checked++
		}
	}
	if maps != 4 || checked < 300 {
		t.Errorf("%d maps and %d answers", maps, checked)
	}
}

func TestAMapsTilesCoverEachAreaOnce(t *testing.T) {
	t.Parallel()
	random, kinds := rand.New(rand.NewPCG(1, 2)), []area{{lack: "infeasible"}, {lack: "unmeasured"}}
	for range 200 {
		g := &grid{xs: []int64{1, 2, 3, 4, 5}, ys: []int64{1, 2, 4, 8}}
		g.xEnds, g.yEnds = edges(g.xs), edges(g.ys)
		for range g.ys {
			g.areas = append(g.areas, list.Map(g.xs, func(int64) area { return kinds[random.IntN(5)/4] }))
		}
		covered := 0
		for _, kind := range kinds {
			blocks := g.blocks(kind)
			for i, b := range append(blocks, g.roomiest(kind)) {
				for _, row := range g.areas[b.bottom:b.top] {
					if slices.ContainsFunc(row[b.left:b.right], func(a area) bool { return a != kind }) {
						t.Fatalf("%v is not all %s in %v", b, kind.lack, g.areas)
					} else if i < len(blocks) {
						covered += b.right - b.left
					}
				}
			}
		}
		if covered != len(g.xs)*len(g.ys) {
			t.Fatalf("%d cells are covered in %v", covered, g.areas)
		}
	}
}

func TestOneSizeShowsMemoryAndEnergyWhereRunsToldThem(t *testing.T) {
	t.Parallel()
	c := made("blur", "cpu", 1e-5, 1e-6, 0.1, 3)
	c.Setup.MemoryBytes = 2 << 30
	for i, s := range c.Samples {
		c.Samples[i].Detail = &datasets.Detail{PeakBytes: 1<<20 + 1024*s.Size, Joules: 20 * s.Seconds}
	}
	r, page := render(t, Input{Curves: []datasets.Curve{c}})
	wantInOrder(t, page, `blur: peak memory`, `limit 2 GiB`, `size 1Mi`, `1 GiB`, `blur: energy`)
	if names := chartNames(r); !slices.Equal(names[len(names)-2:], []string{"blur-memory", "blur-energy"}) {
		t.Errorf("the charts are %q", names)
	}
}

// varied has 16 combinations. Cores speed a call up but for a fixed part, a higher level only slows it down, and memory
// only costs. So the lowest level and memory win, with as few cores as meet the objective.
func varied(curve func(target string, overhead, perItem, usdPerHour float64) datasets.Curve) (in Input) {
	for _, level := range []int{9, 1} {
		for _, gib := range []int{4, 1} {
			for _, cpus := range []int{1, 2, 4, 8} {
				name := fmt.Sprintf("cpu-%dcpu-%dGi-level%d", cpus, gib, level)
				c := curve(name, 1e-3, 5e-7*float64(level)/math.Pow(float64(cpus), 0.8), float64(cpus)+0.3*float64(gib))
				c.Setup.Settings = []datasets.Setting{
					{Name: "cpus", Value: strconv.Itoa(cpus)}, {Name: "memory", Value: fmt.Sprint(gib, "Gi")},
					{Name: "level", Value: strconv.Itoa(level)},
				}
				in.Curves = append(in.Curves, c)
			}
		}
	}
	return in
}

func TestTheBestConfigurationsLeadTheirTable(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it plans 16 surfaces")
	}
	for _, in := range []Input{
		varied(func(target string, overhead, perItem, price float64) datasets.Curve {
			return made("blur", target, overhead, perItem, price, 3)
		}),
		varied(func(target string, overhead, perItem, price float64) datasets.Curve {
			c := scattered(target, []string{"w", "h"}, overhead, perItem, price, math.Inf(1))
			for i := range c.Samples {
				c.Samples[i].Detail = nil
			}
			return c
		}),
	} {
		r, page := render(t, in)
		wantInOrder(t, page, `>cpus</th>.*>memory</th>.*>level</th>`, `cpu-1cpu-1Gi-level1</td>.*?>1</td>.*?>1Gi</td>`,
			`blur: cost against time`, `<h3>Configurations`)
		rows := r.functions[0].Configurations().Rows
		if len(rows) != len(in.Curves) || rows[0].Target.Name != "cpu-1cpu-1Gi-level1" {
			t.Fatalf("%d rows, and the first is %v", len(rows), rows[0].Cells)
		}
		for i, c := range r.functions[0].chosen() {
			if !strings.HasSuffix(rows[i].Target.Name, "-1Gi-level1") || c.ID > figure.Colours {
				t.Errorf("row %d is %v, and %s has the series %d", i, rows[i].Cells, c.Name, c.ID)
			}
		}
		if len(page) > 2<<20 {
			t.Errorf("the page has %d bytes", len(page))
		}
	}
}

func TestOddSurfacesStillMakeAPage(t *testing.T) {
	t.Parallel()
	trials := uint64(10)
	if testing.Short() {
		trials = 2
	}
	for seed := range trials {
		random, in := rand.New(rand.NewPCG(seed, 1)), Input{}
		params := datasets.Params{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}[:2+random.IntN(3)]
		for target := range 1 + random.IntN(3) {
			c := oddCurve(random, fmt.Sprint(target))
			c.Setup.Params, c.Setup.Settings = params, oneOf(random, nil, []datasets.Setting{{Name: "level", Value: c.Target}})
			for i := range c.Samples {
				s := &c.Samples[i]
				s.At, s.Size = &datasets.Point{s.Size}, 0
				for axis := 1; axis < len(params); axis++ {
					s.At[axis] = oneOf[int64](random, 1, 2, 1000, 1<<53)
				}
				s.Detail = oneOf(random, nil, &datasets.Detail{PeakBytes: 1 << random.IntN(60), Joules: s.Seconds})
			}
			in.Curves = append(in.Curves, c)
		}
		_, page := render(t, in)
		wantNoOddNumbers(t, seed, page)
	}
}
