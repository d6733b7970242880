package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/internal/words"
)

// This file has the charts that are slices: all those of several parameters, and memory and energy for one size too.

var timeGauge = gauge{
	of: func(_ *curve, _ datasets.Point, e model.Estimate) level {
		p := e.Prediction()
		return level{p.Seconds, p.Low, p.High}
	},
	format: units.Seconds,
	run:    func(s *datasets.Sample) float64 { return s.Seconds },
	smooth: func(c *curve, at datasets.Point) float64 {
		seconds, _ := c.model.Surface.Seconds.At(at)
		return seconds
	},
}

// chooseSlices returns one for each parameter. Of two parameters each gets two, with the other small and large.
func (s *space) chooseSlices(vertices int) (all []slice) {
	shares := []float64{0.6}
	if len(s.names) == 2 {
		shares = []float64{0.25, 0.8}
	}
	for axis := range s.names {
		for _, share := range shares {
			l := s.through(axis, share, min(vertices, 100))
			if !slices.ContainsFunc(all, func(other slice) bool { return other.axis == axis && other.holds(l.held) }) {
				all = append(all, l)
			}
		}
	}
	return all
}

// steepest returns the slice along which a gauge changes most, or false if none shows anything.
func (s plotting) steepest(g gauge) (steepest slice, found bool) {
	most := -1.0
	for _, l := range s.slices {
		change, shown := 0.0, false
		for _, c := range s.featured {
			lowest, highest := math.Inf(1), 0.0
			for _, value := range spread(l.values, 8) {
				if y, ok := g.at(c, l.at(value)); ok {
					lowest, highest = min(lowest, y.expected), max(highest, y.expected)
				}
			}
			if highest > 0 {
				change, shown = change+math.Log(highest/lowest), true
			}
		}
		if shown && change > most {
			steepest, found, most = l, true, change
		}
	}
	return steepest, found
}

func (s plotting) surfaceCharts() (charts []*chart) {
	for i, l := range s.slices {
		caption := "Lines are the models, and their bands hold 90% of single runs."
		if i == 0 {
			caption += " Rings are runs at nearby values of the other parameters, scaled by the model to those held here."
		}
		if i == 0 && s.plan != nil {
			caption += " The background shows the target that is chosen."
		}
		kind := "time"
		if i > 0 && s.slices[i-1].axis == l.axis {
			kind = "larger-time"
		}
		c := s.sliceChart(kind, "time", figure.LogSeconds("time"), caption, l)
		c.Y.Room = 0.05
		if s.plan != nil {
			s.drawRoutes(c, l)
		}
		s.drawSlice(c, l, timeGauge)
		s.drawWalls(c, l)
		s.drawObjective(c)
		charts = append(charts, c)
	}
	return slices.Concat(charts, s.costSlice(), s.failureSlice())
}

// drawObjective leaves out an objective that is far above every line, as it would squeeze them flat.
func (s plotting) drawObjective(c *chart) {
	const times = 5
	if _, _, _, top := c.DataRange(); s.hasObjective() && s.plan.ObjectiveSeconds < times*top {
		c.Add(figure.Level{Y: s.plan.ObjectiveSeconds, Label: "deadline " + units.Seconds(s.plan.ObjectiveSeconds)})
	}
}

func (s plotting) costSlice() []*chart {
	g := gauge{format: units.Dollars, of: func(c *curve, at datasets.Point, e model.Estimate) level {
		if c.terms == nil {
			return level{}
		}
		return level{expected: words.Million * c.terms.ExpectedCostAt(at, e.Seconds)}
	}}
	l, found := s.steepest(g)
	if !found {
		return nil
	}
	c := s.sliceChart("cost", "cost", figure.Log("a million "+s.billed(), units.Dollars),
		costCaption, l)
	s.drawSlice(c, l, g)
	return []*chart{c}
}

func (s plotting) failureSlice() []*chart {
	const none = 1e-9 // a gauge shows only what is positive
	g := gauge{format: units.Percent, of: func(_ *curve, _ datasets.Point, e model.Estimate) level {
		return level{expected: max(e.Failures.Rate(), none)}
	}}
	l, _ := s.steepest(g)
	if !slices.ContainsFunc(s.featured, func(c *curve) bool { return worstRate(c.model) > 0 }) || l.values == nil {
		return nil
	}
	c := s.sliceChart("failures", "calls that fail", figure.Linear("share of calls", words.RoundPercent),
		"The share of calls that fail, pooled over inputs that take about as long. A failed call counts as late.", l)
	s.drawSlice(c, l, g)
	return []*chart{c}
}

// worstRate is the highest share of calls that fail by chance anywhere on a surface.
func worstRate(m *model.Model) (rate float64) {
	for _, band := range m.Surface.Bands {
		rate = max(rate, band.Failures.Rate())
	}
	return rate
}

func usageGauge(
	of func(*model.Model) *model.Usage, run func(*datasets.Detail) float64, format func(float64) string,
) gauge {
	return gauge{
		of: func(c *curve, at datasets.Point, _ model.Estimate) level {
			amount := of(c.model).At(at)
			return level{amount.Expected, amount.Expected, amount.High}
		},
		format: format,
		run: func(s *datasets.Sample) float64 {
			if s.Detail == nil {
				return 0
			}
			return run(s.Detail)
		},
		smooth: func(c *curve, at datasets.Point) float64 { return of(c.model).At(at).Expected },
	}
}

var (
	memoryGauge = usageGauge(func(m *model.Model) *model.Usage { return m.Memory },
		func(d *datasets.Detail) float64 { return float64(d.PeakBytes) }, units.Bytes)
	energyGauge = usageGauge(func(m *model.Model) *model.Usage { return m.Energy },
		func(d *datasets.Detail) float64 { return d.Joules }, units.Joules)
)

// usageCharts returns peak memory and energy, where runs told them.
func (s plotting) usageCharts() (charts []*chart) {
	const caption = "95% of calls stay below the top of the band."
	if l, found := s.steepest(memoryGauge); found {
		c := s.sliceChart("memory", "peak memory", figure.LogBytes("memory"), caption, l)
		c.Y.Room = 0.05
		s.drawSlice(c, l, memoryGauge)
		s.drawMemoryLimits(c)
		charts = append(charts, c)
	}
	if l, found := s.steepest(energyGauge); found {
		c := s.sliceChart("energy", "energy", figure.Log("energy of a call", units.Joules), caption, l)
		s.drawSlice(c, l, energyGauge)
		charts = append(charts, c)
	}
	return charts
}

// drawMemoryLimits marks the lowest few limits, but none so far above the lines that it would squeeze them flat.
func (s plotting) drawMemoryLimits(c *chart) {
	const most, farAbove = 3, 8
	_, _, _, top := c.DataRange()
	limits := list.Distinct(s.curves, func(c *curve) float64 { return float64(c.model.Setup.MemoryBytes) })
	limits = list.Where(limits, func(limit float64) bool { return limit > 0 && limit < farAbove*top })
	slices.SortFunc(limits, cmp.Compare)
	for _, limit := range limits[:min(len(limits), most)] {
		c.Add(figure.Level{Y: limit, Label: "limit " + units.Bytes(limit)})
	}
}
