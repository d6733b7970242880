package simulation

import (
	"context"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/traffic"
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
	r := &PlanReport{Groups: groups, Scenario: s, Warnings: Caveats(plan, s.PlanOptions)}
	if g := groups[0]; g.Unplanned > 0 {
		r.Warnings = append(r.Warnings,
			fmt.Sprintf("%d of %d requests have an input that has no target in the plan", g.Unplanned, g.Requests))
	}
	return r, nil
}

// Caveats says what a simulation of a plan leaves out.
func Caveats(plan *segment.Plan, opts PlanOptions) (caveats []string) {
	var instant, batching []string
	for _, f := range plan.Functions {
		for _, t := range f.Targets {
			if t.Candidate && t.ColdStartSeconds == 0 && !opts.NoColdStarts && !slices.Contains(instant, t.Name) {
				instant = append(instant, t.Name)
			}
			if t.Candidate && traffic.Batches(t.Model) && !slices.Contains(batching, t.Name) {
				batching = append(batching, t.Name)
			}
		}
	}
	if instant != nil {
		caveats = append(caveats, "no cold start was measured on "+units.Few(instant)+
			", so the latencies leave out the time that an instance takes to start: give it, as in Options.ColdStart=5s")
	}
	if batching != nil {
		caveats = append(caveats, traffic.BatchCaveat(batching))
	}
	return caveats
}
