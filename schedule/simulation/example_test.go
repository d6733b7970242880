package simulation_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/schedule/simulation"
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
	results, err := simulation.ComparePolicies(context.Background(), system, bag, []simulation.NamedPolicy{fcfs, affinity}, simulation.FleetOptions{})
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
