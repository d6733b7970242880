package mapping_test

import (
	"fmt"
	"log"

	"github.com/perfkit/perfkit/schedule/mapping"
)

func Example() {
	tasks, err := mapping.Bag([]string{"blur", "fft"}, []int{3, 2})
	if err != nil {
		log.Fatal(err)
	}
	problem := &mapping.Problem{
		Seconds:  [][]float64{{10, 1}, {3, 2}},
		Tasks:    tasks,
		Clusters: mapping.Fleet([]string{"cpu", "gpu"}, []int{2, 1}),
	}
	result, err := mapping.Solve(problem, mapping.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("makespan", result.Schedule.Makespan(), "bound", result.LowerBound)
	for _, u := range result.Schedule.Usage() {
		fmt.Println("machine", u.Machine, "runs", u.Tasks)
	}
	// Output:
	// makespan 3 bound 3
	// machine 0 runs 1
	// machine 1 runs 1
	// machine 2 runs 3
}
