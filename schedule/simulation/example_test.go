package simulation_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/schedule/simulation"
	"github.com/perfkit/perfkit/segment"
)

func ExampleComparePolicies() {
	matrix := &eet.Matrix{
		TaskTypes:    []string{"parse", "blur"},
		MachineTypes: []string{"cpu", "gpu"},
		Seconds:      [][]float64{{1, 3}, {3, 1}},
	}
	system := eet.System{Matrix: matrix, Fleet: eet.Fleet{2, 2}, Mix: matrix.EvenMix()}
	bag, err := simulation.Shuffled(simulation.Arrivals{Tasks: 10_000}, system.Mix, nil)
	if err != nil {
		log.Fatal(err)
	}
	fcfs, _ := simulation.FindPolicy("fcfs")
	affinity, _ := simulation.FindPolicy("affinity")
	results, err := simulation.ComparePolicies(
		context.Background(),
		system,
		bag,
		[]simulation.NamedPolicy{fcfs, affinity},
		simulation.FleetOptions{},
	)
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Printf("%s: %.1f tasks a second\n", r.Policy, r.Throughput)
	}
	// Output:
	// fcfs: 2.0 tasks a second
	// affinity: 4.0 tasks a second
}

func ExampleFleetScenario() {
	matrix := &eet.Matrix{TaskTypes: []string{"blur"}, MachineTypes: []string{"cpu"}, Seconds: [][]float64{{2}}}
	report, err := simulation.FleetScenario{
		System:   eet.System{Matrix: matrix, Fleet: eet.Fleet{5}, Mix: matrix.EvenMix()},
		Arrivals: simulation.Arrivals{Tasks: 100},
		Deadline: new(10.0),
	}.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	first := report.Policies[0]
	fmt.Println(first.Policy, "takes", first.MakespanSeconds, "s and meets", first.DeadlinesMet, "deadlines")
	// Output: fcfs takes 40 s and meets 25 deadlines
}

func ExamplePlanScenario() {
	plan, err := segment.Load("../../segment/testdata/plan-v1.json")
	if err != nil {
		log.Fatal(err)
	}
	report, err := simulation.PlanScenario{
		Traffic:     simulation.Traffic{Pattern: simulation.Uniform, Arrivals: simulation.Arrivals{Tasks: 100, Rate: 1}},
		PlanOptions: simulation.PlanOptions{Limits: scaling.Limits{Instances: 4}},
	}.Run(context.Background(), plan)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the plan serves", report.Groups[0].Served, "and misses", report.Groups[0].Missed())
	// Output: the plan serves 100 and misses 0
}
