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
	"github.com/perfkit/perfkit/internal/arrival"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/jobtrace"
	"github.com/perfkit/perfkit/schedule/cluster/policy"
)

// FleetScenario is work for a fleet: that of Trace if it has a path, or else Arrivals in the system's mix.
type FleetScenario struct {
	FleetOptions
	System eet.System
	// Cluster, if it is not nil, takes the place of the system's matrix and fleet.
	Cluster   *cluster.Spec
	Policies  cluster.Choice // nil for the built-in ones that suit the workload
	Arrivals  Arrivals
	Trace     Trace
	MapReduce jobtrace.MapReduce
	Deadline  *float64 // seconds after its arrival, for each job or lone task that has none

	Users       []string  // empty if each task type stands for a user; a trace adds those that it names
	UserWeights []float64 // their shares of made-up tasks
}

// FleetReport is how a fleet fared under each policy.
type FleetReport struct {
	Users    []string       `json:"users"`
	Policies []PolicyResult `json:"policies"`
	Scenario FleetScenario  `json:"-"` // with its Cluster set
	Notes    []string       `json:"-"`
	Warnings []string       `json:"-"`
}

// UserNames returns the users that lone tasks are counted for, in the order of the options' Capacity and Pools.
func (s *FleetScenario) UserNames() []string {
	if len(s.Users) > 0 {
		return s.Users
	} else if s.Cluster == nil {
		return s.System.Matrix.TaskTypes
	}
	return list.Map(s.Cluster.Tasks, func(t cluster.TaskType) string { return t.Name })
}

// Run simulates the scenario, with [cluster.Compare].
func (s FleetScenario) Run(ctx context.Context) (r *FleetReport, err error) {
	if s.Cluster == nil {
		s.Cluster, err = specOf(s.System)
		if err != nil {
			return nil, err
		}
	}
	trace := &jobtrace.Reader{Trace: arrival.Trace(s.Trace), Spec: s.Cluster, MapReduce: s.MapReduce, Users: s.Users}
	jobs := trace.Read
	if s.Trace.Path == "" {
		s.Mix = s.System.Mix
		jobs, err = s.madeUp()
	}
	if err != nil {
		return nil, err
	}
	if s.Deadline != nil {
		jobs = withDeadline(jobs, *s.Deadline)
	}
	if s.Policies == nil {
		s.Policies = policy.Suited
	}
	results, err := cluster.Compare(ctx, s.Cluster, jobs, s.Policies, s.FleetOptions)
	if err != nil {
		return nil, err
	}
	s.Users = trace.Users
	r = &FleetReport{Users: s.UserNames(), Policies: results, Scenario: s, Notes: trace.Notes, Warnings: trace.Warnings}
	if trace.OfJobs && len(s.Users) == 0 {
		r.Users = []string{"all"}
	}
	r.warn()
	return r, nil
}

func (r *FleetReport) warn() {
	warn := func(format string, arg any) { r.Warnings = append(r.Warnings, fmt.Sprintf(format, arg)) }
	first, s := r.Policies[0], &r.Scenario
	if first.Stranded > 0 {
		warn("no machine of the fleet can run %d of the trace's tasks; the figures are for the rest", first.Stranded)
	}
	for i, name := range r.Users {
		switch {
		case i < len(first.Users) && first.Users[i].Tasks > 0:
		case i < len(s.Pools) && s.Pools[i] != cluster.Pool{}:
			warn("the cluster's file has settings for %q, who has no tasks: is the name right?", name)
		case i < len(s.Capacity) && s.Capacity[i] > 0:
			warn("FleetOptions.Capacity gives a share to %q, who has no tasks: is the name right?", name)
		}
	}
}

func (s *FleetScenario) madeUp() (cluster.Workload, error) {
	if len(s.Mix) != len(s.Cluster.Tasks) {
		return nil, input.Errorf("tasks are made up from an EET matrix: name one, or set Options.Trace")
	}
	for i, share := range s.Mix {
		if share > 0 && s.Cluster.Profile(i, nil).Rate() == 0 {
			return nil, input.Errorf("no machine of the fleet can run %s: add one that can, or leave it out of the mix",
				s.Cluster.Tasks[i].Name)
		}
	}
	if len(s.UserWeights) > 0 && slices.Max(s.UserWeights) == 0 {
		return nil, input.Errorf("no user has a share of the tasks above 0")
	}
	tasks, err := Shuffled(s.Arrivals, s.Mix, s.UserWeights)
	return tasks.loneTasks(s.Cluster), err
}

func withDeadline(jobs cluster.Workload, seconds float64) cluster.Workload {
	return func(visit func(*cluster.JobSpec) error) error {
		var due cluster.JobSpec
		return jobs(func(job *cluster.JobSpec) error {
			due = *job
			if math.IsInf(job.Deadline, 1) {
				due.Deadline = job.Arrival + seconds
			}
			return visit(&due)
		})
	}
}

// Source says where the work came from, as in "from day.csv".
func (s *FleetScenario) Source() string {
	if s.Trace.Path == "" && s.Arrivals.Rate > 0 {
		return "arriving at random at " + units.Rate(s.Arrivals.Rate)
	} else if s.Trace.Path == "" {
		return "all waiting from the start"
	}
	return "from " + s.Trace.Path
}

// ParsePolicies reads names of built-in policies, such as fcfs,fair, or "all" for all that have what they need.
func ParsePolicies(text string) (cluster.Choice, error) {
	var policies []NamedPolicy
	for name := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(text, ",", " "))) {
		if name == "all" {
			return policy.Possible, nil
		}
		named, err := FindPolicy(name)
		if err != nil {
			return nil, err
		}
		policies = append(policies, named)
	}
	return cluster.Only(policies...), nil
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
