package perfkit

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/latency"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/schedule/simulation"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// TrafficOptions say what requests there are: those of a trace, or else made-up ones that come at random.
type TrafficOptions struct {
	Trace    traffic.Trace
	Rate     float64 // of made-up requests, a second
	Workload string  // a table of their sizes or parameters; without one they are spread over those measured
	Function string  // leaves out the requests to other functions
	Seed     uint64
}

func (o TrafficOptions) check() error {
	switch {
	case o.Trace.Path != "" && (o.Rate != 0 || o.Workload != ""):
		return input.Errorf("Options.Trace has its own requests and times, so drop Options.Rate and Options.Workload: " +
			"Options.Speed plays it faster")
	case o.Trace.Path == "" && o.Rate == 0:
		return input.Errorf("say what traffic there is: Options.Trace, or Options.Rate as in Options.Rate=20/s")
	}
	return nil
}

// requestsTo reads or makes up requests to some functions, enough of them to judge an objective by.
func (f *Files) requestsTo(in traffic.Inputs, o TrafficOptions, objective float64) (*traffic.Requests, error) {
	if o.Trace.Path != "" {
		return traffic.Read(o.Trace, in)
	}
	if o.Workload == "" {
		f.opts.Note.tell("The requests are spread evenly on a log scale over the measured inputs; " +
			"Options.Workload gives your own.")
		return traffic.Poisson(in.Spread(), o.Rate, objective, o.Seed)
	}
	mix, err := traffic.ReadMix(o.Workload, f.opts.Guide, in)
	if err != nil {
		return nil, err
	}
	return traffic.Poisson(mix, o.Rate, objective, o.Seed)
}

// PlanForTraffic is [Files.MakePlan] with the targets and the minimum instances that cost least in all for some
// traffic, when instances start and stop within the given limits.
func (f *Files) PlanForTraffic(
	ctx context.Context, opts PlanOptions, t TrafficOptions, l scaling.Limits,
) (Planned, error) {
	if err := t.check(); err != nil {
		return Planned{}, err
	}
	p, err := f.MakePlan(opts)
	if err != nil || p.Plan == nil {
		return p, err
	}
	if len(opts.Only) == 1 {
		t.Function = opts.Only[0]
	}
	in, err := traffic.InputsOf(p.Models(), t.Function)
	if err != nil {
		return p, err
	}
	requests, err := f.requestsTo(in, t, l.IdleSeconds/4)
	if err != nil {
		return p, err
	}
	run := simulatedWithin(l, t.Seed)
	p.Traffic, err = provision.Fit(ctx, p.Plan, requests, provision.Options{Planning: p.options, Simulation: run})
	if err == nil {
		f.opts.Warn.tellAll(p.Traffic.Warnings)
	}
	return p, err
}

func simulatedWithin(l scaling.Limits, seed uint64) simulation.PlanOptions {
	return simulation.PlanOptions{Limits: l, Noise: noise.Distribution{Shape: noise.Modelled}, Seed: seed}
}

// FleetOptions are traffic, a latency promise, and where the times come from.
type FleetOptions struct {
	latency.Options // the objective and the percentile default to those of the models or the matrix
	latency.ModelOptions
	Traffic TrafficOptions

	// Matrix gives the times in place of the files' models, and Mix the shares of made-up tasks.
	Matrix *eet.Matrix
	Mix    eet.Mix
}

// TimesByMatrix reports whether traffic goes with the [Files.Matrix]: there are no models, or a trace names task types.
func (f *Files) TimesByMatrix(trace traffic.Trace) bool {
	if f.Path(Models, Plan, Results) == "" {
		return true
	}
	info, err := os.Stat(trace.Path)
	return err == nil && info.Mode().IsRegular() && traffic.NamesTaskTypes(trace)
}

// CheapestFleet finds the cheapest fleet that keeps a latency promise on some traffic.
func (f *Files) CheapestFleet(ctx context.Context, opts FleetOptions) (*latency.Result, error) {
	service, requests, err := f.served(&opts)
	if err != nil {
		return nil, err
	}
	prices, err := f.PricesFor(cmp.Or(opts.Matrix, &eet.Matrix{}))
	if err != nil {
		return nil, err
	}
	return latency.Cheapest(ctx, service, requests, prices, opts.Options)
}

// Replay runs traffic through a fleet such as "cpu=9,gpu=4", or through one machine of each type.
func (f *Files) Replay(fleet string, opts FleetOptions) (*latency.Result, error) {
	service, requests, err := f.served(&opts)
	if err != nil {
		return nil, err
	}
	types := &eet.Matrix{MachineTypes: service.MachineTypes()}
	counts := types.OneOfEach()
	if fleet != "" {
		counts, err = types.ParseFleet(fleet)
		if err != nil {
			return nil, input.Errorf("Options.Fleet: %w", err)
		}
	}
	prices, err := f.GivenPrices()
	if err != nil {
		return nil, err
	}
	return latency.Replay(service, requests, counts, prices, opts.Options)
}

// served also fills in the objective and the percentile.
func (f *Files) served(opts *FleetOptions) (s latency.Service, r *traffic.Requests, err error) {
	t := opts.Traffic
	if err := t.check(); err != nil {
		return nil, nil, err
	}
	if m := opts.Matrix; m != nil {
		if t.Workload != "" || t.Function != "" {
			return nil, nil, input.Errorf("Options.Workload and Options.Functions need models, and these times are a " +
				"matrix's: Options.Mix gives the shares of its task types")
		}
		s, opts.ObjectiveSeconds = latency.FromMatrix(m), cmp.Or(opts.ObjectiveSeconds, common(m.ObjectiveSeconds))
		if t.Trace.Path != "" {
			r, err = traffic.Read(t.Trace, s.Columns())
		} else {
			mix := opts.Mix
			if mix == nil {
				mix = m.DefaultMix()
			}
			r, err = traffic.Poisson(traffic.MixOfTasks(mix), t.Rate, opts.ObjectiveSeconds, t.Seed)
		}
		return s, r, err
	}
	set, err := f.Models()
	if err != nil {
		return nil, nil, err
	}
	in, err := traffic.InputsOf(set.Models, t.Function)
	if err != nil {
		return nil, nil, err
	}
	objective, percentile := promiseOf(set.Models, t.Function)
	opts.ObjectiveSeconds, opts.Percentile = cmp.Or(opts.ObjectiveSeconds, objective), cmp.Or(opts.Percentile, percentile)
	r, err = f.requestsTo(in, t, opts.ObjectiveSeconds)
	return latency.FromModels(in, opts.ModelOptions), r, err
}

// promiseOf returns what the models of a function, or of all, were profiled with, if they agree.
func promiseOf(models []*model.Model, function string) (objective, percentile float64) {
	var objectives, percentiles []float64
	for _, m := range models {
		if function == "" || m.Function == function {
			objectives, percentiles = append(objectives, m.Setup.ObjectiveSeconds), append(percentiles, m.Setup.Percentile)
		}
	}
	return common(objectives), common(percentiles)
}

// common returns the value that all have, or 0.
func common(values []float64) float64 {
	if len(values) == 0 || slices.Min(values) != slices.Max(values) {
		return 0
	}
	return values[0]
}
