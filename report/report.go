// Package report makes one HTML page, which works offline, from whichever of
// measurements, models, a plan and an EET matrix there are.
//
// [New] joins its inputs by function and target, and works out what is missing
// and follows from the rest: models from measurements, and a plan from models.
// Every chart is a [figure.Figure], so the page and the files saved for a paper
// show the same thing. The page's script only hides, points and saves: each
// number is worked out and worded here.
package report

import (
	"cmp"
	"context"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/segment"
)

// maxCurves is the most curves in one report.
const maxCurves = 5000

// Input is what a report is made from. Any one of Curves, Models, Plan and Matrix is enough.
type Input struct {
	Title  string   // empty for the functions' names
	Only   []string // the functions to show; nil means all
	Curves []datasets.Curve
	Models []*model.Model
	Plan   *segment.Plan
	Matrix *eet.Matrix
	Fleet  eet.Fleet     // whose HEET is shown; nil means one machine of each type
	Mix    eet.Mix       // nil means the matrix's default
	Prices *pricing.List // replace the spec's, but not a plan's; may be nil

	Traffic     []*provision.Result // what the plan was fitted to; may be nil
	FleetPrices *pricing.List       // of the matrix's machine types; with none there is no fleet frontier
}

// Report is a page and its figures, ready to be saved.
type Report struct {
	Title    string
	Warnings []string // about inputs that do not belong together; the page shows them too

	targets   targetSet
	functions []*function
	plan      *segment.Plan // nil unless it was given
	fleet     *fleet        // nil without a matrix
}

// New makes a report. The context bounds the search for fleets.
func New(ctx context.Context, in Input) (*Report, error) {
	r := &Report{plan: in.Plan, targets: targetSet{byName: map[string]*target{}}}
	if err := r.join(in); err != nil {
		return nil, err
	}
	if len(r.functions) == 0 && in.Matrix == nil {
		return nil, input.Errorf("there is nothing to report: no results, models, plan or matrix")
	}
	for _, f := range r.functions {
		f.traffic = in.Traffic
	}
	detail := detailFor(max(1, len(r.curves())))
	parallel.For(len(r.functions), func(i int) { r.functions[i].drawCharts(detail) })
	if err := r.describeFleet(ctx, in); err != nil {
		return nil, err
	}
	r.nameFiles()
	r.Title = cmp.Or(in.Title, r.defaultTitle())
	return r, nil
}

func (r *Report) defaultTitle() string {
	const mostNamed = 5
	switch {
	case len(r.functions) == 0:
		return "EET matrix"
	case len(r.functions) > mostNamed:
		return "Performance of " + count(len(r.functions), "function")
	}
	return listed(list.Map(r.functions, func(f *function) string { return f.Name }))
}

// chart is a figure with what the page says about it.
type chart struct {
	*figure.Figure
	Name    string // the stem of its file
	Caption string
	Drawn   figure.Inline

	detailed bool // it is a function's main chart
}

// Wide reports whether the chart takes the whole width of the page.
func (c *chart) Wide() bool { return c.Width == wideWidth }

// The figures' sizes in points: a page's width, and half of it.
const (
	wideWidth, wideHeight     = 720, 330
	narrowWidth, narrowHeight = 354, 240
)

func (r *Report) charts() (all []*chart) {
	for _, f := range r.functions {
		all = append(all, f.Charts...)
	}
	if r.fleet != nil {
		all = append(all, r.fleet.Charts...)
	}
	return all
}
