package clean_test

import (
	"fmt"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
)

func ExampleCurve() {
	result := clean.Curve([]datasets.Sample{
		{Size: 1000, Seconds: 0.99}, {Size: 1000, Seconds: 1.01}, {Size: 1000, Seconds: 40},
		{Size: 2000, Seconds: 2.02}, {Size: 2000, Seconds: 1.98},
		{Size: 4000, Status: datasets.Timeout},
	})
	for _, p := range result.Points {
		fmt.Printf("size %d: %.2f s from %d runs\n", p.Size, p.Seconds, p.Runs)
	}
	fmt.Println(result.Dropped)
	fmt.Println(result.Limits[0])
	// Output:
	// size 1000: 1.00 s from 2 runs
	// size 2000: 2.00 s from 2 runs
	// [{1000 40 spike <nil>}]
	// timed out at size 4k; the largest size that worked is 2k
}
