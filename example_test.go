package perfkit_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/segment"
)

// The function here reports a time of its own: a millisecond for each unit of size.
func ExampleRun() {
	dir, _ := os.MkdirTemp("", "study")
	defer os.RemoveAll(dir)

	spec := profile.ForTarget("line", harness.Target{Command: []string{"echo", "perfkit: seconds={size}e-3"}})
	spec.Sizes, spec.ObjectiveSeconds = []int64{10, 100, 1000, 10_000}, 2
	study, err := perfkit.Run(context.Background(), dir, []*profile.Spec{spec}, perfkit.RunOptions{})
	if err != nil {
		panic(err)
	}
	plan := study.Plan.Functions[0]
	fmt.Println("size 500:", plan.Segment(500).Label())
	fmt.Println("size 5000:", plan.Segment(5000).Label())
	// Output:
	// size 500: local
	// size 5000: infeasible
}

// Measurements are enough: the models and the plan follow from them.
func ExampleOpen() {
	files, err := perfkit.Open(perfkit.Options{}, "examples/data/blur-before.csv", "examples/data/blur-prices.csv")
	if err != nil {
		log.Fatal(err)
	}
	plan, err := files.MakePlan(perfkit.PlanOptions{Options: segment.Options{ObjectiveSeconds: 0.05}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Functions[0].Route(1000).Name, plan.Functions[0].Route(1e6).Name)

	predicted, _ := files.Predict(perfkit.PredictOptions{Sizes: []int64{50_000}})
	fmt.Printf("%s %.3f s\n", predicted.Answers[0].Target, *predicted.Answers[0].Seconds)
	// Output:
	// cpu gpu
	// cpu 0.005 s
}

func ExampleCompare() {
	comparison, err := perfkit.Compare("examples/data/blur-before.csv", "examples/data/blur-after.csv",
		perfkit.CompareOptions{Threshold: 0.05})
	if err != nil {
		log.Fatal(err)
	}
	_ = text.ComparisonMarkdown(os.Stdout, comparison)
	// Output:
	// **Regression: `blur` on `cpu` takes 33% more time at sizes 100k..1M. In all, 1 of 2 cases got worse.**
	//
	// | function | target | sizes | result | change | 95% interval | confidence |
	// | --- | --- | --- | --- | --- | --- | --- |
	// | `blur` | `cpu` | 100k..1M | slower | +33% | +28%..+38% | >99.9% |
	// | `blur` | `gpu` | 1k..1M | same | +0.7% | -2.6%..+4.1% |  |
	//
	// Give an objective to see whether the choice of target changes too.
}
