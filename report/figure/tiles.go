package figure

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Tile is a rectangle of data.
type Tile struct{ Left, Right, Bottom, Top float64 }

// Tiles fills rectangles as one path, so that no seam shows where two meet.
type Tiles struct {
	Tiles []Tile
	Color color.Color
}

// Plot implements [plot.Plotter].
func (t Tiles) Plot(c draw.Canvas, p *plot.Plot) {
	place, path := placer(c, p), make(vg.Path, 0, 5*len(t.Tiles))
	for _, tile := range t.Tiles {
		points := corners(vg.Rectangle{Min: place(tile.Left, tile.Bottom), Max: place(tile.Right, tile.Top)})
		path.Move(points[0])
		for _, point := range points[1:] {
			path.Line(point)
		}
		path.Close()
	}
	c.SetColor(t.Color)
	c.Fill(path)
}

// DataRange implements [plot.DataRanger].
func (t Tiles) DataRange() (left, right, bottom, top float64) {
	left, right, bottom, top = math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	for _, tile := range t.Tiles {
		left, right, bottom, top = min(left, tile.Left), max(right, tile.Right), min(bottom, tile.Bottom), max(top, tile.Top)
	}
	return left, right, bottom, top
}

// Segments strokes separate straight lines, each from a tile's lower left corner to its upper right.
type Segments struct {
	Tiles []Tile
	Color color.Color
}

// Plot implements [plot.Plotter].
func (s Segments) Plot(c draw.Canvas, p *plot.Plot) {
	place, path := placer(c, p), make(vg.Path, 0, 2*len(s.Tiles))
	for _, tile := range s.Tiles {
		path.Move(place(tile.Left, tile.Bottom))
		path.Line(place(tile.Right, tile.Top))
	}
	if len(path) > 0 {
		c.SetLineStyle(draw.LineStyle{Color: s.Color, Width: 0.7})
		c.Stroke(path)
	}
}
