package figure

import (
	"fmt"
	"image/color"
	"strings"
	"sync"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfkit/perfkit/internal/terminal"
)

// The colours that belong to no series.
var (
	Paper = rgb(0xffffff)
	Ink   = rgb(0x1f2933)
	Muted = rgb(0x616e7c)
	rule  = rgb(0xb8c0c9)
	faint = rgb(0xe9ecef)
)

// Colours is how many series have a colour of their own.
const Colours = 8

// colours are Okabe and Ito's, with their yellow and black, which do not suit lines
// beside black text on white, exchanged for Tol's indigo and olive.
var colours = [Colours]color.NRGBA{
	rgb(0x0072b2), rgb(0xe69f00), rgb(0x009e73), rgb(0xcc79a7),
	rgb(0x56b4e9), rgb(0xd55e00), rgb(0x332288), rgb(0x999933),
}

var dashes = [][]vg.Length{nil, {5, 2}, {1.5, 1.5}, {6, 2, 1.5, 2}}

// Series is something that keeps one look in every figure, usually a target.
type Series struct {
	ID     int // from 1
	Color  color.NRGBA
	Dashes []vg.Length
	width  vg.Length
}

// NewSeries returns the series with the given index, from 0. When the colours run out, lines turn dashed.
func NewSeries(index int) Series {
	round := index / len(colours)
	return Series{ID: index + 1, Color: colours[index%len(colours)], Dashes: dashes[round%len(dashes)], width: 1.4}
}

// Faint returns the series as it looks in the background of a crowded figure.
func (s Series) Faint() Series { return Series{ID: s.ID, Color: Fade(s.Color, 0.22), width: 0.6} }

// Line returns the series' line through points.
func (s Series) Line(points plotter.XYs) *plotter.Line {
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: s.Color, Width: s.width, Dashes: s.Dashes}}
}

// Hex returns the series' colour as CSS writes it.
func (s Series) Hex() string { return fmt.Sprintf("#%02x%02x%02x", s.Color.R, s.Color.G, s.Color.B) }

// Fade multiplies the opacity of c by a share from 0 to 1.
func Fade(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(float64(c.A) * opacity)
	return c
}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

// textStyle returns the style of a figure's small text, centred on its point.
func textStyle() draw.TextStyle {
	return draw.TextStyle{
		Color: Ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: tickSize},
		XAlign: draw.XCenter, YAlign: draw.YCenter, Handler: plainText,
	}
}

var plainText = &remembering{Handler: plot.DefaultTextHandler}

// remembering measures each text once. Laying out a plot measures every tick many times.
type remembering struct {
	text.Handler
	boxes sync.Map
}

func (r *remembering) Box(line string, face font.Font) (width, height, depth vg.Length) {
	type key struct {
		line string
		size vg.Length // figures have one typeface
	}
	if known, ok := r.boxes.Load(key{line, face.Size}); ok {
		box := known.([3]vg.Length)
		return box[0], box[1], box[2]
	}
	width, height, depth = r.Handler.Box(line, face)
	r.boxes.Store(key{line, face.Size}, [3]vg.Length{width, height, depth})
	return width, height, depth
}

// Shorten makes a user's name fit on one line of at most width characters. It keeps
// both ends, since names often differ only in their last letters.
func Shorten(name string, width int) string {
	letters := []rune(strings.ReplaceAll(terminal.Printable(name), "\n", " "))
	if len(letters) <= width {
		return string(letters)
	}
	return string(letters[:width/2]) + "…" + string(letters[len(letters)-(width-1)/2:])
}
