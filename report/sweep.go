package report

import (
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/schedule/sweep"
)

// SaveSweep draws the HEET paper's figures for some fleets into dir, in each format, and returns the files' paths.
func SaveSweep(r *sweep.Result, dir string, formats []figure.Format) ([]string, error) {
	var paths []string
	var figures []*figure.Figure
	add := func(name string, f *figure.Figure) {
		f.Width, f.Height = wideWidth, wideHeight
		for _, format := range formats {
			paths = append(paths, filepath.Join(dir, strings.ReplaceAll(strings.ToLower(name), " ", "-")+"."+string(format)))
			figures = append(figures, f)
		}
	}
	for _, m := range r.Measures {
		switch m.Name {
		case sweep.HEET:
			add("makespan HEET", sweepMakespan(r, m, "S-HEET (HEET over the number of machines)"))
			add("throughput HEET", sweepThroughput(r))
		case sweep.Expected:
		default:
			add("makespan "+m.Name, sweepMakespan(r, m, m.Name+" of the matrix, over the number of machines"))
		}
	}
	if r.Points[0].USDPerHour != nil {
		add("cost throughput", sweepCost(r))
	}
	return paths, parallel.Try(len(paths), func(i int) error { return figures[i].Save(paths[i]) })
}

// sweepDots adds a dot for each of some fleets.
func sweepDots(
	f *figure.Figure, label string, dots figure.Dots, points []sweep.Point, at func(sweep.Point) plotter.XY,
) {
	if len(points) > 0 {
		f.Legend = append(f.Legend, figure.Key{Label: label, Mark: dots})
		dots.XYs = list.Map(points, at)
		f.Add(dots)
	}
}

// againstFormula draws each fleet at some figure of it, and the line that they would lie on if a formula were exact.
func againstFormula(
	f *figure.Figure, r *sweep.Result, label string, at func(sweep.Point) plotter.XY, formula func(float64) float64,
) {
	source := "a fleet, simulated"
	if r.Measured {
		source = "a fleet, measured"
	}
	sweepDots(f, source, figure.Dots{Color: figure.Fade(figure.NewSeries(0).Color, 0.7), Radius: 1.8}, r.Points, at)
	xs := list.Map(r.Points, func(p sweep.Point) float64 { return at(p).X })
	line := &plotter.Line{LineStyle: draw.LineStyle{Color: figure.Ink, Width: 0.8}}
	for _, x := range []float64{floats.Min(xs), floats.Max(xs)} {
		line.XYs = append(line.XYs, plotter.XY{X: x, Y: formula(x)})
	}
	f.Add(line)
	f.Legend = append(f.Legend, figure.Key{Label: label, Mark: line})
}

// sweepMakespan scales runs of other numbers of tasks to that of the first.
func sweepMakespan(r *sweep.Result, m sweep.Measure, label string) *figure.Figure {
	tasks := float64(r.Points[0].Tasks)
	f := &figure.Figure{
		Title: "Makespan against " + m.Name, X: figure.LogSeconds(label),
		Y: figure.LogSeconds("makespan of " + grouped(r.Points[0].Tasks) + " tasks"),
	}
	againstFormula(f, r, "what it predicts, off by "+units.Percent(m.Error)+" on average",
		func(p sweep.Point) plotter.XY { return plotter.XY{X: m.Seconds(p), Y: tasks / p.Throughput} },
		func(seconds float64) float64 { return tasks * seconds })
	return f
}

func sweepThroughput(r *sweep.Result) *figure.Figure {
	f := &figure.Figure{
		Title: "Throughput against HEET", X: figure.LogSeconds("S-HEET (HEET over the number of machines)"),
		Y: figure.Log("tasks a second", units.Amount),
	}
	againstFormula(f, r, "what it predicts",
		func(p sweep.Point) plotter.XY { return plotter.XY{X: p.SHEETSeconds, Y: p.Throughput} },
		func(seconds float64) float64 { return 1 / seconds })
	return f
}

func sweepCost(r *sweep.Result) *figure.Figure {
	f := &figure.Figure{
		Title: "Cost against throughput",
		X:     figure.Linear("price an hour", units.Dollars), Y: figure.Linear("tasks a second", units.Amount),
	}
	at := func(p sweep.Point) plotter.XY { return plotter.XY{X: *p.USDPerHour, Y: p.Throughput} }
	dots, label := figure.Dots{Color: figure.Fade(figure.NewSeries(0).Color, 0.7), Radius: 1.8}, "a fleet"
	if r.Goal > 0 {
		f.Add(figure.Level{Y: r.Goal, Label: units.Rate(r.Goal)})
		short := slices.DeleteFunc(slices.Clone(r.Points), r.Meets)
		sweepDots(f, "falls short", figure.Dots{Shape: figure.Ring, Color: figure.Muted, Radius: 1.8}, short, at)
		label = "delivers it"
	}
	sweepDots(f, label, dots, list.Where(r.Points, r.Meets), at)
	if best := r.Cheapest; best != nil {
		sweepDots(f, "the cheapest that does: "+figure.Shorten(r.Matrix.FormatFleet(best.Counts), 40),
			figure.Dots{Color: figure.NewSeries(1).Color, Radius: 4}, []sweep.Point{*best}, at)
	}
	return f
}
