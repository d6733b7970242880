package perfkit

import (
	"context"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/schedule/traffic"
	"github.com/perfkit/perfkit/segment"
)

// checkTraces refuses what would only fail once the measuring is done.
func checkTraces(specs []*profile.Spec) error {
	for _, spec := range list.Where(specs, func(spec *profile.Spec) bool { return spec.Trace != "" }) {
		unpriced := func(t profile.TargetSpec) bool { return t.USDPerHour == nil }
		switch {
		case !exists(spec.Trace):
			return input.At(spec.Trace, 0, "the trace of %s does not exist", spec.Name)
		case spec.ObjectiveSeconds == 0 || slices.ContainsFunc(spec.Targets, unpriced):
			return input.Errorf("to plan for a trace, %s needs an `objective`, and a `price` for each target", spec.Name)
		}
	}
	return nil
}

// fitToTraces gives the plan the specs' cold starts, and fits each function that has a trace to it.
func (s *Study) fitToTraces(ctx context.Context, specs []*profile.Spec, opts RunOptions) error {
	for i, f := range s.Plan.Functions {
		spec := specs[slices.IndexFunc(specs, func(spec *profile.Spec) bool { return spec.Name == f.Name })]
		for _, t := range f.Targets {
			if spec.ColdStartSeconds > 0 {
				t.ColdStartSeconds = spec.ColdStartSeconds
			}
		}
		if spec.Trace == "" || !f.Serves() {
			continue
		}
		own := &segment.Plan{Version: s.Plan.Version, Functions: []*segment.Function{f}}
		result, err := fitToTrace(ctx, own, spec.Trace, opts.Seed)
		if err != nil {
			return fmt.Errorf("the runs are kept, but %s cannot be planned for its trace: %w", f.Name, err)
		}
		opts.Warn.tellAll(result.Warnings)
		s.Plan.Functions[i], s.Traffic = own.Functions[0], append(s.Traffic, result)
	}
	return s.Plan.Revise()
}

func fitToTrace(ctx context.Context, plan *segment.Plan, path string, seed uint64) (*provision.Result, error) {
	in, err := traffic.InputsOf(plan.Models(), plan.Functions[0].Name)
	if err != nil {
		return nil, err
	}
	requests, err := traffic.Read(traffic.Trace{Path: path}, in)
	if err != nil {
		return nil, err
	}
	limits := scaling.Limits{
		Instances: segment.MaxInstances, Queue: scaling.MaxQueue, IdleSeconds: scaling.DefaultIdleSeconds,
	}
	return provision.Fit(ctx, plan, requests, provision.Options{Simulation: simulatedWithin(limits, seed)})
}
