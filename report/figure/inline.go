package figure

import (
	"fmt"
	"html/template"
	"math"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/perfkit/perfkit/internal/list"
)

// Readout is values that are shown together when the pointer is nearest to one of them.
type Readout struct {
	Heading string  `json:"h"`
	Values  []Value `json:"v"`
}

// Value is a line of a [Readout] and the point that it describes.
type Value struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Series int     `json:"s,omitempty"` // a Series.ID
	Text   string  `json:"t"`
}

// Inline is a figure ready for a page.
type Inline struct {
	SVG      template.HTML // what belongs to a series is in groups with its ID as data-series
	Readouts []Readout     // placed in the SVG's own coordinates
}

// The SVG canvas has no named groups, but opens one for each transform. A scale that
// changes nothing marks where a series starts. Text cannot forge it: the canvas escapes "<".
const groupMark = `<g transform="scale(1,1)">`

// portable gives the font, which few readers have, stand-ins of the same widths.
var portable = strings.NewReplacer(
	"font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;", "",
	"<svg ", `<svg font-family="Liberation Sans,Arial,Helvetica,sans-serif" stroke-linejoin="round" `,
)

// Inline draws the figure as SVG.
func (f *Figure) Inline() Inline {
	canvas := vgsvg.New(f.Width, f.Height)
	var groups []int
	place := f.draw(canvas, func(series Series, paint func()) {
		canvas.Push()
		defer canvas.Pop()
		if series.ID != 0 {
			groups = append(groups, series.ID)
			canvas.Scale(1, 1)
		}
		paint()
	})
	var drawn, svg strings.Builder
	_, _ = canvas.WriteTo(&drawn) // a Builder takes every write
	_, document, _ := strings.Cut(drawn.String(), "-->\n")
	for i, part := range strings.Split(document, groupMark) {
		if i > 0 {
			fmt.Fprintf(&svg, `<g data-series="%d">`, groups[i-1])
		}
		_, _ = portable.WriteString(&svg, part)
	}

	tenths := func(length vg.Length) float64 { return math.Round(10*length.Points()) / 10 }
	placeValue := func(value Value) Value {
		at := place(value.X, value.Y)
		value.X, value.Y = tenths(at.X), tenths(f.Height-at.Y)
		return value
	}
	placed := list.Map(f.Readouts, func(r Readout) Readout { return Readout{r.Heading, list.Map(r.Values, placeValue)} })
	return Inline{SVG: template.HTML(svg.String()), Readouts: placed}
}
