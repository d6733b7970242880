package eet_test

import (
	"fmt"
	"log"

	"github.com/perfkit/perfkit/eet"
)

func Example() {
	m := &eet.Matrix{
		TaskTypes:    []string{"resize", "transcribe"},
		MachineTypes: []string{"cpu", "gpu"},
		Seconds:      [][]float64{{0.04, 0.02}, {0.96, 0.06}},
	}
	system := eet.System{Matrix: m, Fleet: eet.Fleet{4, 1}, Mix: m.EvenMix()}
	routing, err := system.Route()
	if err != nil {
		log.Fatal(err)
	}
	score := system.Score()
	fmt.Printf("HEET %.3f s, %.0f tasks/s from one queue, %.1f routed\n", score.HEETSeconds, score.Throughput,
		routing.Throughput)
	// Output: HEET 0.152 s, 33 tasks/s from one queue, 40.0 routed
}
