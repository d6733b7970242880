package latency

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// Service says how long requests take on each machine type. It comes from [FromMatrix] or [FromModels].
type Service interface {
	MachineTypes() []string
	// Columns says how a trace tells what its requests ask for.
	Columns() traffic.Columns

	// levels returns the numbers of requests that a machine could run at once, rising.
	levels(machine int) []int
	// timer returns a function for one goroutine. It is not ok for a request that was not measured with so many at once.
	timer(machine, calls int) func(traffic.Kind) (t timing, ok bool)
	scatters() bool
	name(traffic.Kind) string // of its task type or function
	describe(traffic.Kind) string
	caveats() []string
}

// timing is how one kind of request fares on one machine type.
type timing struct {
	seconds    float64                               // expected; +Inf if there is no telling
	draw       func(normal, uniform float64) float64 // nil if all runs take the same time
	doubt      float64                               // the standard deviation of the log of seconds
	failures   clean.Failures
	unmeasured bool
	// unfit says that the machine cannot be counted on to answer. Its time is then how long it would be held by trying.
	unfit bool
}

type matrixService struct{ *eet.Matrix }

// FromMatrix takes times from a matrix. They scatter only if it holds distributions.
func FromMatrix(m *eet.Matrix) Service { return matrixService{m} }

func (s matrixService) MachineTypes() []string         { return s.Matrix.MachineTypes }
func (s matrixService) Columns() traffic.Columns       { return traffic.TaskTypes(s.TaskTypes) }
func (s matrixService) scatters() bool                 { return s.Distributions != nil }
func (s matrixService) name(k traffic.Kind) string     { return s.TaskTypes[k.Type] }
func (s matrixService) describe(k traffic.Kind) string { return s.name(k) }
func (s matrixService) caveats() []string              { return nil }

func (s matrixService) levels(machine int) []int {
	calls := 1
	for _, row := range s.Concurrency {
		calls = max(calls, row[machine])
	}
	return []int{calls}
}

func (s matrixService) timer(machine, calls int) func(traffic.Kind) (timing, bool) {
	return func(k traffic.Kind) (timing, bool) {
		t := timing{seconds: s.Seconds[k.Type][machine] * float64(calls)} // a shared machine's cell is 1 / throughput
		t.unfit = !eet.CanRun(t.seconds)
		if s.Distributions != nil && len(s.Distributions[k.Type][machine]) > 0 {
			times := s.Distributions[k.Type][machine]
			t.draw = func(_, uniform float64) float64 { return times[int(uniform*float64(len(times)))] }
		}
		return t, true
	}
}

// ModelOptions say how far models are trusted.
type ModelOptions struct {
	Extrapolate bool // give times outside the measured inputs too; without it such a request counts as late
	Concurrency int  // the most requests that a machine runs at once; 0 means as many as were measured
}

type modelService struct {
	ModelOptions
	inputs  traffic.Inputs
	targets []string
	models  [][]*model.Model // by function and target; nil where there is none
}

// FromModels has a machine type for each target, and times each request at its own size or parameters.
func FromModels(inputs traffic.Inputs, opts ModelOptions) Service {
	s := &modelService{ModelOptions: opts, inputs: inputs}
	asked := func(m *model.Model) bool { return inputs.Only == "" || inputs.Only == m.Function }
	s.targets = list.Distinct(list.Where(slices.Concat(inputs.Functions...), asked),
		func(m *model.Model) string { return m.Target })
	for _, models := range inputs.Functions {
		byTarget := make([]*model.Model, len(s.targets))
		for _, m := range list.Where(models, asked) {
			byTarget[slices.Index(s.targets, m.Target)] = m
		}
		s.models = append(s.models, byTarget)
	}
	return s
}

func (s *modelService) MachineTypes() []string   { return s.targets }
func (s *modelService) Columns() traffic.Columns { return s.inputs }
func (s *modelService) scatters() bool           { return true }

func (s *modelService) name(k traffic.Kind) string { return s.inputs.Functions[k.Type][0].Function }

func (s *modelService) describe(k traffic.Kind) string {
	return s.name(k) + " at " + units.Point(s.inputs.Params(k.Type), k.Point.Values())
}

func (s *modelService) levels(machine int) []int {
	levels := []int{1}
	for _, models := range s.models {
		if m := models[machine]; m != nil {
			levels = append(levels, m.Load.Levels()...)
		}
	}
	slices.Sort(levels)
	return list.Where(slices.Compact(levels), func(calls int) bool { return s.Concurrency == 0 || calls <= s.Concurrency })
}

func (s *modelService) timer(machine, calls int) func(traffic.Kind) (timing, bool) {
	paces := scaling.Paces{}
	return func(k traffic.Kind) (timing, bool) {
		m := s.models[k.Type][machine]
		if m == nil {
			return timing{seconds: math.Inf(1), unfit: true, unmeasured: true}, true
		}
		e := m.At(k.Point)
		if e.Reason != "" {
			return timing{seconds: math.Inf(1), unfit: true, unmeasured: e.Evidence != model.Fails}, true
		}
		t := timing{seconds: e.Seconds, draw: e.Draw, doubt: e.Doubt(), failures: e.Failures}
		t.unmeasured = e.Extrapolated && !s.Extrapolate
		t.unfit = t.unmeasured
		if calls == 1 {
			return t, true
		}
		size, loaded := k.Point[0], m.Load.Sizes()
		if (s.Extrapolate || t.unmeasured) && len(loaded) > 0 {
			size = min(max(size, loaded[0]), loaded[len(loaded)-1])
		}
		pace := paces.At(m, size, calls)
		t.seconds, t.doubt = e.Seconds*pace.Mean, max(t.doubt, pace.Doubt)
		t.draw = func(normal, _ float64) float64 { return t.seconds * pace.Draw(normal) }
		if pace.Failures.Rate() > t.failures.Rate() {
			t.failures = pace.Failures
		}
		return t, pace.Measured || t.unmeasured
	}
}

func (s *modelService) caveats() (caveats []string) {
	var batching []string
	for _, m := range slices.Concat(s.models...) {
		if m != nil && traffic.Batches(m) {
			batching = append(batching, m.Target)
		}
		if m != nil && m.Setup.Provenance.Simulated != "" {
			caveats = append(caveats, m.Target+" was not real hardware: "+m.Setup.Provenance.Simulated)
		}
	}
	same := func(text string) string { return text }
	if batching != nil {
		caveats = append(caveats, traffic.BatchCaveat(list.Distinct(batching, same)))
	}
	return list.Distinct(caveats, same)
}
