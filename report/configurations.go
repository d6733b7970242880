package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/internal/words"
	"github.com/perfkit/perfkit/segment"
)

// This file compares the targets that are combinations of settings.

// settingNames lists the settings of any of the function's targets.
func (f *function) settingNames() []string {
	var all []datasets.Setting
	for _, c := range f.curves {
		all = append(all, c.model.Setup.Settings...)
	}
	return list.Distinct(all, func(s datasets.Setting) string { return s.Name })
}

// settingCells has a cell for each of the function's settings. The curve may be nil.
func (f *function) settingCells(c *curve) []cell {
	return list.Map(f.settingNames(), func(name string) cell {
		own := cell{Heading: name, Kind: number}
		if c != nil {
			if at := slices.IndexFunc(c.model.Setup.Settings, func(s datasets.Setting) bool { return s.Name == name }); at >= 0 {
				own.Text = c.model.Setup.Settings[at].Value
			}
		}
		return own
	})
}

// billed is what a cost is for: a call, or one of the requests that it serves.
func (f *function) billed() string {
	return words.Billed(list.Map(f.curves, func(c *curve) *model.Model { return c.model }))
}

// offer is what a target would give at one input.
type offer struct {
	*curve
	segment.Offer
	chosen bool
}

// merit is what the plan minimises.
func (f *function) merit(o segment.Offer) float64 {
	if f.plan.Priced {
		return o.USD
	}
	return o.Seconds
}

// offersAt returns those of the targets that are known to work at an input: the chosen one, then the others
// that qualify from the cheapest, then the rest from the fastest.
func (f *function) offersAt(at datasets.Point) (offers []offer) {
	chosen := f.plan.RouteAt(at)
	for _, t := range f.plan.Targets {
		if o := f.plan.OfferAt(t, at); drawable(plotter.XY{X: 1, Y: o.Seconds}) {
			offers = append(offers, offer{f.byTarget[t.Name], o, t == chosen})
		}
	}
	rank := func(o offer) []float64 {
		switch {
		case o.chosen:
			return []float64{0}
		case o.Qualifies:
			return []float64{1, f.merit(o.Offer)}
		}
		return []float64{2, o.Seconds}
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return slices.Compare(rank(a), rank(b)) })
	return offers
}

// standing is how a target does over the inputs of the plan.
type standing struct {
	*curve
	chosen, qualifies float64       // shares of them
	own, plans        segment.Offer // sums, where it qualifies
}

// Configurations is the table that ranks the combinations of settings, or nil if there are none.
func (f *function) Configurations() *table {
	if f.plan == nil || len(f.settingNames()) == 0 {
		return nil
	}
	inputs, standings := f.space.fill(), map[*curve]*standing{}
	each := 1 / float64(len(inputs))
	all := list.Map(f.curves, func(c *curve) *standing { standings[c] = &standing{curve: c}; return standings[c] })
	for _, at := range list.Where(inputs, func(p datasets.Point) bool { return f.plan.RouteAt(p) != nil }) {
		offers := f.offersAt(at)
		for _, o := range list.Where(offers, func(o offer) bool { return o.chosen || o.Qualifies }) {
			s := standings[o.curve]
			s.qualifies += each
			s.own.Seconds, s.own.USD = s.own.Seconds+o.Seconds, s.own.USD+o.USD
			s.plans.Seconds, s.plans.USD = s.plans.Seconds+offers[0].Seconds, s.plans.USD+offers[0].USD
			if o.chosen {
				s.chosen += each
			}
		}
	}
	for _, part := range f.plan.Segments {
		if s := standings[f.byTarget[part.Target]]; s != nil && part.Part != nil { // the plan has counted more closely
			s.chosen, s.qualifies = part.Part.Share, max(s.qualifies, part.Part.Share)
		}
	}
	excess := func(s *standing) float64 { return cmp.Or(f.merit(s.own), math.Inf(1)) / cmp.Or(f.merit(s.plans), 1) }
	slices.SortStableFunc(all, func(a, b *standing) int {
		return cmp.Or(cmp.Compare(b.chosen, a.chosen), cmp.Compare(excess(a), excess(b)))
	})
	against := func(own, plans float64) string {
		if plans == 0 {
			return ""
		}
		return times(own / plans)
	}
	return newTable(list.Map(all, func(s *standing) row {
		return row{s.target, slices.Concat([]cell{{"Target", s.Label(), targetName}}, f.settingCells(s.curve), []cell{
			{"Price", s.price(), number},
			{"Chosen for", unlessZero(s.chosen, words.Share), number},
			{"Qualifies for", cmp.Or(unlessZero(s.qualifies, words.Share), "none"), number},
			{"Time", against(s.own.Seconds, s.plans.Seconds), number},
			{"Cost", against(s.own.USD, s.plans.USD), number},
		})}
	}))
}

