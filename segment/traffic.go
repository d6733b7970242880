package segment

import (
	"slices"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// This file has what a search for the plan that suits some traffic needs: see package provision.

// Candidates names the targets that the function's plan uses.
func (f *Function) Candidates() []string {
	used := list.Where(f.Targets, func(t *PricedTarget) bool { return t.Candidate })
	return list.Map(used, func(t *PricedTarget) string { return t.Name })
}

// Among plans a function again as if it had only some of its targets, and keeps the others for comparison.
// It returns nil if the plan then leaves out inputs that it served before. The options are those that it was made with.
func (f *Function) Among(targets []string, opts Options) *Plan {
	want := Requirement{Function: f.Name}
	if at := slices.IndexFunc(opts.Functions, func(r Requirement) bool { return r.Function == f.Name }); at >= 0 {
		want = opts.Functions[at]
	}
	want.MinInstances, opts.ObjectiveSeconds, opts.Percentile = nil, f.ObjectiveSeconds, f.Percentile
	if f.Params == nil {
		want.MinSize, want.MaxSize = f.Domain()
	}
	opts.Functions = []Requirement{want}
	kept := list.Where(f.Targets, func(t *PricedTarget) bool { return slices.Contains(targets, t.Name) })
	plan, err := Make(list.Map(kept, func(t *PricedTarget) *model.Model { return t.Model }), opts)
	slack := 1e-9
	if f.Params != nil { // the edges of regions are only near the true ones
		slack = 0.005
	}
	if err != nil || plan.Functions[0].Summary.FeasibleShare < f.Summary.FeasibleShare-slack {
		return nil
	}
	fewer := plan.Functions[0]
	fewer.Targets = list.Map(f.Targets, func(t *PricedTarget) *PricedTarget {
		own, err := fewer.Target(t.Name)
		if err != nil {
			own = new(*t)
			own.Candidate, own.MinInstances = false, 0
		}
		own.ColdStartSeconds = t.ColdStartSeconds
		return own
	})
	return plan
}

// Revise checks a plan whose functions or minimum instances were changed, and brings its costs up to date.
func (p *Plan) Revise() error {
	err := p.link()
	if err == nil {
		p.addNetSavings()
	}
	return err
}

// SetColdStarts gives targets the time that an instance takes to start: all of them one time such as "2s", or some
// their own, as in "cpu=1s,gpu=20s".
func (p *Plan) SetColdStarts(text string) error {
	names, given := p.Singles(), map[string]float64{}
	all, err := units.ParseSeconds(text)
	if err == nil {
		for _, name := range names {
			given[name] = all
		}
	} else if slices.Contains([]byte(text), '=') {
		err = units.ParsePairs(text, "target", names, func(at int, value string) (err error) {
			given[names[at]], err = units.ParseSeconds(value)
			return err
		})
	}
	if err != nil {
		return input.Errorf("Options.ColdStart: %w", err)
	}
	for _, f := range p.Functions {
		for _, t := range f.Targets {
			if seconds, ok := given[t.Name]; ok {
				t.ColdStartSeconds = seconds
			}
		}
	}
	return nil
}
