package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/segment"
)

// target is a name that keeps one colour in the whole report.
// The targetSet's speaks for all functions, and a curve's for its own.
type target struct {
	figure.Series
	Name      string
	Simulated string // what stood in for it

	simulatedFor, realFor []string // functions
}

// Label is the name as a reader sees it.
func (t *target) Label() string { return t.Name + t.suffix() }

// short is [target.Label] for a figure. It never loses the word "simulated".
func (t *target) short(width int) string { return figure.Shorten(t.Name, width) + t.suffix() }

func (t *target) suffix() string {
	switch {
	case t.Simulated == "":
		return ""
	case t.realFor != nil:
		return " (partly simulated)"
	}
	return " (simulated)"
}

// OnlyFor lists the functions for which the target is simulated, unless that is all of them.
func (t *target) OnlyFor() string {
	if t.realFor == nil {
		return ""
	}
	return listed(t.simulatedFor)
}

// under returns the target as one function has it.
func (t *target) under(function, simulated string) *target {
	if simulated == "" {
		t.realFor = append(t.realFor, function)
	} else {
		t.Simulated, t.simulatedFor = cmp.Or(t.Simulated, simulated), append(t.simulatedFor, function)
	}
	return &target{Series: t.Series, Name: t.Name, Simulated: simulated}
}

// targetSet holds the targets in order of first appearance.
type targetSet struct {
	all    []*target
	byName map[string]*target
}

func (r *targetSet) named(name string) *target {
	if r.byName[name] == nil {
		r.byName[name] = &target{Series: figure.NewSeries(len(r.all)), Name: name}
		r.all = append(r.all, r.byName[name])
	}
	return r.byName[name]
}

// function is all that is known of one function.
type function struct {
	Name   string
	Anchor string
	Charts []*chart

	curves   []*curve
	byTarget map[string]*curve
	plan     *segment.Function
	given    bool  // the plan came with the input
	noPlan   error // why there is none
	space    space
	traffic  []*provision.Result
}

// curve is one function on one target.
type curve struct {
	*target
	model    *model.Model
	measured datasets.Curve        // has no samples when only the model was given
	terms    *segment.PricedTarget // its price and billing; nil when it has no price
}

// gather files the input under function and target.
func gather(in Input) (functions []*function) {
	byName := map[string]*function{}
	find := func(name, target string) (*function, *curve) {
		if byName[name] == nil {
			anchor := fmt.Sprint("function-", len(byName)+1)
			byName[name] = &function{Name: name, Anchor: anchor, byTarget: map[string]*curve{}}
			functions = append(functions, byName[name])
		}
		f := byName[name]
		if f.byTarget[target] == nil {
			f.byTarget[target] = &curve{measured: datasets.Curve{Function: name, Target: target}}
			f.curves = append(f.curves, f.byTarget[target])
		}
		return f, f.byTarget[target]
	}
	for _, m := range in.Models {
		_, c := find(m.Function, m.Target)
		c.model = m
	}
	for _, planned := range cmp.Or(in.Plan, &segment.Plan{}).Functions {
		for _, t := range planned.Targets {
			f, c := find(planned.Name, t.Name)
			f.plan, f.given, c.model = planned, true, cmp.Or(c.model, t.Model)
		}
	}
	for _, measured := range in.Curves {
		if len(measured.Samples) > 0 {
			_, c := find(measured.Function, measured.Target)
			c.measured = measured
		}
	}
	return functions
}

// join gives the report its functions, each with a plan, and each of their curves a target and a model.
func (r *Report) join(in Input) (err error) {
	r.functions, err = input.Choose("function", gather(in), in.Only, func(f *function) string { return f.Name })
	if err != nil {
		return err
	}
	curves := r.curves()
	if len(curves) > maxCurves {
		return input.Errorf("%d curves are above a report's limit of %d: choose some functions", len(curves), maxCurves)
	}
	r.warnOfStaleFiles()
	if err := fit(list.Where(curves, func(c *curve) bool { return c.model == nil })); err != nil {
		return err
	}
	for _, f := range r.functions {
		if err := f.checkInputs(); err != nil {
			return err
		}
	}
	parallel.For(len(r.functions), func(i int) {
		r.functions[i].ensurePlan(in.Prices)
		r.functions[i].space = r.functions[i].newSpace()
	})
	for _, f := range r.functions {
		if len(f.curves) > figure.Colours { // the few that stand out get colours of their own
			for _, c := range f.chosen() {
				r.targets.named(c.measured.Target)
			}
		}
		for _, c := range f.curves {
			simulated := cmp.Or(c.model.Setup.Provenance.Simulated, c.measured.Setup.Provenance.Simulated)
			c.target = r.targets.named(c.measured.Target).under(f.Name, simulated)
		}
	}
	return nil
}

