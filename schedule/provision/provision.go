// Package provision fits a plan to its traffic: it chooses the targets to use, and the instances of each to keep
// running, with the lowest total cost at which the objective still holds.
//
// Package segment gives each input the target on which a call costs least. That leaves out the time for which
// instances stand idle or start, which for a target with little traffic is nearly all of its cost. Here the total is
// the rent of every instance from its start to its release, as package simulation finds it under the gateway's rules.
package provision

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/simulation"
	"github.com/perfkit/perfkit/schedule/traffic"
	"github.com/perfkit/perfkit/segment"
)

// mostPlans bounds the sets of several targets that are tried for one function. Each target is also tried alone.
const mostPlans = 32

// Options say how the plan was made, and how it will be run.
type Options struct {
	Planning   segment.Options // its functions' MinInstances are the least that will be kept
	Simulation simulation.PlanOptions
}

// Outcome is what one way to serve a function costs and delivers.
type Outcome struct {
	MinInstances map[string]int `json:"min_instances"` // of each target that it uses
	USDPerHour   float64        `json:"usd_per_hour"`  // the rent of all instances, busy or not
	OnTime       float64        `json:"on_time"`       // the share of requests, waits and cold starts included
	ColdStarts   int64          `json:"cold_starts"`

	plan *segment.Plan
}

// Function is the way that was chosen for one function, and the two that it is set against.
type Function struct {
	Name string `json:"function"`
	Outcome
	Met       bool    `json:"met"`       // the objective holds; if not, no other way has fewer late requests
	Unplanned int64   `json:"unplanned"` // requests for inputs that have no target, which count as late
	ByCall    Outcome `json:"by_call"`   // the plan that looks only at the cost of a call
	// Single is the cheapest target that keeps the promise alone, if need be by always being late for some rare inputs,
	// which a plan never is. Saving is the share of its cost that is saved, and can then be negative.
	Single *Outcome `json:"best_single"`
	Saving float64  `json:"saving"`
}

// Result is what the chosen plan does with the traffic.
type Result struct {
	traffic.Summary
	USDPerHour float64    `json:"usd_per_hour"`
	Functions  []Function `json:"functions"` // those that have requests
	Warnings   []string   `json:"-"`
}

// Met reports whether every function's objective holds.
func (r *Result) Met() bool {
	return !slices.ContainsFunc(r.Functions, func(f Function) bool { return !f.Met })
}

// Fit changes a plan to suit requests, whose types are the indexes of its functions. The plan still serves every
// input that it did. A function that has no requests stays as it is.
func Fit(ctx context.Context, plan *segment.Plan, requests *traffic.Requests, opts Options) (*Result, error) {
	if requests.Seconds() == 0 {
		return nil, input.Errorf("all the requests come at once, so there is no cost an hour: perfkit fleet sizes for that")
	}
	r := &Result{Summary: requests.Summary(), Warnings: slices.Clone(requests.Warnings)}
	for i, f := range plan.Functions {
		s := &search{Options: opts, ctx: ctx, function: f, requests: requests, index: int32(i)}
		if !slices.ContainsFunc(requests.Kinds, func(k traffic.Kind) bool { return k.Type == s.index }) {
			r.Warnings = append(r.Warnings, f.Name+" has no requests, so it is planned by the cost of a call alone")
			continue
		}
		if !f.Priced {
			return nil, input.Errorf("%s has no prices, and so no total cost: give them with Options.Prices", f.Name)
		}
		chosen, err := s.run()
		if err != nil {
			return nil, err
		}
		plan.Functions[i] = chosen.plan.Functions[0]
		r.Functions, r.USDPerHour = append(r.Functions, chosen), r.USDPerHour+chosen.USDPerHour
	}
	r.Warnings = append(r.Warnings, simulation.Caveats(plan, opts.Simulation)...)
	return r, plan.Revise()
}

// search is that for one function.
type search struct {
	Options
	ctx      context.Context
	function *segment.Function
	requests *traffic.Requests
	index    int32
}

