package policy_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/perfkit/perfkit/schedule/cluster"
	"github.com/perfkit/perfkit/schedule/cluster/policy"
)

// A policy of your own: the job with the fewest tasks left goes first.
func Example() {
	shortest := policy.Named("shortest", cluster.Jobs, func(c *cluster.Cluster) *policy.Scheduler {
		p := policy.New(c)
		p.JobOrder = func(s *cluster.Stage) float64 { return float64(s.Tasks() - s.Done()) }
		return p
	})
	spec := &cluster.Spec{Machines: []cluster.MachineType{{Name: "node", Count: 2}},
		Tasks: []cluster.TaskType{{Name: "map"}}}
	job := func(name string, tasks int) cluster.JobSpec {
		maps := cluster.StageSpec{Profile: spec.Profile(0, nil), Tasks: tasks, Work: 10}
		return cluster.JobSpec{Name: name, Deadline: math.Inf(1), Stages: []cluster.StageSpec{maps}}
	}
	jobs := cluster.Listed(job("large", 20), job("small", 2))
	policies := cluster.Only(policy.Named("fcfs", 0, policy.FCFS), shortest)
	results, err := cluster.Compare(context.Background(), spec, jobs, policies, cluster.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Println(r.Policy, r.JobSeconds.Mean)
	}
	// Output:
	// fcfs 105
	// shortest 60
}
