// Package figure draws charts in perfkit's style with gonum/plot: axes in human
// units, one colour-blind-safe colour a target, and a legend above the data.
//
// A [Figure] is drawn the same way to a file ([Figure.Save]) and into a page
// ([Figure.Inline]). In a page, what was added for a [Series] can be hidden, and
// its [Readout] values show under the pointer.
package figure

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Figure is one chart. Its axes grow to hold every plotter that is a [plot.DataRanger].
type Figure struct {
	Title         string
	Subtitle      string // a line below it, which takes [SubtitleHeight]
	Width, Height vg.Length
	X, Y          Axis
	Legend        []Key
	Readouts      []Readout

	layers []layer
}

// Key is an entry of the legend.
type Key struct {
	Series Series // the zero value for a key that explains a kind of mark
	Label  string
	Mark   plot.Thumbnailer // nil for text alone
}

type layer struct {
	series   Series
	plotters []plot.Plotter
}

const (
	margin                         vg.Length = 10
	titleSize, labelSize, tickSize vg.Length = 11.5, 9, 8.5
)

// SubtitleHeight is what to add to a figure's height for a subtitle.
const SubtitleHeight = labelSize + 3

// Add draws plotters over those added before.
func (f *Figure) Add(plotters ...plot.Plotter) { f.AddTo(Series{}, plotters...) }

// AddTo is [Figure.Add] for plotters that are hidden with a series.
func (f *Figure) AddTo(series Series, plotters ...plot.Plotter) {
	f.layers = append(f.layers, layer{series, plotters})
}

// grouper wraps what paint draws for a series, where the format has groups.
type grouper func(series Series, paint func())

// draw paints the figure, and returns what places a data point on the canvas.
func (f *Figure) draw(canvas vg.CanvasSizer, group grouper) func(x, y float64) vg.Point {
	c := draw.New(canvas)
	c.FillPolygon(Paper, corners(c.Rectangle))
	c = draw.Crop(c, margin, -margin, margin, -margin)
	if f.Title != "" {
		style := textStyle()
		style.Font.Size, style.XAlign, style.YAlign = titleSize, draw.XLeft, draw.YTop
		c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y}, f.Title)
		c.Max.Y -= titleSize + 6
	}
	if f.Subtitle != "" {
		style := textStyle()
		style.Font.Size, style.Color, style.XAlign, style.YAlign = labelSize, Muted, draw.XLeft, draw.YTop
		c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y + 2}, f.Subtitle)
		c.Max.Y -= SubtitleHeight
	}
	c.Max.Y -= f.drawLegend(c, group) + 4

	p, frame := f.axes(), c
	if f.X.label != "" {
		c.Min.Y += labelSize + 4
	}
	if f.Y.label != "" {
		c.Min.X += labelSize + 6
	}
	var place func(x, y float64) vg.Point
	p.Add(painter(func(data draw.Canvas, p *plot.Plot) {
		place = placer(data, p)
		f.drawAxisLabels(frame, data.Center())
		for _, l := range f.layers {
			group(l.series, func() {
				for _, each := range l.plotters {
					each.Plot(data, p)
				}
			})
		}
	}))
	p.Draw(c)
	return place
}

// drawAxisLabels does what gonum would, but without the gap that it leaves above a labelled log axis.
func (f *Figure) drawAxisLabels(frame draw.Canvas, middle vg.Point) {
	style := textStyle()
	style.Font.Size, style.Color = labelSize, Muted
	frame.FillText(style, vg.Point{X: middle.X, Y: frame.Min.Y + labelSize/2}, f.X.label)
	style.Rotation = math.Pi / 2
	frame.FillText(style, vg.Point{X: frame.Min.X + labelSize/2, Y: middle.Y}, f.Y.label)
}

type painter func(draw.Canvas, *plot.Plot)

func (paint painter) Plot(c draw.Canvas, p *plot.Plot) { paint(c, p) }

// DataRange returns the extent of what has been added so far.
func (f *Figure) DataRange() (left, right, bottom, top float64) {
	left, right, bottom, top = math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	for _, l := range f.layers {
		for _, each := range l.plotters {
			if ranger, ok := each.(plot.DataRanger); ok {
				x0, x1, y0, y1 := ranger.DataRange()
				left, right, bottom, top = min(left, x0), max(right, x1), min(bottom, y0), max(top, y1)
			}
		}
	}
	return left, right, bottom, top
}

// axes returns a plot with only its axes and grid.
func (f *Figure) axes() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = f.DataRange()
	const pointsPerColumn, pointsPerRow = 52, 34
	f.X.apply(&p.X, int(f.Width/pointsPerColumn))
	f.Y.apply(&p.Y, int(f.Height/pointsPerRow))
	grid := &plotter.Grid{}
	if f.X.names == nil {
		grid.Vertical = draw.LineStyle{Color: faint, Width: 0.5}
	}
	if f.Y.names == nil {
		grid.Horizontal = draw.LineStyle{Color: faint, Width: 0.5}
	}
	p.Add(grid)
	return p
}

// drawLegend lays the keys in rows along the top of c, and returns their height.
func (f *Figure) drawLegend(c draw.Canvas, group grouper) (height vg.Length) {
	const markWidth, rowHeight, gap = 14, 13, 12
	style := textStyle()
	style.XAlign = draw.XLeft
	x := c.Max.X // so that the first key starts a row
	for _, key := range f.Legend {
		width := markWidth + 4 + style.Width(key.Label)
		if x+width > c.Max.X {
			x, height = c.Min.X, height+rowHeight
		}
		middle := c.Max.Y - height + rowHeight/2
		group(key.Series, func() {
			if key.Mark != nil {
				key.Mark.Thumbnail(&draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{
					Min: vg.Point{X: x, Y: middle - 4}, Max: vg.Point{X: x + markWidth, Y: middle + 4},
				}})
			}
			c.FillText(style, vg.Point{X: x + markWidth + 4, Y: middle + 1}, key.Label)
		})
		x += width + gap
	}
	return height
}

// placer maps data to the canvas, holding what lies outside the axes to their ends.
func placer(c draw.Canvas, p *plot.Plot) func(x, y float64) vg.Point {
	along := func(a *plot.Axis, value float64) float64 { return a.Norm(min(max(value, a.Min), a.Max)) }
	return func(x, y float64) vg.Point { return vg.Point{X: c.X(along(&p.X, x)), Y: c.Y(along(&p.Y, y))} }
}

func corners(r vg.Rectangle) []vg.Point {
	return []vg.Point{r.Min, {X: r.Max.X, Y: r.Min.Y}, r.Max, {X: r.Min.X, Y: r.Max.Y}}
}
