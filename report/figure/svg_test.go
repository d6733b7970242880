package figure

import (
	"image/color"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

func TestWhatTheCanvasWrites(t *testing.T) {
	t.Parallel()
	c := newSVGCanvas(100, 50, nil)
	var path vg.Path
	path.Move(vg.Point{X: -0.05, Y: 10.0004})
	path.Arc(vg.Point{X: 1, Y: 2}, 1.25, 0, 2*math.Pi)
	path.Close()
	c.Push()
	c.Rotate(math.Pi / 2)
	c.SetColor(color.NRGBA{R: 255, B: 10, A: 51})
	c.SetLineDash([]vg.Length{2, 1}, 0)
	c.Stroke(path)
	c.Pop()
	c.FillString(font.Face{Font: font.Font{Size: 9}}, vg.Point{X: 3, Y: 4}, "<b>")
	const want = `<g transform="scale(1, -1) translate(0, -50)">
<g transform="rotate(90)">
<path d="M-0.05,10L2.25,2A1.25,1.25,0,0,1,-0.25,2A1.25,1.25,0,0,1,2.25,2Z" ` +
		`style="fill:none;stroke:#FF000A;stroke-opacity:0.2;stroke-width:1;stroke-dasharray:2,1;stroke-dashoffset:0"/>
</g>
<text x="3" y="-4" transform="scale(1, -1)" style="font-size:9px;fill:#000000">&lt;b&gt;</text>
</g>
</svg>
`
	if _, got, _ := strings.Cut(string(c.finish()), "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
