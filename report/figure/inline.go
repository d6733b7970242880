package figure

import (
	"html/template"
	"math"
	"sync"

	"gonum.org/v1/plot/vg"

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

// rooms keeps buffers, since growing one to a figure's size takes as long as filling it.
var rooms = sync.Pool{New: func() any { return new([]byte) }}

// Inline draws the figure as SVG.
func (f *Figure) Inline() Inline {
	room := rooms.Get().(*[]byte)
	defer rooms.Put(room)
	canvas := newSVGCanvas(f.Width, f.Height, *room)
	place := f.draw(canvas, func(series Series, paint func()) {
		canvas.Push()
		defer canvas.Pop()
		if series.ID != 0 {
			canvas.open(`data-series="%d"`, series.ID)
		}
		paint()
	})
	*room = canvas.finish()

	tenths := func(length vg.Length) float64 { return math.Round(10*length.Points()) / 10 }
	placeValue := func(value Value) Value {
		at := place(value.X, value.Y)
		value.X, value.Y = tenths(at.X), tenths(f.Height-at.Y)
		return value
	}
	placed := list.Map(f.Readouts, func(r Readout) Readout { return Readout{r.Heading, list.Map(r.Values, placeValue)} })
	return Inline{SVG: template.HTML(*room), Readouts: placed}
}
