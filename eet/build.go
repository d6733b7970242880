package eet

import (
	"cmp"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

// BuildOptions say what goes into a matrix's cells. The zero value gives expected times.
type BuildOptions struct {
	Quantile     float64 // above 0 and below 1: that quantile of a run's time
	Distribution bool    // also fill [Matrix.Distributions]
	// Extrapolate fills cells outside a target's measured sizes, and marks them. Without it
	// they cannot run, and a task type that no target was measured for is an error.
	Extrapolate bool
	Metric      Metric // what the cells hold in place of times
	// At has points of several parameters, as in m=64,n=4Ki. Each is a task type of the functions that have them.
	At           []string
	Functions    []string // only these; nil for all
	MachineTypes []string // only these targets; nil for all
	// Workload gives the task types and the mix. Each cell is then a mean over real sizes.
	Workload *Workload
	// Groups is the most task types that a function's sizes in Workload are cut into; 0 means [DefaultGroups].
	// There is one more wherever a target starts or stops being able to run them.
	Groups int
	// Concurrency, if above 1, lets a machine run up to so many tasks at once: as many as give the most throughput
	// within the function's objective. A cell is then the machine's time for each task, 1 / throughput.
	Concurrency int
}

// taskType is one row in the making: requests to one function, the quickest first.
type taskType struct {
	function *function
	at       datasets.Point // that names it
	requests []Request
}

// function is a function's models, by machine type. One that it has none for is nil.
type function struct {
	name             string
	models           []*model.Model
	objectiveSeconds float64
	plan             *segment.Function // nil unless the matrix is made from one
}

// builder holds the chosen functions and machine types.
type builder struct {
	BuildOptions
	functions    []*function
	machineTypes []string
}

// FromModels makes a matrix with a machine type for each target and a task type, called
// function@size, for each function at each size. With no sizes and no workload each function
// gets five, spread geometrically over the sizes that its targets were all measured at. A function of several
// parameters has points in place of sizes, and task types such as function@m=64,n=512.
func FromModels(models []*model.Model, sizes []int64, opts BuildOptions) (*Matrix, error) {
	b, err := newBuilder(models, opts)
	if err != nil {
		return nil, err
	}
	if opts.Workload != nil {
		if len(sizes)+len(opts.At) > 0 {
			return nil, input.Errorf("a workload has its own sizes, so give no others")
		}
		return b.fromWorkload()
	}
	if err := cmp.Or(list.Map(opts.At, b.checkPoint)...); err != nil {
		return nil, err
	}
	var types []taskType
	for _, f := range b.functions {
		points, err := f.points(sizes, opts.At)
		if err != nil {
			return nil, err
		}
		points, _ = distinct(points)
		types = append(types, list.Map(points, f.at)...)
	}
	return b.build(types)
}

// FromPlan makes a matrix with a task type for each segment that was measured, timed on every target at the
// segment's largest size or slowest point, or with a workload over the requests that fall in the segment.
func FromPlan(plan *segment.Plan, opts BuildOptions) (*Matrix, error) {
	planned := map[string]*segment.Function{}
	for _, f := range plan.Functions {
		planned[f.Name] = f
	}
	b, err := newBuilder(plan.Models(), opts)
	if err != nil {
		return nil, err
	}
	var types []taskType
	for _, f := range b.functions {
		f.plan, f.objectiveSeconds = planned[f.name], planned[f.name].ObjectiveSeconds
		for _, s := range f.plan.Segments {
			if !s.Unmeasured {
				types = append(types, f.at(s.Hardest()))
			}
		}
	}
	if opts.Workload != nil {
		return b.fromWorkload()
	}
	return b.build(types)
}

func newBuilder(models []*model.Model, opts BuildOptions) (*builder, error) {
	if !(opts.Quantile >= 0 && opts.Quantile < 1) {
		return nil, input.Errorf("the quantile %g is not between 0 and 1", opts.Quantile)
	}
	if opts.Quantile > 0 && opts.Distribution {
		return nil, input.Errorf("ask for a quantile or for the whole distribution, not both")
	}
	if opts.Concurrency > 1 && (opts.Quantile > 0 || opts.Distribution) {
		return nil, input.Errorf("with BuildOptions.Concurrency a cell is a mean, so it has no quantile or distribution")
	}
	functionOf := func(m *model.Model) string { return m.Function }
	functions, err := chosen("function", list.Map(models, functionOf), opts.Functions)
	if err != nil {
		return nil, err
	}
	models, _ = input.Choose("function", models, opts.Functions, functionOf)
	targets, err := chosen("target", list.Map(models, func(m *model.Model) string { return m.Target }), opts.MachineTypes)
	if err != nil {
		return nil, err
	}
	b := &builder{opts, make([]*function, len(functions)), make([]string, len(targets))}
	if err := checkShape(len(functions), len(targets)); err != nil {
		return nil, err
	}
	for _, m := range models {
		j, ok := targets[m.Target]
		if !ok {
			continue
		}
		if err := opts.checkMetric(m); err != nil {
			return nil, err
		}
		f := &b.functions[functions[m.Function]]
		if *f == nil {
			*f = &function{name: m.Function, models: make([]*model.Model, len(targets))}
		}
		(*f).models[j], b.machineTypes[j] = m, m.Target
		(*f).objectiveSeconds = cmp.Or((*f).objectiveSeconds, m.Setup.ObjectiveSeconds)
	}
	b.functions = slices.DeleteFunc(b.functions, func(f *function) bool { return f == nil })
	return b, nil
}

// chosen numbers the wanted names, or else all, in order of first appearance.
func chosen(kind string, names, wanted []string) (map[string]int, error) {
	known, all := distinct(names)
	if len(wanted) == 0 {
		return all, nil
	}
	wanted, some := distinct(wanted)
	for _, name := range wanted {
		if _, ok := all[name]; !ok {
			return nil, input.Unknown(kind, name, known)
		}
	}
	return some, nil
}

// distinct drops repeats, and says where each name now is.
func distinct[T comparable](names []T) (kept []T, index map[T]int) {
	index = make(map[T]int, len(names))
	for _, name := range names {
		if _, seen := index[name]; !seen {
			index[name], kept = len(kept), append(kept, name)
		}
	}
	return kept, index
}

func (f *function) fitted() []*model.Model {
	return list.Where(f.models, func(m *model.Model) bool { return m != nil })
}

// build times each task type on each machine type.
func (b *builder) build(types []taskType) (*Matrix, error) {
	if err := checkShape(len(types), len(b.machineTypes)); err != nil {
		return nil, err
	}
	m := &Matrix{MachineTypes: b.machineTypes, Seconds: grid(len(types), len(b.machineTypes)), Quantile: b.Quantile}
	m.Metric = b.Metric
	byState := make([][absentCell + 1][]string, len(b.machineTypes)) // task types, by machine type
	for i, t := range types {
		m.TaskTypes = append(m.TaskTypes, t.name())
		m.ObjectiveSeconds = append(m.ObjectiveSeconds, t.function.objectiveSeconds)
		extrapolated, distributions := make([]bool, len(b.machineTypes)), make([][]float64, len(b.machineTypes))
		known, atOnce := false, make([]int, len(b.machineTypes))
		for j, fitted := range t.function.models {
			c := b.share(b.cell(fitted, t.requests), t.function, fitted, t.requests)
			atOnce[j] = max(1, c.concurrency)
			m.Seconds[i][j], extrapolated[j], distributions[j] = c.seconds, c.state == extrapolatedCell, c.distribution
			if c.state != measuredCell {
				byState[j][c.state] = append(byState[j][c.state], t.name())
			}
			known = known || c.state != unmeasuredCell && c.state != absentCell
		}
		if !known {
			return nil, t.unmeasured()
		}
		m.Extrapolated, m.Distributions = append(m.Extrapolated, extrapolated), append(m.Distributions, distributions)
		m.Concurrency = append(m.Concurrency, atOnce)
	}
	if !slices.ContainsFunc(m.Concurrency, func(row []int) bool { return slices.Max(row) > 1 }) {
		m.Concurrency = nil
	}
	if !slices.ContainsFunc(m.Extrapolated, func(row []bool) bool { return slices.Contains(row, true) }) {
		m.Extrapolated = nil
	}
	if !b.Distribution {
		m.Distributions = nil
	}
	if slices.Max(m.ObjectiveSeconds) == 0 {
		m.ObjectiveSeconds = nil
	}
	for j, states := range byState {
		for state, names := range states {
			if names != nil {
				m.caveat(stateCaveats[state], m.MachineTypes[j], units.Few(names))
			}
		}
	}
	b.addModelCaveats(m, types)
	b.addSharingCaveat(m)
	return m, m.Check()
}

func (t taskType) unmeasured() error {
	if m, at := t.function.fitted()[0], t.requests[len(t.requests)-1].At; m.Surface != nil {
		return input.Errorf("no target of %q was measured at %s: measure there, or pass BuildOptions.Extrapolate",
			t.function.name, m.Text(at))
	}
	var low, high int64 = units.MaxSize, 0
	for _, m := range t.function.fitted() {
		low, high = min(low, m.MinSize), max(high, m.MaxSize)
	}
	return input.Errorf("no target of %q was measured at size %s (they span %s..%s): measure there, or pass "+
		"BuildOptions.Extrapolate", t.function.name,
		units.Size(t.requests[len(t.requests)-1].At[0]), units.Size(low), units.Size(high))
}

// addModelCaveats names unmeasured sizes, failure rates, simulated targets, and functions that never worked.
func (b *builder) addModelCaveats(matrix *Matrix, types []taskType) {
	used := map[*function]bool{}
	for _, t := range types {
		used[t.function] = true
	}
	for _, f := range b.functions {
		if !used[f] {
			if b.Workload == nil {
				matrix.caveat("%s is left out: no run of it gave a time", f.name)
			}
			continue
		}
		for _, m := range f.fitted() {
			if lowest, highest := m.Domain(); m.Surface == nil && (lowest < m.MinSize || highest > m.MaxSize) {
				matrix.caveat("%s on %s is unmeasured outside %s..%s, though %s..%s was asked for",
					f.name, m.Target, units.Size(m.MinSize), units.Size(m.MaxSize), units.Size(lowest), units.Size(highest))
			}
			if failures := m.FailureText(); failures != "" {
				matrix.caveat("%s on %s: %s, and a mean time is that of an answer with its failed tries",
					f.name, m.Target, failures)
			}
			if m.Setup.Items > 1 || m.Setup.ItemsParam != "" {
				matrix.caveat("a task on %s is one call, which serves several requests", m.Target)
			}
			if m.Setup.Provenance.Simulated != "" {
				matrix.caveat("%s was not real hardware: %s", m.Target, m.Setup.Provenance.Simulated)
			}
		}
	}
	matrix.Caveats, _ = distinct(matrix.Caveats)
}
