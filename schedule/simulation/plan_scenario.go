package simulation

import (
	"context"
	"fmt"

	"github.com/perfkit/perfkit/segment"
)

// PlanScenario is requests to a plan: those of Trace if it has a path, or else made-up Traffic.
type PlanScenario struct {
	PlanOptions
	Traffic Traffic // its Function also picks a trace's rows
	Trace   Trace
}

// PlanReport is how a plan, first, and each of its single-target groups fared.
type PlanReport struct {
	Groups   []GroupResult `json:"groups"`
	Scenario PlanScenario  `json:"-"`
	Warnings []string      `json:"-"`
}

// Run simulates the scenario, with [ComparePlan].
func (s PlanScenario) Run(ctx context.Context, plan *segment.Plan) (*PlanReport, error) {
	requests, err := s.Trace.Requests(plan, s.Traffic.Function), error(nil)
	if s.Trace.Path == "" {
		requests, err = s.Traffic.Requests(plan)
	}
	if err != nil {
		return nil, err
	}
	groups, err := ComparePlan(ctx, plan, requests, s.PlanOptions)
	if err != nil {
		return nil, err
	}
	r := &PlanReport{Groups: groups, Scenario: s}
	if g := groups[0]; g.Unplanned > 0 {
		r.Warnings = append(r.Warnings,
			fmt.Sprintf("%d of %d requests have a size that has no target in the plan", g.Unplanned, g.Requests))
	}
	return r, nil
}
