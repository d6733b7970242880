package report

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/internal/words"
)

// maxFeatured is the most targets that a figure draws in full. Past it, those that the plan does not use are faint.
const maxFeatured = 12

const thinLine = 0.55

var infeasibleColor = color.NRGBA{R: 0x9a, G: 0xa5, B: 0xb1, A: 0xff}

// plotting draws the figures of one function.
type plotting struct {
	*function
	detail   detail
	traces   []trace // the faint ones first
	featured []*curve
	slices   []slice

	// Only for a function of one size.
	sizeAxis figure.Axis
	sizes    []int64 // that answer the pointer
}

// measure is a way to show a curve's seconds.
type measure struct {
	of     func(c *curve, size, seconds float64) float64 // not positive where there is nothing to show
	format func(float64) string
}

func (f *function) drawCharts(d detail) {
	s := plotting{function: f, detail: d, featured: f.curves}
	if len(s.space.sites) == 0 {
		return
	}
	s.slices = s.space.chooseSlices(d.vertices)
	if len(f.curves) > maxFeatured {
		s.featured = f.chosen()
		s.featured = s.featured[:min(len(s.featured), maxFeatured)]
	}
	for _, c := range f.curves {
		if !slices.Contains(s.featured, c) {
			s.traces = append(s.traces, newTrace(c, d, true))
		}
	}
	for _, c := range s.featured {
		s.traces = append(s.traces, newTrace(c, d, false))
	}
	if f.params() != nil {
		f.Charts = slices.Concat(s.mapCharts(), s.tradeOffCharts(), s.surfaceCharts(), s.usageCharts())
	} else {
		measured := f.measuredSizes()
		s.sizes, s.sizeAxis = f.readoutSizes(measured, d.readouts), figure.LogSizes("size", countsInTwos(measured))
		f.Charts = slices.Concat([]*chart{s.timeChart()}, s.tradeOffCharts(), []*chart{s.throughputChart()},
			s.loadCharts(), s.failureCharts(), s.costCharts(), s.errorCharts(), s.usageCharts())
	}
	if narrow := list.Where(f.Charts, func(c *chart) bool { return !c.Wide() }); len(narrow)%2 == 1 {
		narrow[len(narrow)-1].Width = wideWidth // or it would stand alone in its row
	}
}

func (s plotting) newChart(kind, title string, y figure.Axis, caption string) *chart {
	f := &figure.Figure{Title: figure.Shorten(s.Name, 32) + ": " + title, Width: narrowWidth, X: s.sizeAxis, Y: y}
	f.Height = narrowHeight + vg.Length(12*(len(s.featured)/3)) // about a row of the legend
	for _, c := range s.featured {
		f.Legend = append(f.Legend, figure.Key{Series: c.Series, Label: c.short(36), Mark: c.Line(nil)})
	}
	if more := len(s.curves) - len(s.featured); more > 0 {
		f.Legend = append(f.Legend, figure.Key{Label: count(more, "other target"), Mark: s.traces[0].Line(nil)})
	}
	return &chart{Figure: f, Name: s.Name + "-" + kind, Caption: caption}
}

func (s plotting) timeChart() *chart {
	caption := "Lines are the models, and their bands hold 90% of single runs."
	if len(s.curves) > maxFeatured {
		caption += " Targets that the plan does not use are faint; double-click a target's button to see it alone."
	}
	aligned := slices.ContainsFunc(s.curves, func(c *curve) bool { return len(c.model.Alignments) > 0 })
	if aligned {
		caption += " Round sizes run faster here (the thin line). Plans rely on the other sizes (the thick line)."
	}
	if slices.ContainsFunc(s.curves, func(c *curve) bool { return c.model.Disturbance.Warning() != "" }) {
		caption += " Runs lie above the lines because the machine was busy: the models subtract the wait for a core."
	}
	if s.plan != nil {
		caption += " The background shows the target chosen for each size."
	}
	c := s.newChart("time", "time of a call", figure.LogSeconds("time"), caption)
	c.detailed, c.Width, c.Height = true, wideWidth, wideHeight
	c.Y.Room = 0.05
	s.drawPlan(c)
	if aligned {
		thin := figure.NewSeries(0).Line(nil)
		thin.Color, thin.Width = figure.Muted, thinLine
		c.Legend = append(c.Legend, figure.Key{Label: "best-aligned sizes", Mark: thin})
	}
	s.drawCurves(c, measure{func(_ *curve, _, seconds float64) float64 { return seconds }, units.Seconds})
	if s.hasObjective() {
		c.Add(figure.Level{Y: s.plan.ObjectiveSeconds, Label: "deadline " + units.Seconds(s.plan.ObjectiveSeconds)})
	}
	return c
}

