package segment

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/parallel"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
)

// DefaultRequestShare is the paper's: a request pays 1% of one second of the minimum instance group.
const DefaultRequestShare = 0.01

// Options says what to plan. The zero value plans every function over all the sizes that were
// asked for, with the objective and the prices that it was profiled with.
type Options struct {
	Functions          []Requirement // the application's functions; nil means all
	ObjectiveSeconds   float64       // replaces every function's own objective
	Percentile         float64       // replaces every function's own; above 0 and below 100
	Prices             *pricing.List // replace the prices of the targets that they name
	BillingStepSeconds float64       // for targets whose price states none
	RequestShare       *float64      // nil means DefaultRequestShare
	MemoryHeadroom     *float64      // the share of a target's memory limit to keep free; nil means DefaultMemoryHeadroom
	Concurrency        int           // the most calls in flight on an instance; 0 means as many as were measured
}

// Requirement is what an application asks of one function. Only Function must be set.
type Requirement struct {
	Function         string
	MinSize, MaxSize int64           // the domain
	Ranges           datasets.Params // the same for any of several parameters
	ObjectiveSeconds float64
	Percentile       float64
	// MinInstances is how many instances of a target to keep running if it is a candidate type.
	// The key "" stands for all targets not named; without it they keep one.
	MinInstances map[string]int

	File string // where a manifest states it
	Line int
}

// Make plans the functions that the models describe. Sizes that no target can serve in time,
// or that were not measured, are no error: they become segments without a target.
func Make(models []*model.Model, opts Options) (*Plan, error) {
	requests, err := opts.resolve(models)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(requests, func(r request) bool { return r.ObjectiveSeconds == 0 }); at >= 0 {
		return nil, input.Errorf("%s has %w: give one, as in Options.ObjectiveSeconds=250ms",
			requests[at].Name, ErrNoObjective)
	}
	plan := &Plan{RequestShare: *cmp.Or(opts.RequestShare, new(DefaultRequestShare))}
	for _, r := range requests {
		plan.Functions = append(plan.Functions, r.Function)
	}
	plan.Version = model.VersionOf(plan.Models())
	parallel.For(len(requests), func(i int) { requests[i].plan() })
	if err := plan.link(); err != nil {
		return nil, input.Errorf("%w", err)
	}
	plan.addNetSavings()
	return plan, nil
}

// ErrNoObjective is wrapped by the error for a function that has no objective from any source.
var ErrNoObjective = errors.New("no objective")

// request is a function that has its targets and its domain, and no segments yet.
type request struct {
	*Function
	domain span
}

func (r request) planner() planner { return newPlanner(r.Function, r.domain) }

func (r request) plan() {
	if r.Params != nil {
		r.planRegions()
		return
	}
	c := r.planner().at(r.ObjectiveSeconds)
	pieces := c.pieces()
	for _, p := range pieces {
		r.Segments = append(r.Segments, c.segment(p))
	}
	r.Summary = c.summarize(pieces)
	r.planAligned()
}

func (o Options) resolve(models []*model.Model) ([]request, error) {
	if !(o.ObjectiveSeconds >= 0 && o.BillingStepSeconds >= 0) || math.IsInf(o.ObjectiveSeconds+o.BillingStepSeconds, 0) {
		return nil, input.Errorf("the objective and the billing step must be finite and not negative")
	}
	if o.MemoryHeadroom != nil && !(*o.MemoryHeadroom >= 0 && *o.MemoryHeadroom < 1) {
		return nil, input.Errorf("Options.MemoryHeadroom must be from 0 to below 100%%")
	}
	var names []string
	byFunction := map[string][]*model.Model{}
	for _, m := range models {
		if byFunction[m.Function] == nil {
			names = append(names, m.Function)
		}
		byFunction[m.Function] = append(byFunction[m.Function], m)
	}
	wanted := o.Functions
	if wanted == nil {
		for _, name := range names {
			wanted = append(wanted, Requirement{Function: name})
		}
	}
	if len(wanted) == 0 {
		return nil, input.Errorf("there are no functions to plan")
	}
	var requests []request
	for _, want := range wanted {
		if byFunction[want.Function] == nil {
			return nil, input.At(want.File, want.Line, "%w", input.Unknown("function", want.Function, names))
		}
		r, err := o.request(want, byFunction[want.Function])
		if err != nil {
			return nil, fmt.Errorf("planning %s: %w", want.Function, err)
		}
		requests = append(requests, r)
	}
	return requests, nil
}

