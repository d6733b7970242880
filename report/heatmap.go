package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
	"gonum.org/v1/plot/vg"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
)

// The most of a matrix that the heat map shows.
const (
	maxRows    = 300
	maxColumns = 16
)

func (f *fleet) heatMap() *chart {
	m := f.system.Matrix
	columns := f.targets[:min(len(f.targets), maxColumns)]
	names, rows := evenly(m.TaskTypes, maxRows), evenly(m.Seconds, maxRows)
	slices.Reverse(names) // the axis runs upwards
	slices.Reverse(rows)

	c := &chart{Name: "eet", Caption: "Each row is shaded against its own fastest machine type.", Figure: &figure.Figure{
		Title: "Expected execution time", Width: wideWidth,
	}}
	if len(rows) < len(m.TaskTypes) || len(columns) < len(f.targets) {
		c.Caption += fmt.Sprintf(" Of %s, this shows %d evenly chosen rows and the first %d columns; HEET counts them all.",
			f.Shape, len(rows), len(columns))
	}
	darkest := 8.0 // so that a small difference stays pale
	for _, row := range rows {
		fastest := slices.Min(row)
		for _, seconds := range list.Where(row, eet.CanRun) {
			darkest = max(darkest, seconds/fastest)
		}
	}
	for y, row := range rows {
		readout, fastest := figure.Readout{Heading: names[y]}, slices.Min(row)
		for x, t := range columns {
			box, value := heatCell(row[x], fastest, darkest)
			c.AddTo(t.Series, inCell(box, x, y))
			readout.Values = append(readout.Values, figure.Value{X: float64(x), Y: float64(y), Series: t.ID, Text: value})
		}
		c.Readouts, names[y] = append(c.Readouts, readout), figure.Shorten(names[y], 44-len(columns))
	}
	c.Legend = []figure.Key{{Label: "fastest", Mark: figure.Box{Color: shade(0)}}}
	for _, depth := range []float64{1.0 / 3, 2.0 / 3, 1} {
		label := times(math.Pow(darkest, depth)) + " as long"
		c.Legend = append(c.Legend, figure.Key{Label: label, Mark: figure.Box{Color: shade(depth)}})
	}
	c.headColumns(columns, names)
	return c
}

// headColumns names the machine types above the rows, where a reader of a tall map starts.
func (c *chart) headColumns(columns []*target, rows []string) {
	const lettersInARow, mostLines = 104, 3
	width := lettersInARow / len(columns)
	labels, lines := make([]string, len(columns)), 0
	for x, t := range columns {
		name := figure.Shorten(t.Name, mostLines*width-1)
		if t.Simulated != "" {
			name += "*"
		}
		labels[x] = text.WrapHard(name, width)
		lines = max(lines, 1+strings.Count(labels[x], "\n"))
	}
	for x, t := range columns {
		head := inCell(figure.Box{Color: figure.Fade(t.Color, 0.3), Label: labels[x]}, x, len(rows))
		head.Top += float64(lines / 2)
		c.AddTo(t.Series, head)
	}
	const rowHeight, frame = 17, 63
	rows = append(rows, make([]string, 1+lines/2)...)
	c.X, c.Y = figure.Names("", make([]string, len(columns))), figure.Names("", rows)
	c.Height = vg.Length(frame + rowHeight*len(rows))
	if slices.ContainsFunc(columns, func(t *target) bool { return t.Simulated != "" }) {
		c.Legend = append(c.Legend, figure.Key{Label: "* simulated"})
	}
}

func inCell(box figure.Box, x, y int) figure.Box {
	box.Left, box.Right, box.Bottom, box.Top = float64(x)-0.497, float64(x)+0.497, float64(y)-0.47, float64(y)+0.47
	return box
}

func heatCell(seconds, fastest, darkest float64) (box figure.Box, readout string) {
	if !eet.CanRun(seconds) {
		return figure.Box{Color: figure.Paper, Label: "–", LabelColor: figure.Muted}, "cannot run"
	}
	depth := math.Log(seconds/fastest) / math.Log(darkest)
	box = figure.Box{Color: shade(depth), Label: units.Seconds(seconds)}
	if depth > 0.6 {
		box.LabelColor = figure.Paper
	}
	return box, box.Label + "\t" + times(seconds/fastest) + " the fastest"
}

// shade runs from near white to a dark slate that is no target's colour.
func shade(depth float64) color.NRGBA {
	between := func(light, dark float64) uint8 { return uint8(light + depth*(dark-light)) }
	return color.NRGBA{R: between(0xee, 0x24), G: between(0xf3, 0x3b), B: between(0xf8, 0x53), A: 0xff}
}
