package figure

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"image/color"
	"image/png"
	"math"
	"strconv"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// svgCanvas draws for a page. Unlike gonum's it has named groups and states the font once, and it takes half
// the time, which matters in a report of thousands of figures.
type svgCanvas struct {
	width, height vg.Length
	text          []byte
	svgState
	saved []svgState
}

type svgState struct {
	color      color.NRGBA
	lineWidth  vg.Length
	dashes     []vg.Length
	dashOffset vg.Length
	groups     int // opened since the last Push
}

func newSVGCanvas(width, height vg.Length, room []byte) *svgCanvas {
	c := &svgCanvas{width: width, height: height, text: room[:0]}
	// Few readers have the font, so it gets stand-ins of the same widths.
	c.text = fmt.Appendf(c.text, `<svg font-family="Liberation Sans,Arial,Helvetica,sans-serif" stroke-linejoin="round" `+
		`width="%.5[1]gpt" height="%.5[2]gpt" viewBox="0 0 %.5[1]g %.5[2]g" xmlns="http://www.w3.org/2000/svg">`+"\n",
		width, height)
	c.open(`transform="scale(1, -1) translate(0, %.5g)"`, -height)
	vg.Initialize(c)
	return c
}

func (c *svgCanvas) finish() []byte {
	c.closeGroups()
	return append(c.text, "</svg>\n"...)
}

// open starts a group, which lasts until the next Pop.
func (c *svgCanvas) open(attributes string, args ...any) {
	c.text, c.groups = fmt.Appendf(c.text, "<g "+attributes+">\n", args...), c.groups+1
}

func (c *svgCanvas) closeGroups() {
	for range c.groups {
		c.write("</g>\n")
	}
}

func (c *svgCanvas) Size() (width, height vg.Length) { return c.width, c.height }
func (c *svgCanvas) SetLineWidth(width vg.Length)    { c.lineWidth = width }
func (c *svgCanvas) Rotate(radians float64)          { c.open(`transform="rotate(%.5g)"`, radians*180/math.Pi) }
func (c *svgCanvas) Translate(by vg.Point)           { c.open(`transform="translate(%.5g, %.5g)"`, by.X, by.Y) }
func (c *svgCanvas) Scale(x, y float64)              { c.open(`transform="scale(%g, %g)"`, x, y) }
func (c *svgCanvas) Push()                           { c.saved, c.groups = append(c.saved, c.svgState), 0 }

func (c *svgCanvas) Pop() {
	c.closeGroups()
	last := len(c.saved) - 1
	c.svgState, c.saved = c.saved[last], c.saved[:last]
}

func (c *svgCanvas) SetLineDash(dashes []vg.Length, offset vg.Length) {
	c.dashes, c.dashOffset = dashes, offset
}

func (c *svgCanvas) SetColor(to color.Color) {
	if to == nil {
		to = color.Black
	}
	c.color = color.NRGBAModel.Convert(to).(color.NRGBA)
}

func (c *svgCanvas) Stroke(path vg.Path) {
	if c.lineWidth <= 0 {
		return
	}
	c.path(path)
	c.write("fill:none;")
	c.paint("stroke")
	c.write(";stroke-width:", c.lineWidth)
	if len(c.dashes) > 0 {
		c.write(";stroke-dasharray:", c.dashes...)
		c.write(";stroke-dashoffset:", c.dashOffset)
	}
	c.write("\"/>\n")
}

func (c *svgCanvas) Fill(path vg.Path) {
	c.path(path)
	c.paint("fill")
	c.write("\"/>\n")
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.write(`<text x="`, at.X)
	c.write(`" y="`, -at.Y)
	c.write(`" transform="scale(1, -1)" style="font-size:`, face.Font.Size)
	c.write("px;")
	c.paint("fill")
	c.write(`">` + html.EscapeString(text) + "</text>\n")
}

func (c *svgCanvas) DrawImage(in vg.Rectangle, picture image.Image) {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, picture) // it fails only for an empty picture
	c.text = fmt.Appendf(c.text, `<image x="%.5g" y="%.5g" width="%.5g" height="%.5g" transform="scale(1, -1)" `+
		`href="data:image/png;base64,%s"/>`+"\n",
		in.Min.X, -in.Max.Y, in.Size().X, in.Size().Y, base64.StdEncoding.EncodeToString(encoded.Bytes()))
}

// path writes an element up to the value of its style.
func (c *svgCanvas) path(path vg.Path) {
	c.write(`<path d="`)
	for i := range path {
		switch part := &path[i]; part.Type {
		case vg.MoveComp:
			c.write("M", part.Pos.X, part.Pos.Y)
		case vg.LineComp:
			c.write("L", part.Pos.X, part.Pos.Y)
		case vg.CurveComp:
			first, last := part.Control[0], part.Control[len(part.Control)-1]
			if len(part.Control) == 1 {
				c.write("Q", first.X, first.Y, part.Pos.X, part.Pos.Y)
			} else {
				c.write("C", first.X, first.Y, last.X, last.Y, part.Pos.X, part.Pos.Y)
			}
		case vg.ArcComp:
			c.arc(part)
		case vg.CloseComp:
			c.write("Z")
		}
	}
	c.write(`" style="`)
}

// arc goes in two halves, since SVG draws nothing for an arc that ends where it starts.
func (c *svgCanvas) arc(arc *vg.PathComp) {
	var sweep vg.Length
	if arc.Angle > 0 {
		sweep = 1
	}
	for half := range 3 {
		sin, cos := math.Sincos(arc.Start + arc.Angle*float64(half)/2)
		x, y := arc.Pos.X+arc.Radius*vg.Length(cos), arc.Pos.Y+arc.Radius*vg.Length(sin)
		if half == 0 {
			c.write("L", x, y)
		} else {
			c.write("A", arc.Radius, arc.Radius, 0, 0, sweep, x, y)
		}
	}
}

func (c *svgCanvas) paint(property string) {
	const digits = "0123456789ABCDEF"
	c.text = append(append(c.text, property...), ":#"...)
	for _, channel := range [...]uint8{c.color.R, c.color.G, c.color.B} {
		c.text = append(c.text, digits[channel>>4], digits[channel&15])
	}
	if c.color.A < math.MaxUint8 {
		c.write(";"+property+"-opacity:", vg.Length(c.color.A)/math.MaxUint8)
	}
}

// write adds text, and then numbers to the nearest hundredth, with commas between them.
func (c *svgCanvas) write(text string, numbers ...vg.Length) {
	c.text = append(c.text, text...)
	for i, number := range numbers {
		if i > 0 {
			c.text = append(c.text, ',')
		}
		if !(math.Abs(float64(number)) < 1e12) {
			c.text = strconv.AppendFloat(c.text, float64(number), 'g', 5, 64)
			continue
		}
		hundredths := int64(math.Round(100 * float64(number)))
		if hundredths < 0 {
			c.text, hundredths = append(c.text, '-'), -hundredths
		}
		c.text = append(strconv.AppendInt(c.text, hundredths/100, 10), '.')
		for rest := hundredths % 100; rest > 0; rest = rest % 10 * 10 {
			c.text = append(c.text, byte('0'+rest/10))
		}
		c.text = bytes.TrimSuffix(c.text, []byte("."))
	}
}
