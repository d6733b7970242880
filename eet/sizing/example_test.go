package sizing_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/sizing"
)

func Example() {
	m := &eet.Matrix{
		TaskTypes:    []string{"resize", "transcribe"},
		MachineTypes: []string{"cpu", "gpu"},
		Seconds:      [][]float64{{0.04, 0.02}, {0.96, 0.06}},
	}
	offers := []sizing.Offer{{USDPerHour: 0.1, MaxCount: sizing.Unlimited}, {USDPerHour: 0.9, MaxCount: 8}}
	for _, routing := range []sizing.Routing{sizing.FCFS, sizing.Affinity} {
		problem := sizing.Problem{Matrix: m, Mix: m.EvenMix(), Offers: offers, Routing: routing}
		choice, err := problem.Cheapest(context.Background(), 100)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: %s for $%.2f an hour\n", routing, m.FormatFleet(choice.Fleet), choice.USDPerHour)
	}
	// Output:
	// fcfs: gpu=4 for $3.60 an hour
	// affinity: cpu=2,gpu=3 for $2.90 an hour
}
