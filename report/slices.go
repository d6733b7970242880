package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/plotter"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/report/figure"
)

// slice is a line through a function's inputs: one parameter varies, and the others are held.
// A function of one size has just one.
type slice struct {
	axis   int
	held   datasets.Point
	values []int64
}

func (l slice) at(value int64) datasets.Point {
	l.held[l.axis] = value
	return l.held
}

func (l slice) holds(p datasets.Point) bool { return l.at(p[l.axis]) == p }

// through returns a slice that passes through measured points: as many as it can, with the other parameters near a
// share of their ranges. Among scattered points that is just one.
func (s *space) through(axis int, share float64, vertices int) slice {
	l, best := slice{axis: axis}, math.Inf(-1)
	for _, line := range list.GroupBy(s.sites, func(p datasets.Point) datasets.Point { p[axis] = 0; return p }) {
		var off float64
		for other := range s.names {
			if other != axis {
				off += math.Pow(s.share(other, line[0][other])-share, 2) / float64(len(s.names)-1)
			}
		}
		const doublings = 24 // of the points on it, that make up for lying a whole range away
		if score := math.Log2(float64(len(line))) - doublings*off; score > best {
			l.held, best = line[0], score
		}
	}
	l.values = s.values(axis, vertices)
	return l
}

// gauge is something of a call that a slice can show: its time, cost, memory or energy.
type gauge struct {
	// of is asked only where the function works. Low and High are 0 if there is no interval.
	of     func(c *curve, at datasets.Point, e model.Estimate) level
	format func(float64) string

	// These are nil for what runs do not measure. run is 0 for a sample that does not tell.
	run    func(*datasets.Sample) float64
	smooth func(c *curve, at datasets.Point) float64 // the model with no regard for single points
}

type level struct{ expected, low, high float64 }

func (g gauge) at(c *curve, at datasets.Point) (level, bool) {
	e := c.model.At(at)
	if e.Reason != "" || e.Extrapolated {
		return level{}, false
	}
	value := g.of(c, at, e)
	return value, drawable(plotter.XY{X: 1, Y: value.expected})
}

func (s plotting) sliceChart(kind, title string, y figure.Axis, caption string, l slice) *chart {
	if s.space.params != nil {
		kind, title = kind+"-by-"+s.space.names[l.axis], title+" against "+figure.Shorten(s.space.names[l.axis], 16)
	}
	c := s.newChart(kind, title, y, caption)
	c.X = s.space.axis(l.axis)
	if s.space.params != nil {
		c.Subtitle = "at " + figure.Shorten(s.space.text(l.held, l.axis), 70)
		c.Height += figure.SubtitleHeight
	}
	return c
}

// drawSlice draws every target's interval, then its runs and its model, so that no line is covered.
func (s plotting) drawSlice(c *chart, l slice, g gauge) {
	var lines []func()
	readouts := make([]figure.Readout, len(l.values))
	answers := spread(l.values, s.detail.readouts/2)
	for _, t := range s.traces {
		isFeatured := slices.Contains(s.featured, t.curve)
		var expected, low, high plotter.XYs
		flush := func() {
			if len(expected) > 0 {
				line := expected
				lines = append(lines, func() { c.AddTo(t.Series, t.Line(line)) })
			}
			slices.Reverse(low)
			if len(high) > 0 && isFeatured {
				c.AddTo(t.Series, figure.Area{Outline: slices.Concat(low, high), Color: figure.Fade(t.Color, 0.2)})
			}
			expected, low, high = nil, nil, nil
		}
		for i, value := range l.values {
			y, ok := g.at(t.curve, l.at(value))
			if !ok {
				flush()
				continue
			}
			x, text := float64(value), g.format(y.expected)
			expected = append(expected, plotter.XY{X: x, Y: y.expected})
			if y.high > 0 {
				low, high = append(low, plotter.XY{X: x, Y: y.low}), append(high, plotter.XY{X: x, Y: y.high})
				text += "\tup to " + g.format(y.high)
			}
			if slices.Contains(answers, value) {
				readouts[i].Heading = s.space.text(l.at(value))
				readouts[i].Values = append(readouts[i].Values, figure.Value{X: x, Y: y.expected, Series: t.ID, Text: text})
			}
		}
		flush()
	}
	c.Readouts = list.Where(readouts, func(r figure.Readout) bool { return r.Values != nil })
	if g.run != nil {
		s.drawRuns(c, l, g)
	}
	for _, draw := range lines {
		draw()
	}
}