// tradeOffCharts plots every combination's cost against its time at two measured inputs: the middle one of the target
// that is chosen most, and that of the next, or else a slow one.
func (s plotting) tradeOffCharts() (charts []*chart) {
	const fewest = 4 // the table says as much of fewer
	if s.plan == nil || !s.plan.Priced || len(s.settingNames()) == 0 || len(s.curves) < fewest {
		return nil
	}
	inputs := evenly(list.Distinct(s.space.sites, func(p datasets.Point) datasets.Point { return p }), 256)
	inputs = list.Where(inputs, func(p datasets.Point) bool { return s.plan.RouteAt(p) != nil })
	if inputs == nil {
		return nil
	}
	seconds := map[datasets.Point]float64{}
	for _, p := range inputs {
		seconds[p] = s.plan.RouteAt(p).Model.At(p).Seconds
	}
	slices.SortStableFunc(inputs, func(a, b datasets.Point) int { return cmp.Compare(seconds[a], seconds[b]) })
	groups := list.GroupBy(inputs, s.plan.RouteAt)
	slices.SortStableFunc(groups, func(a, b []datasets.Point) int { return len(b) - len(a) })
	shown := []datasets.Point{groups[0][len(groups[0])/2], inputs[len(inputs)*9/10]}
	if len(groups) > 1 {
		shown[1] = groups[1][len(groups[1])/2]
	}
	for i, at := range slices.Compact(shown) {
		charts = append(charts, s.tradeOffChart(at, []string{"trade-off", "second-trade-off"}[i]))
	}
	return charts
}

func (s plotting) tradeOffChart(at datasets.Point, kind string) *chart {
	c := &chart{Name: s.Name + "-" + kind, Figure: &figure.Figure{
		Title: figure.Shorten(s.Name, 32) + ": cost against time", Subtitle: "at " + figure.Shorten(s.space.text(at), 70),
		X: figure.LogSeconds("upper bound of the time"), Y: figure.Log("a million "+s.billed(), units.Dollars),
		Width: narrowWidth, Height: narrowHeight + 30,
	}}
	c.X.Room, c.Y.Room = 0.04, 0.08
	c.Caption = "Each mark is a configuration. The line joins those that no other beats in both time and cost."
	offers := list.Where(s.offersAt(at), func(o offer) bool { return o.USD > 0 && !math.IsInf(o.High, 1) })
	if len(offers) > 1 && offers[1].Qualifies && offers[1].USD < offers[0].USD {
		c.Caption += " The plan chooses for a whole range of inputs, so another can be cheaper at this one."
	}
	place := func(o offer) plotter.XY { return plotter.XY{X: o.High, Y: words.Million * o.USD} }
	var front plotter.XYs
	for _, p := range slices.SortedFunc(slices.Values(list.Map(offers, place)), func(a, b plotter.XY) int {
		return cmp.Compare(a.X, b.X)
	}) {
		if front == nil || p.Y < front[len(front)-1].Y {
			front = append(front, p)
		}
	}
	line := figure.NewSeries(0).Line(front)
	line.Color, line.Width = figure.Muted, thinLine
	if front != nil {
		c.Add(line)
	}
	marks := []figure.Key{
		{Label: "chosen", Mark: figure.Dots{Shape: figure.Wedge, Radius: 4.5, Color: figure.Muted}},
		{Label: "qualifies", Mark: figure.Dots{Radius: 2.6, Color: figure.Muted}},
		{Label: "does not", Mark: figure.Dots{Shape: figure.Ring, Radius: 2.4, Color: figure.Muted}},
	}
	labels := figure.Labels{Color: figure.Ink, Drop: 3}
	for _, o := range offers {
		key := marks[2]
		if o.chosen {
			key = marks[0]
		} else if o.Qualifies {
			key = marks[1]
		}
		dot := key.Mark.(figure.Dots)
		dot.XYs, dot.Color = plotter.XYs{place(o)}, o.Color
		c.AddTo(o.Series, dot)
		if o.chosen {
			labels.XYs, labels.Texts = dot.XYs, []string{o.short(36)}
		}
		c.Readouts = append(c.Readouts, figure.Readout{Heading: s.space.text(at), Values: []figure.Value{
			{X: o.High, Y: place(o).Y, Series: o.ID, Text: s.offerText(o)},
		}})
	}
	c.Legend = marks
	c.Add(labels)
	if left, right, _, _ := c.DataRange(); s.hasObjective() && left > 0 && s.plan.ObjectiveSeconds < 3*right {
		edge := figure.Edge{X: s.plan.ObjectiveSeconds, Color: figure.Ink}
		c.Add(edge)
		c.Legend = append(c.Legend, figure.Key{Label: "deadline " + units.Seconds(edge.X), Mark: edge})
	}
	return c
}

func (f *function) offerText(o offer) string {
	text := units.Seconds(o.Seconds) + "\tup to " + units.Seconds(o.High)
	if math.IsInf(o.High, 1) {
		text = units.Seconds(o.Seconds) + "\tshort of memory, or fails too often"
	}
	if f.plan.Priced {
		text += "\t" + words.PerMillion(o.USD) + " a million"
	}
	switch {
	case o.chosen:
		return text + "\tchosen"
	case !o.Qualifies:
		return text + "\tdoes not qualify"
	}
	return text
}
