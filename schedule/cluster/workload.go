package cluster

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
)

// Limits on a workload.
const (
	MaxStages   = 10_000     // of a job
	MaxTasks    = 10_000_000 // of a stage
	MaxUsers    = 100_000
	MaxPriority = 1000
)

// JobSpec is a job as it is submitted. One with no name is a lone task, which counts in no figure by job.
type JobSpec struct {
	Name     string
	Arrival  float64 // seconds from the start
	Deadline float64 // on the same clock; +Inf if it has none
	User     int32   // an index, from 0
	Priority int32   // the higher goes first
	Stages   []StageSpec

	factor float64 // the noise of its first task
}

// StageSpec is tasks of one type that may run side by side. It must not change once it is submitted.
type StageSpec struct {
	Name    string
	Profile *Profile
	Tasks   int
	Work    float64   // of each task: it takes Work × [Profile.Seconds], with noise
	Works   []float64 // if not nil, the work of each task in turn
	// Estimate is the work that policies are told of. With 0 they are told nothing.
	Estimate float64
	After    []int // the stages of the job that must end first
	Gang     bool  // all its tasks start at once, as a parallel program's do
}

// Workload passes jobs to visit in order of arrival, and stops at the first error.
type Workload func(visit func(*JobSpec) error) error

// Listed returns a workload of the given jobs.
func Listed(jobs ...JobSpec) Workload {
	return func(visit func(*JobSpec) error) error {
		for i := range jobs {
			if err := visit(&jobs[i]); err != nil {
				return err
			}
		}
		return nil
	}
}

func (j *JobSpec) lone() bool { return j.Name == "" && len(j.Stages) == 1 && j.Stages[0].Tasks == 1 }

// Check reports why a job cannot run on a cluster. A lone task that a matrix gives to none of the fleet's machines
// is only counted as stranded.
func (j *JobSpec) Check(s *Spec) error {
	fault := func(format string, args ...any) error {
		if j.Name == "" {
			return input.Errorf(format, args...)
		}
		return input.Errorf("job %q: %s", j.Name, fmt.Sprintf(format, args...))
	}
	switch {
	case len(j.Stages) == 0 || len(j.Stages) > MaxStages:
		return fault("a job has from 1 to %d stages", MaxStages)
	case j.User < 0 || j.User >= MaxUsers || max(j.Priority, -j.Priority) > MaxPriority:
		return fault("users are numbered up to %d, and priorities go from -%d to %[2]d", MaxUsers, MaxPriority)
	}
	ordered := true
	for i := range j.Stages {
		stage := &j.Stages[i]
		if stage.Profile == nil || stage.Tasks < 1 || stage.Tasks > MaxTasks ||
			stage.Works != nil && len(stage.Works) != stage.Tasks {
			return fault("a stage has a profile and from 1 to %d tasks", MaxTasks)
		}
		if outOfRange(stage.Work) || outOfRange(stage.Estimate) || slices.ContainsFunc(stage.Works, outOfRange) {
			return fault("a task's work must be from 0 to %g", largest)
		}
		if stage.Profile.rate == 0 && (!j.lone() || len(s.Resources) > 0) || stage.Gang {
			if why := s.Misfit(stage); why != "" {
				return fault("%s", why)
			}
		}
		for _, before := range stage.After {
			if before < 0 || before >= len(j.Stages) {
				return fault("the stage %q comes after one that does not exist", stage.Name)
			}
			ordered = ordered && before < i
		}
	}
	if ordered {
		return nil
	}
	if circle := j.circle(); circle != nil {
		return fault("its stages wait for each other in a circle: %s", strings.Join(circle, " after "))
	}
	return nil
}

// circle returns the names along a circle of stages, or nil.
func (j *JobSpec) circle() (names []string) {
	cleared, place := make([]bool, len(j.Stages)), make([]int, len(j.Stages)) // place on the path, from 1
	var visit func(stage int) bool
	visit = func(stage int) bool {
		if cleared[stage] {
			return false
		}
		names = append(names, cmp.Or(j.Stages[stage].Name, fmt.Sprint(stage)))
		if place[stage] > 0 {
			names = names[place[stage]-1:]
			return true
		}
		place[stage] = len(names)
		if slices.ContainsFunc(j.Stages[stage].After, visit) {
			return true
		}
		names, cleared[stage] = names[:len(names)-1], true
		return false
	}
	for stage := range j.Stages {
		if visit(stage) {
			return names
		}
	}
	return nil
}

// Traits is a set of things that a cluster and its workload may have, and a policy may need.
type Traits uint

// The traits.
const (
	Jobs           Traits = 1 << iota // and not only lone tasks
	Stages                            // some job has more than one
	Gangs                             // some stage's tasks must start at once
	Users                             // more than one
	Deadlines                         // some job has one
	Noise                             // run times scatter
	Power                             // machines have watts
	Locality                          // blocks have replicas
	Resources                         // machines have some besides slots
	Sharing                           // some resource is shared
	PhaseDemands                      // some task's phases use different resources
	Speeds                            // machine types differ in speed
	ResourceSpeeds                    // they have a speed for each resource
)

// traitsOf judges a workload by its first jobs.
func traitsOf(s *Spec, opts *Options, first []JobSpec) (traits Traits) {
	note := func(trait Traits, holds bool) {
		if holds {
			traits |= trait
		}
	}
	var last *Profile
	for i := range first {
		job := &first[i]
		note(Jobs, !job.lone())
		note(Stages, len(job.Stages) > 1)
		note(Users, job.User != first[0].User)
		note(Deadlines, !math.IsInf(job.Deadline, 1))
		for k := range job.Stages {
			note(Gangs, job.Stages[k].Gang && job.Stages[k].Tasks > 1)
			if p := job.Stages[k].Profile; p != last {
				note(PhaseDemands, slices.ContainsFunc(p.phases, func(one phase) bool { return one.demand != p.peak }))
				note(Speeds, slices.ContainsFunc(p.seconds, func(t float64) bool { return t > p.fastest && t < math.Inf(1) }))
				last = p
			}
		}
	}
	note(Noise, opts.noisy())
	note(Power, opts.Watts != nil)
	note(Locality, s.Storage.Replicas > 0)
	note(Resources, len(s.Resources) > 0)
	note(Sharing, slices.ContainsFunc(s.Resources, func(r Resource) bool { return r.Shared }))
	note(ResourceSpeeds, slices.ContainsFunc(s.Machines, func(m MachineType) bool { return m.Speeds != Amounts{} }))
	return traits
}

// lacking says what to supply for each trait.
var lacking = map[Traits]string{
	Jobs:           "jobs: give a trace with a column job",
	Stages:         "jobs of several stages: give a trace with the columns job and stage",
	Users:          "two users or more: give a trace with a column user",
	Deadlines:      "deadlines: give a trace with a column deadline, or set Options.Deadline",
	Power:          "each machine type's power: set Options.Watts",
	Locality:       "to know where input lies: give the cluster's file a section storage",
	Resources:      "resources: give the machines some in the cluster's file",
	Sharing:        "resources that tasks can overload: list them under shared in the cluster's file",
	PhaseDemands:   "tasks whose phases use different resources: give a task type phases in the cluster's file",
	Speeds:         "machine types of different speeds",
	ResourceSpeeds: "a speed for each resource: give the machines speeds in the cluster's file",
}
