package segment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment/tree"
)

// Part says which inputs a segment has, for a function of several parameters. They may lie in several places.
type Part struct {
	Share        float64        `json:"share"` // of the inputs, spread evenly on a log scale
	datasets.Box                // that holds those that the planner tried
	Smallest     datasets.Point `json:"smallest"`           // by the product of its values
	Hardest      datasets.Point `json:"hardest"`            // with the highest upper bound; without a target, the largest
	MeanUSD      float64        `json:"mean_usd,omitempty"` // the execution cost of a request
}

// RouteAt is [Function.Route] for a point, which is datasets.Point{size} for a function of one size.
// It does not allocate.
func (f *Function) RouteAt(p datasets.Point) *PricedTarget {
	if segment := f.SegmentAt(p); segment != nil {
		return segment.target
	}
	return nil
}

// SegmentAt returns the segment by which a point is routed, or nil if the point is outside the plan.
func (f *Function) SegmentAt(p datasets.Point) *Segment {
	if f.Params == nil {
		return f.Segment(p[0])
	}
	if !f.box.Holds(p) {
		return nil
	}
	p = roundUpEach(p, f.Params)
	logs := tree.Logs(p)
	s := &f.Segments[f.Tree.Label(&logs)]
	// The tree's edges are only near the true ones. That costs a little lateness at most, but not where calls fail.
	if t := s.target; t != nil && (!t.Model.Surface.Holds(p) || t.Model.Surface.Border.At(p).Side != clean.Works) {
		return &atTheEdge
	}
	return s
}

var atTheEdge = Segment{Unmeasured: true, Reason: "it is just past the edge of where its target was seen to work"}

// Router returns a [model.QueryOptions.Route] for the plan's functions.
func (p *Plan) Router() func(function string, at datasets.Point) (target, reason string) {
	functions := map[string]*Function{}
	for _, f := range p.Functions {
		functions[f.Name] = f
	}
	return func(function string, at datasets.Point) (target, reason string) {
		switch s := functions[function].SegmentAt(at); {
		case s == nil:
			return "", "it is outside the plan"
		case s.Unmeasured:
			return "", "unmeasured: " + s.Reason
		default:
			return s.Target, s.Reason
		}
	}
}

// Box returns the inputs of the plan, feasible or not.
func (f *Function) Box() (box datasets.Box) {
	if f.Params == nil {
		box.Min[0], box.Max[0] = f.Domain()
		return box
	}
	return (&datasets.Setup{Params: f.Params}).Box()
}

// RoundUpAt is [Function.RoundUp] for a point.
func (f *Function) RoundUpAt(p datasets.Point) datasets.Point {
	if f.Params == nil {
		p[0] = f.RoundUp(p[0])
	}
	return roundUpEach(p, f.Params)
}

func roundUpEach(p datasets.Point, params datasets.Params) datasets.Point {
	for i := range params {
		p[i] = roundUp(p[i], max(1, params[i].Step))
	}
	return p
}

// Smallest returns a small input of a segment.
func (s *Segment) Smallest() datasets.Point {
	if s.Part != nil {
		return s.Part.Smallest
	}
	return datasets.Point{s.Min}
}

// Hardest returns the input that a segment's figures are for.
func (s *Segment) Hardest() datasets.Point {
	if s.Part != nil {
		return s.Part.Hardest
	}
	return datasets.Point{s.Max}
}

// params returns the parameters to plan: every value that any target was asked for, unless the requirement has a range.
func (want Requirement) params(models []*model.Model) (datasets.Params, error) {
	params, names := slices.Clone(models[0].Setup.Params), models[0].Setup.Params.Names()
	var box datasets.Box
	for _, m := range models {
		if !slices.Equal(m.Setup.Params.Names(), names) {
			return nil, input.Errorf("its targets %s and %s have different parameters", models[0].Target, m.Target)
		}
		if own := m.Box(); own.Max != (datasets.Point{}) {
			box = box.With(own.Min).With(own.Max)
		}
	}
	switch {
	case params == nil && len(want.Ranges) > 0:
		return nil, input.Errorf("it has one size and no parameters: give a range such as 1k..1M")
	case params != nil && want.MinSize+want.MaxSize > 0:
		return nil, input.Errorf("it has several parameters: give a range with its name, as in %s=1..64", names[0])
	}
	for i := range params {
		params[i].Min, params[i].Max = max(1, box.Min[i]), max(1, box.Max[i])
	}
	for _, asked := range want.Ranges {
		i := slices.Index(names, asked.Name)
		if i < 0 {
			return nil, input.Unknown("parameter", asked.Name, names)
		}
		params[i].Step = max(asked.Step, params[i].Step)
		params[i].Min, params[i].Max, params[i].Values = asked.Min, asked.Max, asked.Values
	}
	for i, p := range params {
		step := max(1, p.Step)
		params[i].Min, params[i].Max = roundUp(p.Min, step), roundDown(p.Max, step)
	}
	return params, checkRanges(params)
}

func checkRanges(params datasets.Params) error {
	for _, p := range params {
		outside := func(value int64) bool { return value < p.Min || value > p.Max }
		if p.Min < 1 || p.Max < p.Min || max(p.Max, p.Step) > units.MaxSize || slices.ContainsFunc(p.Values, outside) {
			return input.Errorf("%s: %d..%d is not a range that holds its values", p.Name, p.Min, p.Max)
		}
	}
	return params.Check()
}

// linkRegions is the part of [Function.link] for several parameters.
func (f *Function) linkRegions() (err error) {
	if err := cmp.Or(checkRanges(f.Params), f.Tree.Check(len(f.Segments))); err != nil {
		return fmt.Errorf("its parameters or its tree: %w", err)
	}
	f.box = f.Box()
	for i := range f.Segments {
		s := &f.Segments[i]
		switch {
		case s.Part == nil || s.Concurrency > 1 || f.Aligned != nil:
			return errors.New("with several parameters a segment needs a part, and has no concurrency or exceptions")
		case s.Target == "":
			continue
		}
		s.target, err = f.Target(s.Target)
		if err != nil {
			return err
		}
		if !s.target.Model.Fitted() {
			return fmt.Errorf("no run of target %q gave a time", s.Target)
		}
		s.target.Candidate = true
	}
	if slices.ContainsFunc(f.Outline, func(r Region) bool { return r.Segment < 0 || r.Segment >= len(f.Segments) }) {
		return errors.New("a region of its outline has no segment")
	}
	return nil
}

// onlyRegions is the part of [Function.only] for several parameters. Routing leaves out where the target cannot run.
func (f *Function) onlyRegions(only *Function) *Function {
	only.Params, only.Tree, only.box = f.Params, f.Tree, f.box
	for _, s := range f.Segments {
		part := Segment{Part: s.Part}
		if t := only.Targets[0]; t.Model.Fitted() && (s.Target != "" || !f.Serves()) {
			part.Target, part.target = t.Name, t
		}
		only.Segments = append(only.Segments, part)
	}
	return only
}
