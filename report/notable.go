package report

import (
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/internal/words"
)

// This file marks what a reader should notice on a curve: runs left out, saturation and failures.

func (c *chart) dotRadius() vg.Length {
	if c.detailed {
		return 1.6
	}
	return 1.2
}

// notable is a run or a place on a curve that explains itself under the pointer.
type notable struct {
	size    int64
	seconds float64
	why     string
}

// mark draws a curve's notable points.
func (c *chart) mark(t trace, m measure, key string, dots figure.Dots, points []notable) {
	for _, p := range points {
		if at := (plotter.XY{X: float64(p.size), Y: m.of(t.curve, float64(p.size), p.seconds)}); drawable(at) {
			dots.XYs = append(dots.XYs, at)
			c.explain(t, at, m.format(at.Y)+"\t"+p.why)
		}
	}
	c.addDots(t, key, dots)
}

// addDots draws marks in a curve's colour, and names their shape in the legend once.
func (c *chart) addDots(t trace, key string, dots figure.Dots) {
	dots.XYs = list.Where(dots.XYs, drawable)
	if len(dots.XYs) == 0 {
		return
	}
	dots.Color = t.Color
	c.AddTo(t.Series, dots)
	if !slices.ContainsFunc(c.Legend, func(k figure.Key) bool { return k.Series.ID == 0 && k.Label == key }) {
		dots.Color = figure.Muted
		c.Legend = append(c.Legend, figure.Key{Label: key, Mark: dots})
	}
}

func (c *chart) explain(t trace, at plotter.XY, text string) {
	c.Readouts = append(c.Readouts, figure.Readout{
		Heading: "size " + sizeText(int64(at.X)), Values: []figure.Value{{X: at.X, Y: at.Y, Series: t.ID, Text: text}},
	})
}

func (s plotting) drawNotable(c *chart, m measure) {
	if !c.detailed { // a spike would flatten the curves of a small chart
		_, _, lowest, highest := c.DataRange()
		all := m.of
		m.of = func(c *curve, size, seconds float64) float64 {
			if value := all(c, size, seconds); value > lowest/1.5 && value < highest*1.5 {
				return value
			}
			return 0
		}
	}
	for _, t := range s.traces {
		var warmups, dropped, saturated []notable
		for _, p := range t.warmups {
			warmups = append(warmups, notable{int64(p.X), p.Y, "left out: warm-up"})
		}
		for _, drop := range evenly(t.model.Dropped, s.detail.dots/4) {
			dropped = append(dropped, notable{drop.Size, drop.Seconds, "dropped: " + string(drop.Reason)})
		}
		if at := t.model.Saturation; at != nil {
			saturated = []notable{{at.Size, t.model.Envelope(at.Size).Seconds, "saturates here at " + perSecond(at.Throughput)}}
		}
		c.mark(t, m, "warm-up", figure.Dots{Shape: figure.Ring, Radius: 1.25 * c.dotRadius()}, warmups)
		c.mark(t, m, "dropped", figure.Dots{Shape: figure.Cross, Radius: 1.4 * c.dotRadius()}, dropped)
		c.mark(t, m, "saturation", figure.Dots{Shape: figure.Wedge, Radius: 3 * c.dotRadius()}, saturated)
	}
	s.drawLimits(c, m)
}

// drawLimits puts a line at each failing size that is nearest to one that worked.
func (s plotting) drawLimits(c *chart, m measure) {
	const mostLabelled = 8
	failures := map[datasets.Status]string{
		datasets.Timeout: "times out", datasets.OutOfMemory: "runs out of memory", datasets.Error: "fails",
	}
	row := 0
	for _, t := range s.traces {
		for _, l := range evenly(t.model.Limits, s.detail.readouts) {
			rounding := units.RoundingLike(t.model.Domain())
			size, worked, where := l.FirstFailed, l.Min-1, " from "+rounding.Up(l.FirstFailed)
			switch {
			case l.Min == 1 && l.Max < units.MaxSize:
				size, worked, where = l.LastFailed, l.Max+1, " up to "+rounding.Down(l.LastFailed)
			case l.Min == 1 || l.Max < units.MaxSize:
				where = " at " + words.Range(rounding, l.FirstFailed, l.LastFailed)
			}
			edge := figure.Edge{X: float64(max(size, 1)), Color: t.Color}
			row++
			if row <= mostLabelled && c.detailed {
				edge.Row, edge.Label = row, t.short(28)+" "+failures[l.Status]+where
			}
			c.AddTo(t.Series, edge)
			y := m.of(t.curve, float64(max(worked, 1)), t.model.Envelope(worked).Seconds)
			c.explain(t, plotter.XY{X: edge.X, Y: y}, l.String())
		}
	}
}
