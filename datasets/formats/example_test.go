package formats_test

import (
	"fmt"
	"log"

	"github.com/perfkit/perfkit/datasets/formats"
)

func ExampleDecode() {
	const output = `
BenchmarkHash/device=cpu/size=1Ki-8   	  500000	      2400 ns/op
BenchmarkHash/device=cpu/size=1Mi-8   	     500	   2300000 ns/op
BenchmarkHash/device=gpu/size=1Ki-8   	   20000	     51000 ns/op
BenchmarkHash/device=gpu/size=1Mi-8   	    5000	    190000 ns/op
`
	curves, _, err := formats.Decode("bench.txt", []byte(output), formats.Options{TargetKey: "device"})
	if err != nil {
		log.Fatal(err)
	}
	for _, curve := range curves {
		for _, sample := range curve.Samples {
			fmt.Printf("%s %s %d %.3g\n", curve.Function, curve.Target, sample.Size, sample.Seconds)
		}
	}
	// Output:
	// Hash cpu 1024 2.4e-06
	// Hash cpu 1048576 0.0023
	// Hash gpu 1024 5.1e-05
	// Hash gpu 1048576 0.00019
}
