package report

import (
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/report/figure"
	"github.com/perfkit/perfkit/internal/units"
)

// This file marks what a reader should notice on a curve: runs left out, saturation and failures.

func (c *chart) dotRadius() vg.Length {
	if c.detailed {
		return 1.6
	}
	return 1.2
}

// mark draws points that each explain themselves under the pointer, and names their shape in the legend once.
func (c *chart) mark(t trace, dots figure.Dots, key string, explain func(plotter.XY) string) {
	if len(dots.XYs) == 0 {
		return
	}
	dots.Color = t.Color
	c.AddTo(t.Series, dots)
	for _, p := range dots.XYs {
		c.explain(t, p, explain(p))
	}
	if !slices.ContainsFunc(c.Legend, func(k figure.Key) bool { return k.Series.ID == 0 && k.Label == key }) {
		dots.Color = figure.Muted
		c.Legend = append(c.Legend, figure.Key{Label: key, Mark: dots})
	}
}

func (c *chart) explain(t trace, at plotter.XY, text string) {
	c.Readouts = append(c.Readouts, figure.Readout{
		Heading: "size " + units.Size(int64(at.X)), Values: []figure.Value{{X: at.X, Y: at.Y, Series: t.ID, Text: text}},
	})
}

func (s sheet) drawLeftOut(c *chart) {
	for _, t := range s.traces {
		c.mark(t, figure.Dots{XYs: t.convert(t.warmups, duration), Shape: figure.Ring, Radius: 2}, "warm-up",
			func(p plotter.XY) string { return units.Seconds(p.Y) + "\tleft out: warm-up" })

		var dropped plotter.XYs
		reasons := map[plotter.XY]string{}
		for _, drop := range evenly(t.model.Dropped, s.detail.dots/4) {
			p := plotter.XY{X: float64(drop.Size), Y: drop.Seconds}
			dropped, reasons[p] = append(dropped, p), string(drop.Reason)
		}
		c.mark(t, figure.Dots{XYs: t.convert(dropped, duration), Shape: figure.Cross, Radius: 2.4}, "dropped",
			func(p plotter.XY) string { return units.Seconds(p.Y) + "\tdropped: " + reasons[p] })
	}
}

func (s sheet) drawSaturation(c *chart, m measure) {
	for _, t := range s.traces {
		saturation := t.model.Saturation
		if saturation == nil {
			continue
		}
		at := t.convert(plotter.XYs{{X: float64(saturation.Size), Y: t.model.Envelope(saturation.Size).Seconds}}, m)
		c.mark(t, figure.Dots{XYs: at, Shape: figure.Wedge, Radius: 2.6 * c.dotRadius()}, "saturation",
			func(plotter.XY) string { return "saturates here at " + perSecond(saturation.Throughput) })
	}
}

// drawLimits puts a line at each failing size that is nearest to one that worked.
func (s sheet) drawLimits(c *chart) {
	const mostLabelled = 8
	failures := map[datasets.Status]string{datasets.Timeout: "times out", datasets.OutOfMemory: "runs out of memory", datasets.Error: "fails"}
	row := 0
	for _, t := range s.traces {
		for _, l := range evenly(t.model.Limits, s.detail.readouts) {
			size, worked, where := l.FirstFailed, l.Min-1, " from "+units.Size(l.FirstFailed)
			switch {
			case l.Min == 1 && l.Max < units.MaxSize:
				size, worked, where = l.LastFailed, l.Max+1, " up to "+units.Size(l.LastFailed)
			case l.Min == 1 || l.Max < units.MaxSize:
				where = " at " + sizeRange(l.FirstFailed, l.LastFailed)
			}
			edge := figure.Edge{X: float64(max(size, 1)), Color: t.Color}
			if row++; row <= mostLabelled {
				edge.Row, edge.Label = row, t.short(28)+" "+failures[l.Status]+where
			}
			c.AddTo(t.Series, edge)
			c.explain(t, plotter.XY{X: edge.X, Y: t.model.Envelope(worked).Seconds}, l.String())
		}
	}
}
