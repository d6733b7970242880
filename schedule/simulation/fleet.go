package simulation

import (
	"context"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/policy"
	"github.com/perfkit/perfkit/schedule/internal/latency"
)

// Latency sums up the times from arrival to answer. Percentiles are within 0.2%.
type Latency = latency.Summary

// FleetOptions says how a fleet is run. A fleet is the simplest cluster.
type FleetOptions = cluster.Options

// NamedPolicy is a way to make a policy.
type NamedPolicy = cluster.NamedPolicy

// PolicyResult is how a fleet fared under one policy.
type PolicyResult = cluster.Result

// Policies lists the built-in policies.
func Policies() []NamedPolicy { return policy.All() }

// FindPolicy returns a built-in policy. The error suggests a near name.
func FindPolicy(name string) (NamedPolicy, error) { return policy.Find(name) }

// ComparePolicies runs tasks under each policy on a fleet whose machines take one at a time. The system needs no mix.
func ComparePolicies(
	ctx context.Context, system eet.System, w Stream, policies []NamedPolicy, opts FleetOptions,
) ([]PolicyResult, error) {
	spec, err := specOf(system)
	if err != nil {
		return nil, err
	}
	opts.Mix = system.Mix
	return cluster.Compare(ctx, spec, w.loneTasks(spec), cluster.Only(policies...), opts)
}

func specOf(system eet.System) (*cluster.Spec, error) {
	if system.Mix == nil {
		system.Mix = system.Matrix.EvenMix()
	}
	if err := system.Check(); err != nil {
		return nil, err
	}
	return cluster.FromMatrix(system.Matrix, system.Fleet), nil
}

// loneTasks returns the tasks as a cluster's workload.
func (w Stream) loneTasks(spec *cluster.Spec) cluster.Workload {
	return func(visit func(*cluster.JobSpec) error) error {
		stages, job := make([]cluster.StageSpec, len(spec.Tasks)), cluster.JobSpec{}
		for i := range stages {
			stages[i] = cluster.StageSpec{Profile: spec.Profile(i, nil), Tasks: 1, Work: 1, Estimate: 1}
		}
		return w(func(t Task) error {
			job.Arrival, job.Deadline, job.User, job.Stages = t.Arrival, t.Deadline, t.User, stages[t.Type:t.Type+1]
			return visit(&job)
		})
	}
}
