package figure

import (
	"strings"
	"sync"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfkit/perfkit/internal/terminal"
)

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
