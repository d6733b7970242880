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

func ExampleNewReport() {
	tasks, err := mapping.Bag([]string{"blur"}, []int{3})
	if err != nil {
		log.Fatal(err)
	}
	clusters := mapping.Fleet([]string{"cpu", "gpu"}, []int{1, 1})
	problem := &mapping.Problem{Seconds: [][]float64{{4, 2}}, Tasks: tasks, Clusters: clusters}
	report, err := mapping.NewReport(problem, mapping.Options{Algorithm: mapping.All})
	if err != nil {
		log.Fatal(err)
	}
	for _, tried := range report.Compared[:3] {
		fmt.Println(tried.Algorithm, "ends at", tried.Makespan)
	}
	for _, c := range report.Clusters {
		fmt.Println(c.Cluster, "runs", c.Tasks, "until", c.End)
	}
	// Output:
	// olb ends at 4
	// met ends at 6
	// mct ends at 4
	// cpu runs 1 until 4
	// gpu runs 2 until 4
}
