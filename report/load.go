package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/concurrency"
	"github.com/perfkit/perfkit/report/figure"
)

// loadCharts draws latency against throughput at the smallest, the largest and a middle size that was measured so.
func (s plotting) loadCharts() (charts []*chart) {
	loaded := list.Where(s.featured, func(c *curve) bool { return c.model.Load != nil })
	var sizes []int64
	for _, c := range loaded {
		sizes = append(sizes, c.model.Load.Sizes()...)
	}
	if sizes == nil {
		return nil
	}
	slices.Sort(sizes)
	s.featured, s.curves = loaded, loaded
	for _, size := range slices.Compact([]int64{sizes[0], sizes[len(sizes)/2], sizes[len(sizes)-1]}) {
		charts = append(charts, s.loadChart(size))
	}
	return charts
}

func (s plotting) loadChart(size int64) *chart {
	percentile := float64(model.DefaultPercentile)
	if s.plan != nil {
		percentile = s.plan.Percentile
	}
	c := s.newChart(fmt.Sprint("size-", size, "-load"), "under load, size "+sizeText(size),
		figure.LogSeconds("latency"), "Each line follows one instance as more calls are put in flight, and the numbers "+
			"count them. Where it turns upwards, more calls only add waiting.")
	c.X, c.Y.Room = figure.Linear("throughput", perSecond), 0.05
	mean, tail := figure.NewSeries(0).Line(nil), figure.NewSeries(0).Line(nil)
	mean.Color, tail.Color = figure.Muted, figure.Muted
	c.Legend = append(c.Legend, figure.Key{Label: "mean", Mark: mean},
		figure.Key{Label: fmt.Sprintf("p%g", percentile), Mark: dashed(tail)},
		figure.Key{Label: "measured", Mark: figure.Dots{Color: figure.Muted, Radius: loadDotRadius}})
	for _, t := range s.featured {
		drawLoad(c, t, size, percentile)
	}
	s.drawObjective(c)
	return c
}

const loadDotRadius = 2.2

func dashed(line *plotter.Line) *plotter.Line {
	line.Width, line.Dashes = 0.8, []vg.Length{2, 2}
	return line
}

func drawLoad(c *chart, t *curve, size int64, percentile float64) {
	ladder := &concurrency.Ladder{}
	if at := slices.Index(t.model.Load.Sizes(), size); at >= 0 {
		ladder = t.model.Load.Ladders[at]
	}
	var means, tails plotter.XYs
	labels := figure.Labels{Color: t.Color}
	for _, calls := range concurrenciesToDraw(t.model.Load.Max, ladder.Rungs) {
		p := t.model.UnderLoad(size, calls)
		if p.Extrapolated || p.Reason != "" {
			continue
		}
		point, high := plotter.XY{X: p.Throughput, Y: p.Seconds}, p.Quantile(percentile/100)
		means, tails = append(means, point), append(tails, plotter.XY{X: p.Throughput, Y: high})
		if calls&(calls-1) == 0 {
			labels.XYs, labels.Texts = append(labels.XYs, point), append(labels.Texts, fmt.Sprint(calls))
		}
		text := fmt.Sprintf("%s\tmean %s\tp%g %s", perSecond(p.Throughput), units.Seconds(p.Seconds), percentile,
			units.Seconds(high))
		if rate := p.Failures.Rate(); rate > 0 {
			text += "\t" + units.Percent(rate) + " fail"
		}
		c.Readouts = append(c.Readouts, figure.Readout{
			Heading: fmt.Sprint(calls, " in flight"), Values: []figure.Value{{X: point.X, Y: point.Y, Series: t.ID, Text: text}},
		})
	}
	if means != nil {
		c.AddTo(t.Series, dashed(t.Line(tails)), t.Line(means), labels)
		drawRungs(c, t, ladder)
	}
}

func drawRungs(c *chart, t *curve, ladder *concurrency.Ladder) {
	const failing = "calls failed"
	for _, r := range ladder.Rungs {
		if r.Windows == 0 || r.Throughput == 0 {
			continue
		}
		dot := figure.Dots{XYs: plotter.XYs{{X: r.Throughput, Y: r.Latency.Mean}}, Color: t.Color, Radius: loadDotRadius}
		if ladder.Overloaded(r) {
			dot.Shape, dot.Radius = figure.Cross, 1.5*loadDotRadius
			key := figure.Key{Label: failing, Mark: figure.Dots{Shape: dot.Shape, Color: figure.Muted, Radius: dot.Radius}}
			c.Legend = append(slices.DeleteFunc(c.Legend, func(k figure.Key) bool { return k.Label == failing }), key)
		}
		c.AddTo(t.Series, dot)
	}
}

// concurrenciesToDraw returns four for each doubling, and those that were measured.
func concurrenciesToDraw(most int, rungs []concurrency.Rung) []int {
	all := list.Map(rungs, func(r concurrency.Rung) int { return r.Concurrency })
	for octaves := 0.0; math.Exp2(octaves) <= float64(most); octaves += 0.25 {
		all = append(all, int(math.Round(math.Exp2(octaves))))
	}
	slices.Sort(all)
	return slices.Compact(all)
}
