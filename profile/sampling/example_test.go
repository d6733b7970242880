package sampling_test

import (
	"fmt"
	"log"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/profile/sampling"
)

func Example() {
	sampler, err := sampling.New(sampling.Options{Min: 1000, Max: 1_000_000}, []sampling.Target{{}})
	if err != nil {
		log.Fatal(err)
	}
	runs := map[int64]int{}
	for size, ok := sampler.Next(0); ok; size, ok = sampler.Next(0) {
		seconds := float64(size) * 1e-5 // a real runner calls the function here
		sampler.Observe(0, datasets.Sample{Size: size, Seconds: seconds}, seconds)
		runs[size]++
	}
	fmt.Println(sampler.Progress(0).Stopped)
	fmt.Println("runs of the largest size:", runs[1_000_000])
	// Output:
	// reached the accuracy of 3.0%
	// runs of the largest size: 1
}
