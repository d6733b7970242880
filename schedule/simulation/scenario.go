package simulation

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// FleetScenario is tasks for a fleet: those of Trace if it has a path, or else Arrivals in the system's mix.
type FleetScenario struct {
	FleetOptions
	System   eet.System
	Policies []NamedPolicy // nil for all the built-in ones that the options allow
	Arrivals Arrivals
	Trace    Trace
	Deadline *float64 // seconds after its arrival, for each task that has none

	Users       []string  // empty if each task type stands for a user; a trace adds those that it names
	UserWeights []float64 // their shares of made-up tasks
}

// FleetReport is how a fleet fared under each policy.
type FleetReport struct {
	Users    []string       `json:"users"`
	Policies []PolicyResult `json:"policies"`
	Scenario FleetScenario  `json:"-"`
	Warnings []string       `json:"-"`
}

// UserNames returns the users that tasks are counted for, in the order of [FleetOptions.Capacity].
func (s *FleetScenario) UserNames() []string {
	if len(s.Users) == 0 {
		return s.System.Matrix.TaskTypes
	}
	return s.Users
}

// Run simulates the scenario, with [ComparePolicies].
func (s FleetScenario) Run(ctx context.Context) (*FleetReport, error) {
	tasks, err := s.workload()
	if err != nil {
		return nil, err
	}
	if s.Deadline != nil {
		tasks = tasks.WithDeadline(*s.Deadline)
	}
	if s.Policies == nil {
		s.Policies = slices.DeleteFunc(Policies(), func(p NamedPolicy) bool { return p.NeedsWatts && s.Watts == nil })
	}
	results, err := ComparePolicies(ctx, s.System, tasks, s.Policies, s.FleetOptions)
	if err != nil {
		return nil, err
	}
	r, first := &FleetReport{Users: s.UserNames(), Policies: results, Scenario: s}, results[0]
	warn := func(format string, arg any) { r.Warnings = append(r.Warnings, fmt.Sprintf(format, arg)) }
	if first.Stranded > 0 {
		warn("no machine of the fleet can run %d of the trace's tasks; the figures are for the rest", first.Stranded)
	}
	for i, share := range s.Capacity {
		if share > 0 && (i >= len(first.Users) || first.Users[i].Tasks == 0) {
			warn("FleetOptions.Capacity gives a share to %q, who has no tasks: is the name right?", r.Users[i])
		}
	}
	return r, nil
}

func (s *FleetScenario) workload() (Stream, error) {
	if s.Trace.Path != "" {
		s.System.Mix = nil
		return s.Trace.Tasks(s.System.Matrix, &s.Users), nil
	}
	if stranded := s.System.Stranded(); len(stranded) > 0 {
		return nil, input.Errorf("no machine of the fleet can run %s: add one that can, or leave it out of the mix",
			stranded[0])
	}
	if len(s.UserWeights) > 0 && slices.Max(s.UserWeights) == 0 {
		return nil, input.Errorf("no user has a share of the tasks above 0")
	}
	return Shuffled(s.Arrivals, s.System.Mix, s.UserWeights)
}

// ParsePolicies reads names of built-in policies, such as fcfs,fair.
func ParsePolicies(text string) (policies []NamedPolicy, err error) {
	for name := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		policy, err := FindPolicy(name)
		if err != nil {
			return nil, err
		}
		policies = append(policies, policy)
	}
	return policies, nil
}

// ParseUsers returns the names in shares such as web=3,batch=1.
func ParseUsers(text string) (names []string, err error) {
	for pair := range strings.SplitSeq(text, ",") {
		if name, _, _ := strings.Cut(pair, "="); strings.TrimSpace(name) != "" {
			names = append(names, strings.TrimSpace(name))
		}
	}
	if names == nil {
		return nil, input.Errorf("%q names nobody", text)
	}
	return names, nil
}

// ParseFigures reads a share or a power for each name, as in cpu=65,gpu=250. One that is left out gets missing.
func ParseFigures(text, kind string, names []string, missing float64) ([]float64, error) {
	figures := slices.Repeat([]float64{missing}, len(names))
	return figures, units.ParsePairs(text, kind, names, func(at int, value string) (err error) {
		figures[at], err = strconv.ParseFloat(strings.TrimRight(value, "W%"), 64)
		if err != nil || !(figures[at] >= 0) || math.IsInf(figures[at], 0) {
			return input.Errorf("%q is not a number from 0", value)
		}
		return nil
	})
}
