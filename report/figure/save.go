package figure

import (
	"image/color"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
)

// Format is a kind of picture file, named as its extension is.
type Format string

// The formats.
const (
	SVG Format = "svg"
	PNG Format = "png"
	PDF Format = "pdf"
)

// ParseFormat reads a format's name in any letter case.
func ParseFormat(name string) (Format, error) {
	switch format := Format(strings.ToLower(name)); format {
	case SVG, PNG, PDF:
		return format, nil
	}
	return "", input.Errorf("%q is not a format for figures: choose svg, png or pdf", name)
}

// ParseFormats reads names separated by commas.
func ParseFormats(names string) (formats []Format, err error) {
	for name := range strings.SplitSeq(names, ",") {
		format, err := ParseFormat(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		formats = append(formats, format)
	}
	return formats, nil
}

// Save replaces the file at path with the figure, in the format that its extension names.
func (f *Figure) Save(path string) error {
	format, err := ParseFormat(strings.TrimPrefix(filepath.Ext(path), "."))
	if err != nil {
		return input.At(path, 0, "%w", err)
	}
	return store.Write(path, func(w io.Writer) error { return f.write(w, format) })
}

func (f *Figure) write(w io.Writer, format Format) error {
	var canvas vg.CanvasWriterTo
	switch format {
	case SVG:
		_, err := io.WriteString(w, string(f.Inline().SVG))
		return err
	case PNG:
		const dotsPerInch = 200
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(f.Width, f.Height), vgimg.UseDPI(dotsPerInch))}
	case PDF:
		canvas = pdfCanvas{vgpdf.New(f.Width, f.Height)}
	}
	f.draw(canvas, func(_ Series, paint func()) { paint() })
	_, err := canvas.WriteTo(w)
	return err
}

// pdfCanvas mends two faults of gonum's: it would print µs as Âµs, and darken what is translucent.
type pdfCanvas struct{ *vgpdf.Canvas }

func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	encoded, _ := encoding.ReplaceUnsupported(charmap.Windows1252.NewEncoder()).String(text) // replacing cannot fail
	c.Canvas.FillString(face, at, strings.ReplaceAll(encoded, string(encoding.ASCIISub), "?"))
}

func (c pdfCanvas) SetColor(colour color.Color) {
	if plain, ok := colour.(color.NRGBA); ok {
		colour = color.RGBA(plain) // the canvas takes the channels as not multiplied by alpha
	}
	c.Canvas.SetColor(colour)
}
