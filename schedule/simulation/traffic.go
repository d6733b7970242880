package simulation

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/schedule/traffic"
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
	At       []string // in place of Sizes for a function of several parameters, each as in m=64,n=4Ki
	Function string   // empty: each request picks one of the functions that have a feasible size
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
		given, err := t.points(f)
		if err != nil {
			return nil, err
		}
		if d := t.newDemand(int32(i), f, given); d != nil {
			functions = append(functions, *d)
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
			switch {
			case t.Pattern == Random:
				return Request(arrival, d.index, d.draw(random))
			case t.Pattern == Spiked && index >= spikeStart && index < spikeStart+spikeTasks:
				return Request(arrival, d.index, d.points[1])
			}
			return Request(arrival, d.index, d.points[0])
		}, visit)
	}, nil
}

// points returns the inputs that were given, if the plan serves them.
func (t Traffic) points(f *segment.Function) ([]datasets.Point, error) {
	if f.Params != nil && t.Sizes != nil {
		return nil, input.Errorf("%s has several parameters: give them as in Options.At=%s=64,...", f.Name, f.Params[0].Name)
	}
	points := list.Map(t.Sizes, func(size int64) datasets.Point { return datasets.Point{size} })
	for _, text := range t.At {
		values, err := units.ParsePoint(text, f.Params.Names())
		if err != nil {
			return nil, input.Errorf("Options.At: %w", err)
		}
		points = append(points, datasets.Point{})
		copy(points[len(points)-1][:], values)
	}
	for _, point := range points {
		if f.RouteAt(point) == nil {
			return nil, input.Errorf("%s", scaling.Unplanned(f, point))
		}
	}
	return points, nil
}

// widest names the target that gave a time at the most inputs.
func widest(f *segment.Function) string {
	inputs := func(t *segment.PricedTarget) int {
		if t.Model.Surface != nil {
			return t.Model.Surface.Points
		}
		return len(t.Model.Points)
	}
	return slices.MaxFunc(f.Targets, func(a, b *segment.PricedTarget) int { return inputs(a) - inputs(b) }).Name
}

func (t Traffic) check(plan *segment.Plan) error {
	known, given := []string{string(Uniform), string(Random), string(Spiked)}, len(t.Sizes)+len(t.At)
	switch {
	case !slices.Contains(known, string(t.Pattern)):
		return input.Unknown("traffic", string(t.Pattern), known)
	case t.Pattern == Uniform && given > 1:
		return input.Errorf("uniform traffic has one size, not %d", given)
	case t.Pattern == Spiked && given != 0 && given != 2:
		return input.Errorf("spiked traffic has two sizes, the usual one and the spike's, not %d", given)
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
	points   []datasets.Point
}

// newDemand returns nil for a function that serves nothing.
func (t Traffic) newDemand(index int32, f *segment.Function, given []datasets.Point) *demand {
	d := &demand{index: index, step: f.Step, points: given}
	switch {
	case len(given) > 0:
		return d
	case !f.Serves():
		return nil
	case f.Params != nil:
		d.points = t.served(f)
		if d.points == nil {
			return nil
		}
		return d
	}
	d.feasible = list.Where(f.Segments, func(s segment.Segment) bool { return s.Target != "" })
	d.widths = list.Map(d.feasible, func(s segment.Segment) float64 { return units.LogRatio(s.Max+f.Step, s.Min) })
	d.segments = newCategorical(d.widths)
	largest := d.feasible[len(d.feasible)-1].Max
	switch t.Pattern {
	case Uniform:
		d.points = []datasets.Point{{largest}}
	case Spiked:
		d.points = []datasets.Point{{d.along(0, 0.5)}, {largest}}
	}
	return d
}

// served returns the inputs of the pattern for a function of several parameters. Of points that fill the plan evenly,
// the slowest stands for the largest size, and the one that a quarter are faster than for the usual size.
func (t Traffic) served(f *segment.Function) (points []datasets.Point) {
	const tries = 4096
	models := list.Map(f.Targets, func(t *segment.PricedTarget) *model.Model { return t.Model })
	seconds := map[datasets.Point]float64{}
	for k := range tries {
		point := traffic.PointAlong(models, datasets.Spread(k))
		if target := f.RouteAt(point); target != nil {
			points, seconds[point] = append(points, point), target.Model.At(point).Seconds
		}
	}
	slices.SortStableFunc(points, func(a, b datasets.Point) int { return cmp.Compare(seconds[a], seconds[b]) })
	switch last := len(points) - 1; {
	case points != nil && t.Pattern == Uniform:
		return points[last:]
	case points != nil && t.Pattern == Spiked:
		return []datasets.Point{points[last/4], points[last]}
	}
	return points
}

func (d *demand) draw(random *rand.Rand) datasets.Point {
	if len(d.points) > 0 {
		return d.points[random.IntN(len(d.points))]
	}
	return datasets.Point{d.along(d.segments.pick(random.Float64()), random.Float64())}
}

// along returns the size that lies a share of the way through a feasible segment, on a log scale.
func (d *demand) along(i int, share float64) int64 {
	s := &d.feasible[i]
	return min(int64(float64(s.Min/d.step)*math.Exp(share*d.widths[i]))*d.step, s.Max)
}
