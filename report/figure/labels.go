package figure

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Labels writes a short text below and to the right of each point, unless it would cover an earlier one.
// The axes do not grow to hold them.
type Labels struct {
	XYs   plotter.XYs
	Texts []string
	Color color.Color
	Drop  vg.Length // further down, to clear a large mark
}

// Plot implements [plot.Plotter].
func (l Labels) Plot(c draw.Canvas, p *plot.Plot) {
	style := textStyle()
	style.Color, style.XAlign, style.YAlign = l.Color, draw.XLeft, draw.YTop
	var written []vg.Point
	for i, at := range placeAll(c, p, l.XYs) {
		covers := func(other vg.Point) bool {
			return max(at.X-other.X, other.X-at.X) < style.Width(l.Texts[i]) && max(at.Y-other.Y, other.Y-at.Y) < style.Font.Size
		}
		if !slices.ContainsFunc(written, covers) {
			written = append(written, at)
			at.X = max(c.Min.X, min(at.X+3, c.Max.X-style.Width(l.Texts[i]))) // a long one must stay in the figure
			c.FillText(style, at.Sub(vg.Point{Y: l.Drop}), l.Texts[i])
		}
	}
}
