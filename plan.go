package perfkit

import (
	"cmp"
	"errors"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/segment"
)

// PlanOptions says what [Files.MakePlan] plans.
type PlanOptions struct {
	segment.Options // its Prices default to [Files.GivenPrices]

	Manifest         string          // a file that gives the Functions; see [ReadManifest]
	Only             []string        // the functions to plan; nil means all
	MinSize, MaxSize int64           // replace every function's sizes
	Ranges           datasets.Params // the same for any of several parameters
	Sweep            bool            // also try other objectives, so that none is needed
	ColdStart        string          // replaces those that were measured; see [segment.Plan.SetColdStarts]
}

// Planned is a plan and what other objectives would cost. The plan is nil after a sweep with no objective.
type Planned struct {
	*segment.Plan
	Sweep   []segment.Sweep   `json:"sweep,omitempty"`
	Traffic *provision.Result `json:"traffic,omitempty"` // only from [Files.PlanForTraffic]

	options segment.Options // that it was made with
}

// MakePlan plans the [Files.Models], whatever plan there is already.
func (f *Files) MakePlan(opts PlanOptions) (p Planned, err error) {
	set, err := f.Models()
	if err != nil {
		return p, err
	}
	opts.Functions, err = opts.requirements(set)
	if err == nil && opts.Prices == nil {
		opts.Prices, err = f.GivenPrices()
	}
	if err != nil {
		return p, err
	}
	given := opts.Options
	if opts.Prices == nil && f.Path(Models) == "" && f.Path(Plan) != "" {
		opts.Prices, _ = planPrices(f.Path(Plan)) // for its billing steps: its models have the prices themselves
	}
	if opts.Sweep {
		p.Sweep, err = segment.SweepObjectives(set.Models, opts.Options)
	}
	if err == nil {
		p.Plan, err = segment.Make(set.Models, opts.Options)
	}
	if err == nil && opts.ColdStart != "" {
		err = p.SetColdStarts(opts.ColdStart)
	}
	p.options = opts.Options
	switch {
	case err == nil:
		f.opts.Warn.tellOfUnused(p.Plan, given)
	case opts.Sweep && errors.Is(err, segment.ErrNoObjective):
		return p, nil
	}
	return p, err
}

func (o PlanOptions) requirements(set *model.Set) (wanted []segment.Requirement, err error) {
	switch {
	case o.Manifest != "":
		wanted, err = ReadManifest(o.Manifest)
	case o.Functions != nil:
		wanted = append(wanted, o.Functions...)
	default:
		for _, name := range set.Functions() {
			wanted = append(wanted, segment.Requirement{Function: name})
		}
	}
	if err != nil {
		return nil, err
	}
	for i, want := range wanted {
		wanted[i].MinSize, wanted[i].MaxSize = cmp.Or(o.MinSize, want.MinSize), cmp.Or(o.MaxSize, want.MaxSize)
		wanted[i].Ranges = slices.Concat(want.Ranges, o.Ranges)
	}
	return input.Choose("function", wanted, o.Only, func(want segment.Requirement) string { return want.Function })
}

// tellOfUnused points out a price or a minimum that the user gave in vain, perhaps by a slip of the pen.
func (l Listener) tellOfUnused(plan *segment.Plan, opts segment.Options) {
	told := map[string]bool{}
	for i, f := range plan.Functions {
		for _, t := range f.Targets {
			if !t.Candidate && opts.Functions[i].MinInstances[t.Name] > 0 {
				l.tell("no size of %s is planned on %s, so none of its instances are kept", f.Name, t.Name)
			}
			if opts.Prices == nil || told[t.Name] {
				continue
			}
			if _, err := opts.Prices.Of(t.Name); err != nil {
				told[t.Name] = true
				l.tell("%s keeps the spec's price, %s/h, because of %v", t.Name, units.Dollars(t.USDPerHour), err)
			}
		}
	}
}