// checkInputs refuses files that give a function different parameters, as no one chart could hold them.
func (f *function) checkInputs() error {
	all := []datasets.Params{}
	for _, c := range f.curves {
		all = append(all, c.model.Setup.Params)
		if c.measured.Samples != nil {
			all = append(all, c.measured.Setup.Params)
		}
	}
	if f.plan != nil {
		all = append(all, f.plan.Params)
	}
	kinds := list.Distinct(all, func(params datasets.Params) string { return strings.Join(params.Names(), ",") })
	if len(kinds) > 1 {
		return input.Errorf("%s is a function of %s in one file, and of %s in another: "+
			"report them apart, or fit and plan again from the same results", f.Name, kinds[0], kinds[1])
	}
	return nil
}

func fit(curves []*curve) error {
	if len(curves) == 0 {
		return nil
	}
	set, err := model.Fit(list.Map(curves, func(c *curve) datasets.Curve { return c.measured }), model.Options{})
	if err != nil {
		return err
	}
	for i, m := range set.Models {
		curves[i].model = m
	}
	return nil
}

func (r *Report) warnOfStaleFiles() {
	var otherRuns, otherModels []string
	for _, f := range r.functions {
		for _, c := range f.curves {
			name := c.measured.Key().String()
			if c.model != nil && c.measured.Samples != nil && !c.fitsItsRuns() {
				otherRuns = append(otherRuns, name)
			}
			if f.plan == nil {
				continue
			}
			if t, err := f.plan.Target(c.measured.Target); err != nil || !sameModel(c.model, t.Model) {
				otherModels = append(otherModels, name)
			}
		}
	}
	warn := func(curves []string, fault, command string) {
		if curves != nil {
			r.Warnings = append(r.Warnings,
				fmt.Sprintf("%s (%s): one file is probably older; run perfkit %s again", fault, listed(curves), command))
		}
	}
	warn(otherRuns, "the models were not fitted to these results", "fit")
	warn(otherModels, "the plan was not made from these models", "segment")
}

func (r *Report) curves() (all []*curve) {
	for _, f := range r.functions {
		all = append(all, f.curves...)
	}
	return all
}

func sameModel(a, b *model.Model) bool {
	return slices.Equal(a.Table, b.Table) && (a.Surface == nil || slices.Equal(sitesOf(a), sitesOf(b)))
}

// fitsItsRuns reports whether the model accounts for as many timed runs as there are.
func (c *curve) fitsItsRuns() bool {
	return c.timedRuns() == c.keptRuns()+c.model.DroppedRuns+c.model.Disturbance.SetAside
}

func (c *curve) timedRuns() (timed int) {
	for i := range c.measured.Samples {
		if s := &c.measured.Samples[i]; s.Status == datasets.OK && s.Seconds > 0 {
			timed++
		}
	}
	return timed
}

// keptRuns is an estimate only for a model that lists some of its points, and comes without its runs.
func (c *curve) keptRuns() (runs int) {
	m, sites := c.model, sitesOf(c.model)
	for _, site := range sites {
		runs += site.Runs
	}
	switch {
	case m.Surface == nil || len(sites) == m.Surface.Points || len(sites) == 0:
		return runs
	case c.measured.Samples != nil:
		return c.timedRuns() - m.DroppedRuns - m.Disturbance.SetAside
	}
	return runs * m.Surface.Points / len(sites)
}

// noObjective is longer than any prediction, so that every target that runs qualifies.
const noObjective = 1e300

// ensurePlan plans a function that came without a plan, for the objective that it was profiled with or else for none.
func (f *function) ensurePlan(prices *pricing.List) {
	if f.plan == nil {
		var models []*model.Model
		var objective float64
		for _, c := range f.curves {
			models, objective = append(models, c.model), cmp.Or(objective, c.model.Setup.ObjectiveSeconds)
		}
		plan, err := segment.Make(models, segment.Options{ObjectiveSeconds: cmp.Or(objective, noObjective), Prices: prices})
		if err != nil {
			f.noPlan = err
			return
		}
		f.plan = plan.Functions[0]
	}
	if f.plan.Priced {
		for _, t := range f.plan.Targets {
			f.byTarget[t.Name].terms = t
		}
	}
}

func (f *function) hasObjective() bool {
	return f.plan != nil && f.plan.ObjectiveSeconds != noObjective
}
