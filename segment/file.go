package segment

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/rawjson"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// Version is the latest version of the plan file. A plan whose functions all have one size is written as version 1.
const Version = model.Version

// MaxInstances bounds the minimum instances of one target.
const MaxInstances = 100_000

// Save replaces the file at path with the plan. The same plan gives the same bytes.
func (p *Plan) Save(path string) error {
	outline := *p
	outline.Functions = nil
	return store.WriteList(path, outline, "functions", p.Functions)
}

// Load reads a plan that [Plan.Save] wrote. Segments, prices and minimum instances may have been
// edited since: they are checked, and the request cost follows them.
func Load(path string) (*Plan, error) {
	data, err := store.ReadDocument(path, "functions")
	if err != nil {
		return nil, err
	}
	return Decode(path, data)
}

// Decode is [Load] for a file already in memory.
func Decode(name string, data []byte) (*Plan, error) {
	var plan Plan
	err := store.DecodeList(name, data, (*storedPlan)(&plan), "functions", &plan.Functions, decodeFunction)
	if err == nil || plan.Version > Version { // a later version explains any other fault
		err = store.CheckVersion(name, "plan", plan.Version, Version)
	}
	if err != nil {
		return nil, err
	}
	if err := plan.link(); err != nil {
		return nil, input.At(name, 0, "%w", err)
	}
	return &plan, nil
}

// decodeFunction leaves the models, which are most of a function, to [model.Decode].
func decodeFunction(data []byte) (f *Function, err error) {
	data, targets := rawjson.Split(data, "targets", nil)
	if err := json.Unmarshal(data, &f); err != nil {
		return nil, err
	}
	for _, target := range targets {
		var t *PricedTarget
		target, stored := rawjson.Cut(target, "model")
		err := json.Unmarshal(target, &t)
		if err == nil && stored != nil {
			t.Model, err = model.Decode(stored)
		}
		if err != nil {
			return nil, err
		}
		f.Targets = append(f.Targets, t)
	}
	return f, nil
}

// IsPlan reports whether a file's content is meant as a plan, or as the models to make one from.
func IsPlan(data []byte) bool {
	var keys struct{ Functions, Models json.RawMessage }
	if store.DecodeJSON("", data, &keys) != nil { // a damaged plan should get a plan's error
		return bytes.Contains(data, []byte(`"functions":`))
	}
	return keys.Functions != nil || keys.Models != nil
}

// link checks the plan and fills in what follows from the rest.
func (p *Plan) link() error {
	if len(p.Functions) == 0 {
		return errors.New("not a plan: it has no functions (perfkit segment makes one from models)")
	}
	if p.RequestShare < 0 {
		return errors.New("request_share is negative")
	}
	p.GroupUSDPerHour = 0
	seen := map[string]bool{}
	for _, f := range p.Functions {
		if f == nil || seen[f.Name] {
			return errors.New("a function is null or listed twice")
		}
		seen[f.Name] = true
		if err := f.link(); err != nil {
			return fmt.Errorf("function %q: %w", f.Name, err)
		}
		p.GroupUSDPerHour += f.groupUSDPerHour()
	}
	p.RequestUSD = p.requestCost(p.GroupUSDPerHour)
	return nil
}

func (f *Function) link() error {
	if !(f.ObjectiveSeconds > 0) || f.Step < 1 || f.Step > units.MaxSize || len(f.Segments) == 0 {
		return errors.New("it needs a positive objective_seconds and step, and a segment")
	}
	f.Percentile = cmp.Or(f.Percentile, model.DefaultPercentile)
	if err := checkPercentile(f.Percentile); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, t := range f.Targets {
		switch {
		case t == nil || t.Model == nil || seen[t.Name]:
			return errors.New("a target is listed twice or has no model")
		case t.USDPerHour < 0 || t.BillingStepSeconds < 0 || t.ColdStartSeconds < 0:
			return fmt.Errorf("target %q has a negative price or time", t.Name)
		case t.MinInstances < 0 || t.MinInstances > MaxInstances:
			return fmt.Errorf("target %q: min_instances must be from 0 to %d", t.Name, MaxInstances)
		}
		if err := t.Model.Restore(); err != nil {
			return fmt.Errorf("the model of %q: %w", t.Name, err)
		}
		if !slices.Equal(t.Model.Setup.Params.Names(), f.Params.Names()) {
			return fmt.Errorf("the model of %q has other parameters", t.Name)
		}
		seen[t.Name], t.Candidate = true, false
	}
	if err := f.linkSegments(); err != nil {
		return err
	}
	for _, t := range f.Targets {
		if !t.Candidate {
			t.MinInstances = 0
		}
	}
	return f.linkAligned()
}

func (f *Function) linkSegments() error {
	if f.Params != nil {
		return f.linkRegions()
	}
	for i := range f.Segments {
		if err := f.linkSegment(i); err != nil {
			return fmt.Errorf("segment %d..%d: %w", f.Segments[i].Min, f.Segments[i].Max, err)
		}
	}
	return nil
}

func (f *Function) linkSegment(i int) error {
	s := &f.Segments[i]
	switch {
	case s.Min < 1 || s.Max < s.Min || s.Max > units.MaxSize || s.Min%f.Step != 0 || s.Max%f.Step != 0:
		return fmt.Errorf("min and max must be positive multiples of the step, %d, in order", f.Step)
	case i > 0 && s.Min != f.Segments[i-1].Max+f.Step:
		return fmt.Errorf("it must start one step after the segment before, at %d", f.Segments[i-1].Max+f.Step)
	case s.Target == "":
		return nil
	}
	return f.linkTarget(s)
}

func (f *Function) linkTarget(s *Segment) (err error) {
	s.target, err = f.Target(s.Target)
	if err != nil {
		return err
	}
	if !f.covers(s.target, span{s.Min, s.Max}) {
		return fmt.Errorf("target %q failed or was not measured at some of these sizes", s.Target)
	}
	s.target.Candidate = true
	return s.checkConcurrency(f.Step)
}

// covers reports whether a target runs, in time or not, at every one of sizes.
func (f *Function) covers(t *PricedTarget, sizes span) bool {
	for _, size := range sizes.around(t.Model.Knots(), f.Step) {
		if !t.works(size) {
			return false
		}
	}
	return true
}

// UnmarshalJSON checks the plan as [Load] does, and makes it ready to route.
func (p *Plan) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*storedPlan)(p)); err != nil {
		return err
	}
	return p.link()
}

// storedPlan is a plan without its method of decoding.
type storedPlan Plan

// MarshalJSON writes the target of a segment that has none as null.
func (s Segment) MarshalJSON() ([]byte, error) {
	type fields Segment
	out := struct {
		Min    int64   `json:"min,omitempty"`
		Max    int64   `json:"max,omitempty"`
		Target *string `json:"target"`
		fields
	}{Min: s.Min, Max: s.Max, fields: fields(s)}
	if s.Target != "" {
		out.Target = &s.Target
	}
	return json.Marshal(out)
}