func (s plotting) drawPlan(c *chart) {
	if s.plan == nil {
		return
	}
	top := math.Inf(1)
	if s.hasObjective() {
		top = s.plan.ObjectiveSeconds
	}
	_, highest := s.plan.Domain()
	for _, part := range s.plan.Segments {
		band := figure.Box{
			Left: float64(part.Min), Right: float64(min(part.Max+s.plan.Step, highest)), Top: top, Backdrop: true,
			Color: figure.Fade(infeasibleColor, 0.25), Label: part.Label(), LabelAtFoot: true,
		}
		var series figure.Series
		if t := s.targetOf(part); t != nil {
			series, band.Color, band.Label = t.Series, figure.Fade(t.Color, 0.11), t.short(28)+words.InFlight(part)
		}
		if part.Unmeasured { // paler than infeasible, and not cut off at the objective
			band.Color, band.Top, band.LabelAtFoot = figure.Fade(infeasibleColor, 0.12), math.Inf(1), false
		}
		c.AddTo(series, band)
	}
}

// drawCurves draws every target's interval, then its runs, its model and what is notable, so that no line is covered.
func (s plotting) drawCurves(c *chart, m measure) {
	for _, t := range s.traces[len(s.traces)-len(s.featured):] {
		for _, line := range t.stretches {
			low := t.points(line, m, func(v vertex) float64 { return v.Low * t.model.BestAligned(int64(v.size)) })
			slices.Reverse(low)
			outline := slices.Concat(low, t.points(line, m, func(v vertex) float64 { return v.High }))
			c.AddTo(t.Series, figure.Area{Outline: outline, Color: figure.Fade(t.Color, 0.2)})
		}
	}
	for _, t := range s.traces {
		c.AddTo(t.Series, figure.Dots{XYs: t.convert(t.runs, m), Color: figure.Fade(t.Color, 0.6), Radius: c.dotRadius()})
	}
	dot := figure.Dots{Color: figure.Muted, Radius: c.dotRadius()}
	c.Legend = append(c.Legend, figure.Key{Label: s.runLabel(), Mark: dot})
	s.drawModels(c, m)
	s.drawNotable(c, m)
}

func (f *function) runLabel() string {
	if f.curves[0].measured.Samples == nil {
		return "mean of runs"
	}
	return "run"
}

func (s plotting) drawModels(c *chart, m measure) {
	for _, t := range s.traces {
		for _, line := range t.stretches {
			c.AddTo(t.Series, t.Line(t.points(line, m, func(v vertex) float64 { return v.Seconds })))
			if len(t.model.Alignments) > 0 && c.detailed {
				bestAligned := func(v vertex) float64 { return v.Seconds * t.model.BestAligned(int64(v.size)) }
				fastest := t.Line(t.points(line, m, bestAligned))
				fastest.Width = thinLine
				c.AddTo(t.Series, fastest)
			}
		}
	}
	for _, size := range s.sizes {
		c.Readouts = append(c.Readouts, s.readout(size, m, c.detailed))
	}
}

// readout gives every target's value at a size, and with detailed its interval and its measurement.
func (s plotting) readout(size int64, m measure, detailed bool) figure.Readout {
	readout := figure.Readout{Heading: "size " + sizeText(size)}
	bySize := func(p clean.Point, size int64) int { return cmp.Compare(p.Size, size) }
	for _, t := range s.traces {
		p := t.model.Predict(size)
		if p.Reason != "" || p.Extrapolated {
			continue
		}
		value := m.of(t.curve, float64(size), p.Seconds)
		if !(value > 0) {
			continue
		}
		text := m.format(value)
		if detailed {
			text += "\t" + units.Seconds(p.Low) + " to " + units.Seconds(p.High)
			if at, found := slices.BinarySearchFunc(t.model.Points, size, bySize); found {
				point := t.model.Points[at]
				text += fmt.Sprintf("\tmeasured %s, %s", units.Seconds(point.Seconds), count(point.Runs, "run"))
			}
		}
		readout.Values = append(readout.Values, figure.Value{X: float64(size), Y: value, Series: t.ID, Text: text})
	}
	return readout
}

func (t trace) points(line []vertex, m measure, seconds func(vertex) float64) plotter.XYs {
	return t.convert(list.Map(line, func(v vertex) plotter.XY { return plotter.XY{X: v.size, Y: seconds(v)} }), m)
}

// convert turns sizes and seconds into a measure.
func (t trace) convert(points plotter.XYs, m measure) plotter.XYs {
	converted := make(plotter.XYs, 0, len(points))
	for _, p := range points {
		p.Y = m.of(t.curve, p.X, p.Y)
		if drawable(p) {
			converted = append(converted, p)
		}
	}
	return converted
}

// drawable reports whether log axes can hold a point, with room around it.
func drawable(p plotter.XY) bool { return p.X > 0 && p.Y > 1e-200 && p.Y < 1e200 }