// drawRuns marks the runs on a slice, those of them that were dropped, and some near it.
func (s plotting) drawRuns(c *chart, l slice, g gauge) {
	const enough = 5 // different values on the slice, for it to need no others
	for _, t := range s.traces[len(s.traces)-len(s.featured):] {
		var on []datasets.Sample
		samples := t.samples()
		for i := range samples {
			if run := &samples[i]; g.tells(run) && l.holds(run.Point()) {
				on = append(on, datasets.Sample{Size: run.Point()[l.axis], Seconds: g.run(run)})
			}
		}
		var drops []clean.Drop
		for _, d := range t.model.Dropped {
			if d.At != nil && l.holds(*d.At) { // only a time is ever equal to one
				drops = append(drops, clean.Drop{Size: d.At[l.axis], Seconds: d.Seconds})
			}
		}
		var kept, dropped, nearby plotter.XYs
		for _, run := range thin(on, datasets.OK, s.detail.dots/4) {
			if wasDropped(drops, run) {
				dropped = append(dropped, run)
			} else {
				kept = append(kept, run)
			}
		}
		if len(list.Distinct(on, func(run datasets.Sample) int64 { return run.Size })) < enough {
			nearby = s.nearbyRuns(t.curve, samples, l, g)
		}
		c.addDots(t, s.runLabel(), figure.Dots{XYs: kept, Radius: sliceDot})
		c.addDots(t, "nearby, scaled", figure.Dots{XYs: nearby, Shape: figure.Ring, Radius: sliceDot})
		c.addDots(t, "dropped", figure.Dots{XYs: dropped, Shape: figure.Cross, Radius: 1.2 * sliceDot})
	}
}

func (g gauge) tells(run *datasets.Sample) bool { return run.Status == datasets.OK && g.run(run) > 0 }

// nearbyRuns returns the runs that are nearest to a slice and not on it, scaled by the model to the values it holds.
func (s plotting) nearbyRuns(c *curve, samples []datasets.Sample, l slice, g gauge) (scaled plotter.XYs) {
	const near, searched, most = 0.15, 4096, 40 // a share of each range; runs
	distance := func(run datasets.Sample) (far float64) {
		for axis, value := range run.Point().Values() {
			if axis != l.axis {
				far = max(far, math.Abs(s.space.share(axis, value)-s.space.share(axis, l.held[axis])))
			}
		}
		return far
	}
	runs := list.Where(evenly(samples, searched), func(run datasets.Sample) bool {
		return g.tells(&run) && !l.holds(run.Point()) && distance(run) <= near
	})
	slices.SortStableFunc(runs, func(a, b datasets.Sample) int { return cmp.Compare(distance(a), distance(b)) })
	for _, run := range runs[:min(len(runs), s.detail.dots/8, most)] {
		moved := l.at(run.Point()[l.axis])
		if _, ok := g.at(c, moved); ok {
			scale := g.smooth(c, moved) / g.smooth(c, run.Point())
			scaled = append(scaled, plotter.XY{X: float64(moved[l.axis]), Y: scale * g.run(&run)})
		}
	}
	return scaled
}

const sliceDot = 1.7

// drawWalls puts a line where a target starts or stops failing along a slice of several parameters.
func (s plotting) drawWalls(c *chart, l slice) {
	const mostLabelled = 3
	row := 0
	for _, t := range s.traces[len(s.traces)-len(s.featured):] {
		estimates := list.Map(l.values, func(value int64) model.Estimate { return t.model.At(l.at(value)) })
		fails := func(i int) bool { return i >= 0 && i < len(estimates) && estimates[i].Evidence == model.Fails }
		for i, e := range estimates {
			if !fails(i) || (i == 0 || fails(i-1)) && (i == len(estimates)-1 || fails(i+1)) {
				continue
			}
			edge := figure.Edge{X: float64(l.values[i]), Color: t.Color}
			row++
			if row <= mostLabelled {
				what, _, _ := strings.Cut(strings.Replace(e.Reason, " at ", " where ", 1), " where ")
				edge.Row, edge.Label = row, t.short(20)+" "+what
			}
			c.AddTo(t.Series, edge)
		}
	}
}

// drawRoutes shades a slice by the target that the plan chooses.
func (s plotting) drawRoutes(c *chart, l slice) {
	ends, top := edges(l.values), math.Inf(1)
	if s.hasObjective() {
		top = s.plan.ObjectiveSeconds
	}
	areas := list.Map(l.values, func(value int64) area { return s.areaAt(l.at(value)) })
	for from, to := 0, 1; to <= len(areas); to++ {
		if to < len(areas) && areas[to] == areas[from] {
			continue
		}
		if own := areas[from]; own != (area{}) {
			band := figure.Box{Left: max(ends[from], float64(l.values[0])), Top: top, Backdrop: true,
				Right: min(ends[to], float64(l.values[len(areas)-1])), Color: own.colour(0.11), LabelAtFoot: true,
				Label: own.short(24)}
			c.AddTo(own.series(), band)
		}
		from = to
	}
}
