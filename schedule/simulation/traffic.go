package simulation

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/segment"
)

// Pattern is one of the SLATE paper's kinds of traffic.
type Pattern string

// The patterns.
const (
	// Uniform is requests of one size, evenly spaced. The default is the largest feasible size.
	Uniform Pattern = "uniform"
	// Random draws from the sizes given, or evenly on a log scale from all feasible sizes.
	Random Pattern = "random"
	// Spiked is requests of one size, but for a tenth in the middle that have a second.
	// The defaults are the middle of the first feasible segment and the largest feasible size.
	Spiked Pattern = "spiked"
)

// Traffic describes requests to a plan.
type Traffic struct {
	Arrivals
	Pattern  Pattern
	Sizes    []int64
	Function string // empty: each request picks one of the functions that have a feasible size
}

// Requests returns the traffic as a workload for the plan.
func (t Traffic) Requests(plan *segment.Plan) (Stream, error) {
	if err := t.check(plan); err != nil {
		return nil, err
	}
	asked := func(f *segment.Function) bool { return t.Function == "" || t.Function == f.Name }
	infeasible := !slices.ContainsFunc(plan.Functions, func(f *segment.Function) bool { return asked(f) && f.Serves() })
	var functions []demand
	for i, f := range plan.Functions {
		if !asked(f) {
			continue
		}
		if infeasible && len(f.Targets) > 0 { // the single-target groups can still show by how much the objective is missed
			f = plan.Single(widest(f)).Functions[i]
		}
		for _, size := range t.Sizes {
			if f.Route(size) == nil {
				return nil, input.Errorf("%s", scaling.Unplanned(f, datasets.Point{size}))
			}
		}
		if f.Serves() {
			functions = append(functions, t.newDemand(int32(i), f))
		}
	}
	if len(functions) == 0 {
		return nil, input.Errorf("no target is known to run any size, so there is nothing to request")
	}
	spikeStart, spikeTasks := t.Tasks*9/20, t.Tasks/10
	return func(visit func(Task) error) error {
		random := newRandom(t.Seed, choiceStream)
		return t.workload(t.Pattern == Uniform, func(index int64, arrival float64) Task {
			d := &functions[random.IntN(len(functions))]
			request := Task{Arrival: arrival, Type: d.index}
			switch {
			case t.Pattern == Random:
				request.Size = d.draw(random)
			case t.Pattern == Spiked && index >= spikeStart && index < spikeStart+spikeTasks:
				request.Size = d.sizes[1]
			default:
				request.Size = d.sizes[0]
			}
			return request
		}, visit)
	}, nil
}

// widest names the target that gave a time at the most sizes.
func widest(f *segment.Function) string {
	bySizes := func(a, b *segment.PricedTarget) int { return len(a.Model.Points) - len(b.Model.Points) }
	return slices.MaxFunc(f.Targets, bySizes).Name
}

func (t Traffic) check(plan *segment.Plan) error {
	known := []string{string(Uniform), string(Random), string(Spiked)}
	switch {
	case !slices.Contains(known, string(t.Pattern)):
		return input.Unknown("traffic", string(t.Pattern), known)
	case t.Pattern == Uniform && len(t.Sizes) > 1:
		return input.Errorf("uniform traffic has one size, not %d", len(t.Sizes))
	case t.Pattern == Spiked && len(t.Sizes) != 0 && len(t.Sizes) != 2:
		return input.Errorf("spiked traffic has two sizes, the usual one and the spike's, not %d", len(t.Sizes))
	}
	if _, err := plan.Function(t.Function); t.Function != "" && err != nil {
		return err
	}
	return t.Arrivals.check()
}

// demand is the sizes that are asked of one function.
type demand struct {
	index    int32
	step     int64
	feasible []segment.Segment
	widths   []float64   // of the feasible segments, in log size
	segments categorical // by those widths
	sizes    []int64
}

// newDemand needs a function with a feasible size.
func (t Traffic) newDemand(index int32, f *segment.Function) demand {
	d := demand{index: index, step: f.Step}
	d.feasible = list.Where(f.Segments, func(s segment.Segment) bool { return s.Target != "" })
	d.widths = list.Map(d.feasible, func(s segment.Segment) float64 { return units.LogRatio(s.Max+f.Step, s.Min) })
	d.segments = newCategorical(d.widths)
	largest := d.feasible[len(d.feasible)-1].Max
	switch {
	case len(t.Sizes) > 0:
		d.sizes = t.Sizes
	case t.Pattern == Uniform:
		d.sizes = []int64{largest}
	case t.Pattern == Spiked:
		d.sizes = []int64{d.along(0, 0.5), largest}
	}
	return d
}

func (d *demand) draw(random *rand.Rand) int64 {
	if len(d.sizes) > 0 {
		return d.sizes[random.IntN(len(d.sizes))]
	}
	return d.along(d.segments.pick(random.Float64()), random.Float64())
}

// along returns the size that lies a share of the way through a feasible segment, on a log scale.
func (d *demand) along(i int, share float64) int64 {
	s := &d.feasible[i]
	return min(int64(float64(s.Min/d.step)*math.Exp(share*d.widths[i]))*d.step, s.Max)
}
