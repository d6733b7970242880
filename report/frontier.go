package report

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/report/figure"
)

// The report's searches are short: perfkit fleet is the place for a long one.
const (
	frontierPoints = 24
	frontierTime   = time.Second
	frontierReach  = 4   // times the throughput of the report's fleet
	maxRoutedCells = 200 // a larger matrix gets only the shared queue's frontier
)

// frontier draws the cheapest fleet for each throughput, under each routing that can serve the mix.
func (f *fleet) frontier(ctx context.Context, prices *pricing.List) (*chart, error) {
	if prices == nil {
		return nil, errors.New("that needs one price for each machine type")
	}
	m := f.system.Matrix
	offers, err := sizing.Offers(m, prices)
	if err != nil {
		return nil, err
	}
	c := &chart{Name: "fleet-frontier", Figure: &figure.Figure{
		Title: "Fleet frontier", Width: wideWidth, Height: wideHeight,
		X: figure.Linear("price an hour", units.Dollars), Y: figure.Linear("tasks a second", units.Amount),
	}}
	c.Caption = "Each dot is the cheapest fleet for its throughput. It is calculated: a real fleet is usually slower."
	routings := []sizing.Routing{sizing.FCFS}
	if rows, columns := len(m.TaskTypes), len(m.MachineTypes); rows*columns <= maxRoutedCells && min(rows, columns) > 1 {
		routings = append(routings, sizing.Affinity)
	}
	top := frontierReach * f.system.PhasedThroughput()
	if top == 0 {
		return nil, fmt.Errorf("no machine of the fleet can run %s", listed(f.system.Stranded()))
	}
	gap := 0.0
	for _, routing := range routings {
		var choices []sizing.Choice
		short, cancel := context.WithTimeout(ctx, frontierTime)
		problem := sizing.Problem{Matrix: m, Mix: f.system.Mix, Offers: offers, Routing: routing}
		choices, err = problem.Frontier(short, top, frontierPoints)
		cancel()
		if err != nil {
			continue
		}
		f.drawFrontier(c, routing, choices)
		for _, choice := range choices {
			gap = max(gap, choice.Gap)
		}
	}
	switch {
	case c.Legend != nil:
	case errors.Is(err, sizing.ErrNoFleet):
		return nil, errors.New("the machines on offer cannot run every task type")
	default:
		return nil, err
	}
	if gap > 0 {
		c.Caption += " The search was cut short: a fleet may be up to " + units.Percent(gap) + " cheaper."
	}
	f.drawSingleTypes(c, offers)
	return c, nil
}

func (f *fleet) drawFrontier(c *chart, routing sizing.Routing, choices []sizing.Choice) {
	label, dots := "one shared queue", figure.Dots{Shape: figure.Ring, Color: figure.Muted, Radius: 3.4}
	if routing == sizing.Affinity {
		label, dots = "tasks routed to the machines that suit them", figure.Dots{Color: figure.Ink, Radius: 2.2}
	}
	c.Legend = append(c.Legend, figure.Key{Label: label, Mark: dots})
	for _, choice := range choices {
		dots.XYs = append(dots.XYs, plotter.XY{X: choice.USDPerHour, Y: choice.Throughput})
		c.Readouts = append(c.Readouts, figure.Readout{Heading: f.machines(choice.Fleet), Values: []figure.Value{{
			X: choice.USDPerHour, Y: choice.Throughput,
			Text: fmt.Sprintf("%s/h\t%s tasks a second\t%s",
				units.Dollars(choice.USDPerHour), units.Amount(choice.Throughput), label),
		}}})
	}
	style := draw.LineStyle{Color: dots.Color, Width: 0.7}
	c.Add(&plotter.Line{XYs: dots.XYs, StepStyle: plotter.PostStep, LineStyle: style}, dots)
}

// drawSingleTypes shows what the same money buys of one machine type.
func (f *fleet) drawSingleTypes(c *chart, offers []sizing.Offer) {
	_, dearest, _, fastest := c.DataRange()
	for j, seconds := range f.system.Matrix.MeanSeconds(f.system.Mix) {
		t, offer := f.targets[j], offers[j]
		if len(offers) > maxFeatured || !eet.CanRun(seconds) || offer.USDPerHour == 0 || offer.MaxCount == 0 {
			continue
		}
		machines := min(float64(offer.MaxCount), dearest/offer.USDPerHour, fastest*seconds)
		line := t.Line(plotter.XYs{{}, {X: machines * offer.USDPerHour, Y: machines / seconds}})
		line.Width = 0.9
		c.AddTo(t.Series, line)
		c.Legend = append(c.Legend, figure.Key{Series: t.Series, Label: t.short(28) + " alone", Mark: line})
	}
}