func (s *search) run() (Function, error) {
	byCall := &segment.Plan{Version: segment.Version, Functions: []*segment.Function{s.function}}
	group, err := s.simulate(byCall)
	if err != nil {
		return Function{}, err
	}
	result := Function{Name: s.function.Name, ByCall: s.outcome(byCall, group), Unplanned: group.Unplanned}
	plans := s.plans()
	sound := len(plans)
	for _, t := range s.function.Targets {
		alone := func(p *segment.Plan) bool { return slices.Equal(p.Functions[0].Candidates(), []string{t.Name}) }
		if s.function.Serves() && !slices.ContainsFunc(plans[:sound], alone) {
			plans = append(plans, byCall.Single(t.Name))
		}
	}
	outcomes := make([]Outcome, len(plans))
	err = parallel.Try(len(plans), func(k int) (err error) {
		outcomes[k], err = s.instances(plans[k], group.Requests)
		return err
	})
	if err != nil {
		return Function{}, err
	}
	need := s.function.Percentile/100 - 1e-12
	better := func(a, b Outcome) int {
		return slices.Compare([]float64{-min(a.OnTime, need), a.USDPerHour, float64(len(a.MinInstances))},
			[]float64{-min(b.OnTime, need), b.USDPerHour, float64(len(b.MinInstances))})
	}
	result.Outcome = slices.MinFunc(outcomes[:sound], better)
	result.Met = result.OnTime >= need
	singles := list.Where(outcomes, func(o Outcome) bool { return len(o.MinInstances) == 1 && o.OnTime >= need })
	if singles != nil {
		result.Single = new(slices.MinFunc(singles, better))
		result.Saving = 1 - result.USDPerHour/max(result.Single.USDPerHour, math.SmallestNonzeroFloat64)
	}
	return result, nil
}

// plans returns the function's plan among all its targets, then among those that are left as the ones in use are taken
// away one at a time, and among each alone.
func (s *search) plans() (plans []*segment.Plan) {
	all, seen := list.Map(s.function.Targets, func(t *segment.PricedTarget) string { return t.Name }), map[string]bool{}
	fresh := func(kind string, targets []string) bool {
		key := kind + strings.Join(targets, "\n")
		was := seen[key]
		seen[key] = true
		return !was
	}
	try := func(targets []string) (used []string) {
		if len(targets) == 0 || !fresh("among ", targets) {
			return nil
		}
		plan := s.function.Among(targets, s.Planning)
		if plan == nil {
			return nil
		}
		used = plan.Functions[0].Candidates()
		if fresh("uses ", used) {
			plans = append(plans, plan)
		}
		return used
	}
	for waiting, tried := [][]string{all}, 0; len(waiting) > 0 && tried < 4*mostPlans && len(plans) < mostPlans; tried++ {
		for _, name := range try(waiting[0]) {
			waiting = append(waiting, list.Where(waiting[0], func(other string) bool { return other != name }))
		}
		waiting = waiting[1:]
	}
	for _, name := range all {
		try([]string{name})
	}
	return plans
}

func (s *search) simulate(plan *segment.Plan) (simulation.GroupResult, error) {
	return simulation.RunPlan(s.ctx, plan, func(visit func(simulation.Task) error) (err error) {
		for i := 0; i < len(s.requests.Kind) && err == nil; i++ {
			if kind := &s.requests.Kinds[s.requests.Kind[i]]; kind.Type == s.index {
				err = visit(simulation.Request(s.requests.Arrivals[i], 0, kind.Point))
			}
		}
		return err
	}, s.Simulation, s.requests.Seconds())
}

func (s *search) outcome(plan *segment.Plan, g simulation.GroupResult) Outcome {
	o := Outcome{
		MinInstances: map[string]int{}, USDPerHour: g.InstanceUSD / g.Seconds * units.SecondsPerHour,
		OnTime: 1 - float64(g.Missed())/float64(g.Requests), ColdStarts: g.ColdStarts, plan: plan,
	}
	for _, t := range plan.Functions[0].Targets {
		if t.Candidate {
			o.MinInstances[t.Name] = t.MinInstances
		}
	}
	return o
}
