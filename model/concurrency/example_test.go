package concurrency_test

import (
	"fmt"
	"log"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
)

// A server with 4 slots, in which a call takes a millisecond for each unit of size.
func Example() {
	curve := datasets.Curve{Function: "resize", Target: "cpu"}
	for _, size := range []int64{10, 20, 40, 80, 160} {
		alone := float64(size) / 1000
		curve.Samples = append(curve.Samples, datasets.Sample{Size: size, Seconds: alone})
		for _, calls := range []int{1, 2, 4, 8, 16} {
			latency := alone * max(1, float64(calls)/4)
			curve.Loads = append(curve.Loads, datasets.Load{
				Size: size, Concurrency: calls, Calls: 100 * calls, Seconds: 100 * latency,
				Latency: datasets.TimesOf([]float64{latency}),
			})
		}
	}
	set, err := model.Fit([]datasets.Curve{curve}, model.Options{})
	if err != nil {
		log.Fatal(err)
	}
	p := set.Models[0].UnderLoad(100, 12)
	full, _ := set.Models[0].FullLoad(100)
	fmt.Printf("%.1f s, %.0f a second; more than %d only add waiting\n", p.Seconds, p.Throughput, full.Concurrency)
	// Output: 0.3 s, 40 a second; more than 4 only add waiting
}