func (o Options) request(want Requirement, models []*model.Model) (r request, err error) {
	r.Function = &Function{Name: want.Function, ObjectiveSeconds: cmp.Or(o.ObjectiveSeconds, want.ObjectiveSeconds)}
	r.Percentile, r.MaxConcurrency = cmp.Or(o.Percentile, want.Percentile), max(0, o.Concurrency)
	for _, m := range models {
		r.ObjectiveSeconds = cmp.Or(r.ObjectiveSeconds, m.Setup.ObjectiveSeconds)
		r.Percentile = cmp.Or(r.Percentile, m.Setup.Percentile)
		if m.Setup.MemoryBytes > 0 && m.Memory != nil {
			r.MemoryHeadroom = *cmp.Or(o.MemoryHeadroom, new(DefaultMemoryHeadroom))
		}
		r.Targets = append(r.Targets, &PricedTarget{Name: m.Target, ColdStartSeconds: m.Setup.ColdStartSeconds, Model: m})
	}
	r.Percentile = cmp.Or(r.Percentile, model.DefaultPercentile)
	if err := checkPercentile(r.Percentile); err != nil {
		return r, input.Errorf("%w", err)
	}
	if err := o.price(r.Function); err != nil {
		return r, err
	}
	err = want.keepInstances(r.Function)
	if err == nil {
		r.Step = 1
		r.Params, err = want.params(models)
	}
	if err == nil && r.Params == nil {
		r.Step, r.domain, err = want.domain(models)
	}
	if err != nil {
		return r, input.At(want.File, want.Line, "%w", err)
	}
	return r, nil
}

// price gives all of a function's targets a price, or none.
func (o Options) price(f *Function) error {
	var unpriced *PricedTarget
	for _, t := range f.Targets {
		t.BillingStepSeconds = o.BillingStepSeconds
		price := t.Model.Setup.USDPerHour
		if o.Prices != nil {
			listed, err := o.Prices.Of(t.Name)
			if err != nil && price == nil {
				return err
			}
			if err == nil {
				price, t.BillingStepSeconds = &listed.USDPerHour, *cmp.Or(listed.BillingStepSeconds, &o.BillingStepSeconds)
			}
		}
		if price == nil {
			unpriced = cmp.Or(unpriced, t)
			continue
		}
		t.USDPerHour, f.Priced = *price, true
		if !(*price >= 0 && *price <= pricing.MaxUSDPerHour) {
			return input.Errorf("the price of %q must be from 0 to %g dollars an hour", t.Name, pricing.MaxUSDPerHour)
		}
	}
	if f.Priced && unpriced != nil {
		return input.Errorf("target %q has no price, though others have: give it one in the spec or with Options.Prices",
			unpriced.Name)
	}
	return nil
}

func (want Requirement) keepInstances(f *Function) error {
	usual, ok := want.MinInstances[""]
	if !ok {
		usual = 1
	}
	for _, t := range f.Targets {
		t.MinInstances = usual
	}
	for _, name := range slices.Sorted(maps.Keys(want.MinInstances)) {
		if name == "" {
			continue
		}
		t, err := f.Target(name)
		if err != nil {
			return err
		}
		t.MinInstances = want.MinInstances[name]
	}
	return nil
}

// domain returns the sizes to plan, which are multiples of every target's step.
func (want Requirement) domain(models []*model.Model) (step int64, domain span, err error) {
	step, domain = 1, span{units.MaxSize, 1}
	for _, m := range models {
		own := max(1, m.Setup.Step)
		factor := own / units.GCD(step, own)
		if factor > units.MaxSize/step {
			return 0, span{}, input.Errorf("the targets' steps have no common multiple below the largest size")
		}
		step *= factor
		lowest, highest := m.Domain()
		domain = span{min(domain.min, lowest), max(domain.max, highest)}
	}
	lowest, highest := cmp.Or(want.MinSize, domain.min), cmp.Or(want.MaxSize, domain.max)
	domain = span{roundUp(lowest, step), roundDown(highest, step)}
	if lowest < 1 || domain.min > domain.max {
		return 0, span{}, input.Errorf("the sizes %d..%d hold no multiple of the step, %d", lowest, highest, step)
	}
	return step, domain, nil
}
