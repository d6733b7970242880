package perfkit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/schedule/traffic"
	"github.com/perfkit/perfkit/segment"
)

// readTraces returns the requests of each function that has a trace. It comes before the measuring, which may be long.
func readTraces(specs []*profile.Spec) (map[string]*traffic.Requests, error) {
	traces := map[string]*traffic.Requests{}
	for _, spec := range specs {
		if spec.Trace == "" {
			continue
		}
		unpriced := func(t profile.TargetSpec) bool { return t.USDPerHour == nil }
		if spec.ObjectiveSeconds == 0 || slices.ContainsFunc(spec.Targets, unpriced) {
			return nil, input.Errorf("to plan for a trace, %s needs an `objective`, and a `price` for each target", spec.Name)
		}
		// Of a model, the reader needs only the names.
		names := &model.Model{Function: spec.Name, Setup: datasets.Setup{Params: spec.Params}}
		columns := traffic.Inputs{Functions: [][]*model.Model{{names}}, Only: spec.Name}
		requests, err := traffic.Read(traffic.Trace{Path: spec.Trace}, columns)
		if err != nil {
			return nil, err
		}
		traces[spec.Name] = requests
	}
	return traces, nil
}

// fitToTraces gives the plan the specs' cold starts, and fits each function that has a trace to it.
func (s *Study) fitToTraces(ctx context.Context, specs []*profile.Spec, traces map[string]*traffic.Requests,
	opts RunOptions) error {
	limits := scaling.Limits{
		Instances: segment.MaxInstances, Queue: scaling.MaxQueue, IdleSeconds: scaling.DefaultIdleSeconds,
	}
	for i, f := range s.Plan.Functions {
		spec := specs[slices.IndexFunc(specs, func(spec *profile.Spec) bool { return spec.Name == f.Name })]
		for _, t := range f.Targets {
			t.ColdStartSeconds = cmp.Or(spec.ColdStartSeconds, t.ColdStartSeconds)
		}
		if traces[f.Name] == nil || !f.Serves() {
			continue
		}
		own := &segment.Plan{Version: s.Plan.Version, Functions: []*segment.Function{f}}
		result, err := provision.Fit(ctx, own, traces[f.Name],
			provision.Options{Simulation: simulatedWithin(limits, opts.Seed)})
		if err != nil {
			return fmt.Errorf("the runs are kept, but %s cannot be planned for its trace: %w", f.Name, err)
		}
		opts.Warn.tellAll(result.Warnings)
		s.Plan.Functions[i], s.Traffic = own.Functions[0], append(s.Traffic, result)
	}
	return s.Plan.Revise()
}
