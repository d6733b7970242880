package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/internal/words"
)

// This file has the small charts that follow a function's chart of time.

func (s plotting) throughputChart() *chart {
	work := s.curves[0].model.Setup.Work.String()
	if slices.ContainsFunc(s.curves, func(c *curve) bool { return c.model.Setup.Work.String() != work }) {
		work = "each target's own number of"
	}
	c := s.newChart("throughput", "throughput", figure.Log("work a second", perSecond),
		"A call of size n counts as "+work+" units of work. Where a line is level, larger calls are no more efficient.")
	s.drawCurves(c, measure{func(c *curve, n, t float64) float64 { return c.model.Setup.Work.At(n) / t }, perSecond})
	return c
}

// failureCharts returns the failure rate against size, or nothing if no call failed at a size that works.
func (s plotting) failureCharts() []*chart {
	if !slices.ContainsFunc(s.featured, func(c *curve) bool { return c.model.Failures != nil }) {
		return nil
	}
	c := s.newChart("failures", "calls that fail", figure.Linear("share of calls", words.RoundPercent),
		"The share of calls that fail, pooled over neighbouring sizes that agree. A failed call counts as late.")
	s.drawModels(c, measure{func(c *curve, size, _ float64) float64 {
		return max(c.model.FailuresAt(int64(size)).Rate(), 1e-9) // a measure draws only what is positive
	}, units.Percent})
	return []*chart{c}
}

var cost = measure{
	func(c *curve, size, seconds float64) float64 {
		if c.terms == nil {
			return 0
		}
		return words.Million * c.terms.ExpectedCostAt(datasets.Point{int64(size)}, seconds)
	},
	units.Dollars,
}

// costCharts shows cost twice: over several decades, two targets whose costs differ by half look the same.
func (s plotting) costCharts() []*chart {
	paid := list.Where(s.curves, func(c *curve) bool { return c.terms != nil && c.terms.USDPerHour != 0 })
	if len(paid) == 0 {
		return nil
	}
	caption := costCaption
	if len(paid) < len(s.curves) {
		caption += " Free targets are not drawn."
	}
	if s.plan != nil && s.plan.Shares() {
		caption += " This is for one call at a time."
	}
	absolute := s.newChart("cost", "cost of a call", figure.Log("a million "+s.billed(), units.Dollars), caption)
	s.drawModels(absolute, cost)
	if len(paid) == 1 {
		return []*chart{absolute}
	}

	relative := s.newChart("relative-cost", "cost against the cheapest", figure.Log("times the lowest cost", times),
		"The line at 1× is the cheapest target at that size, whether or not it meets the deadline.")
	cheapest := map[float64]float64{}
	s.drawModels(relative, measure{func(c *curve, size, seconds float64) float64 {
		if cheapest[size] == 0 {
			cheapest[size] = lowestCost(paid, size)
		}
		return cost.of(c, size, seconds) / cheapest[size]
	}, times})
	return []*chart{absolute, relative}
}

func lowestCost(curves []*curve, size float64) float64 {
	lowest := math.Inf(1)
	for _, c := range curves {
		if p := c.model.Envelope(int64(size)); p.Reason == "" && !p.Extrapolated {
			lowest = min(lowest, cost.of(c, size, p.Seconds))
		}
	}
	return lowest
}

// errorCharts returns the bars of error by quartile, or nothing if no curve has enough sizes for them.
func (s plotting) errorCharts() []*chart {
	c := s.newChart("error", "error by quartile", figure.Linear("error", words.RoundPercent),
		"Each measured size was hidden from the model in turn, and predicted from the others.")
	c.X = figure.Names("measured sizes", []string{"smallest quarter", "second", "third", "largest quarter"})
	c.Legend = append(c.Legend[:len(s.featured)],
		figure.Key{Label: "mean", Mark: figure.Box{Color: figure.Muted}},
		figure.Key{Label: "worst", Mark: figure.Box{Color: figure.Fade(figure.Muted, 0.25)}})
	c.Readouts = make([]figure.Readout, 4)
	width, drawn := 0.8/float64(len(s.featured)), false
	for i, t := range s.featured {
		for q, quartile := range t.model.Quartiles[:min(4, len(t.model.Quartiles))] {
			left := float64(q) - 0.4 + float64(i)*width
			bar := func(top, opacity float64) figure.Box {
				colour := figure.Fade(t.Color, opacity)
				return figure.Box{Left: left + 0.06*width, Right: left + 0.94*width, Top: math.Abs(top), Color: colour}
			}
			c.AddTo(t.Series, bar(quartile.Worst, 0.25), bar(quartile.Mean, 1))
			c.Readouts[q].Heading, drawn = fmt.Sprint("quartile ", q+1), true
			c.Readouts[q].Values = append(c.Readouts[q].Values, figure.Value{
				X: left + width/2, Y: quartile.Mean, Series: t.ID,
				Text: fmt.Sprintf("%s\tworst %s\tsizes %s",
					units.Percent(quartile.Mean), units.Percent(quartile.Worst), sizeRange(quartile.Min, quartile.Max)),
			})
		}
	}
	if !drawn {
		return nil
	}
	return []*chart{c}
}

const costCaption = "The target's price times the billed time of a call, plus the cost of calls that fail."
