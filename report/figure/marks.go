package figure

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfkit/perfkit/internal/list"
)

// Shape is the look of a dot.
type Shape int

// The shapes.
const (
	Disc Shape = iota
	Ring
	Cross
	Wedge // a triangle that points up
)

// Dots marks points. Unlike a scatter plot it makes one path of them all, which keeps a page small.
type Dots struct {
	plotter.XYs
	Shape  Shape
	Color  color.Color
	Radius vg.Length
}

// Plot implements [plot.Plotter].
func (d Dots) Plot(c draw.Canvas, p *plot.Plot) { d.draw(c, placeAll(c, p, d.XYs)...) }

// DataRange implements [plot.DataRanger].
func (d Dots) DataRange() (left, right, bottom, top float64) { return plotter.XYRange(d.XYs) }

// Thumbnail implements [plot.Thumbnailer].
func (d Dots) Thumbnail(c *draw.Canvas) { d.draw(*c, c.Center()) }

func (d Dots) draw(c draw.Canvas, centres ...vg.Point) {
	if len(centres) == 0 {
		return
	}
	path := make(vg.Path, 0, 4*len(centres))
	for _, centre := range centres {
		at := func(x, y vg.Length) vg.Point { return centre.Add(vg.Point{X: x, Y: y}.Scale(d.Radius)) }
		switch d.Shape {
		case Cross:
			path.Move(at(-1, -1))
			path.Line(at(1, 1))
			path.Move(at(-1, 1))
			path.Line(at(1, -1))
		case Wedge:
			path.Move(at(-1, -0.8))
			path.Line(at(1, -0.8))
			path.Line(at(0, 1))
			path.Close()
		default: // two curves make a circle to the eye; the PDF canvas draws arcs wrongly
			path.Move(at(1, 0))
			path.CubeTo(at(1, 4.0/3), at(-1, 4.0/3), at(-1, 0))
			path.CubeTo(at(-1, -4.0/3), at(1, -4.0/3), at(1, 0))
		}
	}
	c.SetLineStyle(draw.LineStyle{Color: d.Color, Width: 0.8})
	if d.Shape == Disc || d.Shape == Wedge {
		c.Fill(path)
	} else {
		c.Stroke(path)
	}
}

// Box is a filled rectangle, with a label if that fits. An infinite edge is the end of its axis.
type Box struct {
	Left, Right, Bottom, Top float64
	Color                    color.Color
	Label                    string
	LabelColor               color.Color // nil for [Ink]
	LabelAtFoot              bool        // rather than in the middle
	Backdrop                 bool        // the vertical axis does not grow to hold it
}

// Plot implements [plot.Plotter].
func (b Box) Plot(c draw.Canvas, p *plot.Plot) {
	place := placer(c, p)
	r := vg.Rectangle{Min: place(b.Left, b.Bottom), Max: place(b.Right, b.Top)}
	c.FillPolygon(b.Color, corners(r))
	if b.Label == "" {
		return
	}
	style := textStyle()
	if b.LabelColor != nil {
		style.Color = b.LabelColor
	}
	if size := r.Size(); style.Width(b.Label)+2 <= size.X && style.Font.Size <= size.Y {
		y := r.Min.Y + size.Y/2
		if b.LabelAtFoot {
			y = min(y, r.Min.Y+style.Font.Size)
		}
		c.FillText(style, vg.Point{X: (r.Min.X + r.Max.X) / 2, Y: y + 1}, b.Label)
	}
}

// DataRange implements [plot.DataRanger].
func (b Box) DataRange() (left, right, bottom, top float64) {
	if b.Backdrop {
		return b.Left, b.Right, math.Inf(1), math.Inf(-1)
	}
	return b.Left, b.Right, b.Bottom, b.Top
}

// Thumbnail implements [plot.Thumbnailer].
func (b Box) Thumbnail(c *draw.Canvas) { c.FillPolygon(b.Color, corners(c.Rectangle)) }

// Area is a filled outline. The axes do not grow to hold it.
type Area struct {
	Outline plotter.XYs
	Color   color.Color
}

// Plot implements [plot.Plotter].
func (a Area) Plot(c draw.Canvas, p *plot.Plot) { c.FillPolygon(a.Color, placeAll(c, p, a.Outline)) }

func placeAll(c draw.Canvas, p *plot.Plot, points plotter.XYs) []vg.Point {
	place := placer(c, p)
	return list.Map(points, func(point plotter.XY) vg.Point { return place(point.X, point.Y) })
}

// Level is a dashed line across the figure, with a label over its left end.
type Level struct {
	Y     float64
	Label string
}

// Plot implements [plot.Plotter].
func (l Level) Plot(c draw.Canvas, p *plot.Plot) {
	start, style := placer(c, p)(math.Inf(-1), l.Y), textStyle()
	c.StrokeLine2(draw.LineStyle{Color: Ink, Width: 0.8, Dashes: []vg.Length{4, 3}}, start.X, start.Y, c.Max.X, start.Y)
	style.XAlign, style.YAlign = draw.XLeft, draw.YBottom
	c.FillText(style, start.Add(vg.Point{X: 5, Y: 3}), l.Label)
}

// DataRange implements [plot.DataRanger].
func (l Level) DataRange() (left, right, bottom, top float64) {
	return math.Inf(1), math.Inf(-1), l.Y, l.Y
}

// Edge is a dotted line up the figure. Its label is on the side with more room, Row lines above the bottom.
type Edge struct {
	X     float64
	Color color.Color
	Label string
	Row   int
}

// Plot implements [plot.Plotter].
func (e Edge) Plot(c draw.Canvas, p *plot.Plot) {
	at, style := placer(c, p)(e.X, math.Inf(-1)), textStyle()
	e.stroke(c, at.X)
	at.Y += vg.Length(1+e.Row) * (style.Font.Size + 3)
	if at.X > c.Center().X {
		at.X, style.XAlign = at.X-4, draw.XRight
	} else {
		at.X, style.XAlign = at.X+4, draw.XLeft
	}
	c.FillText(style, at, e.Label)
}

func (e Edge) stroke(c draw.Canvas, x vg.Length) {
	c.StrokeLine2(draw.LineStyle{Color: e.Color, Width: 1.2, Dashes: []vg.Length{1.2, 2}}, x, c.Min.Y, x, c.Max.Y)
}

// Thumbnail implements [plot.Thumbnailer].
func (e Edge) Thumbnail(c *draw.Canvas) { e.stroke(*c, c.Center().X) }

// DataRange implements [plot.DataRanger].
func (e Edge) DataRange() (left, right, bottom, top float64) {
	return e.X, e.X, math.Inf(1), math.Inf(-1)
}
