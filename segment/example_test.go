package segment_test

import (
	"fmt"
	"log"

	"github.com/perfkit/perfkit/segment"
)

func Example() {
	plan, err := segment.Load("testdata/plan-v1.json")
	if err != nil {
		log.Fatal(err)
	}
	f, err := plan.Function("f")
	if err != nil {
		log.Fatal(err)
	}
	for _, size := range []int64{100, 1000, 9000} {
		if target := f.Route(size); target != nil {
			fmt.Printf("%d runs on %s in %.1f s\n", size, target.Name, target.Model.Seconds(size))
		} else {
			fmt.Printf("%d: %s\n", size, f.Segment(size).Reason)
		}
	}
	// Output:
	// 100 runs on cpu in 0.1 s
	// 1000 runs on gpu in 0.1 s
	// 9000: no target meets the objective
}
