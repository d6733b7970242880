package sizing_test

import (
	"context"
	"fmt"
	"log"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/pricing"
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

func ExampleChoose() {
	m := &eet.Matrix{TaskTypes: []string{"resize"}, MachineTypes: []string{"cpu"}, Seconds: [][]float64{{0.04}}}
	prices := &pricing.List{Prices: []pricing.Price{{Name: "cpu", USDPerHour: 0.1}}}
	result, err := sizing.Choose(context.Background(), m, prices, sizing.Options{Throughput: 100, Headroom: 0.2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v, with %.0f%% to spare\n", result.Fleet, 100**result.Headroom)
	// Output: map[cpu:5], with 25% to spare
}

func ExampleAssess() {
	m := &eet.Matrix{TaskTypes: []string{"resize"}, MachineTypes: []string{"cpu"}, Seconds: [][]float64{{0.04}}}
	assessment, err := sizing.Assess(eet.System{Matrix: m, Fleet: eet.Fleet{4}, Mix: m.EvenMix()}, 1000, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f tasks a second, and %.2f s for 1000\n", assessment.Throughput, *assessment.ExpectedMakespanSeconds)
	// Output: 100 tasks a second, and 10.01 s for 1000
}
