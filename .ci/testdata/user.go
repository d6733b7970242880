// User is a program of another module that goes from a command to a routed size through the library.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/segment"
)

func main() {
	spec := profile.ForTarget("count", harness.Target{Command: []string{"seq", "{size}"}})
	spec.MinSize, spec.MaxSize, spec.BudgetSeconds = 100, 100_000, 2
	outcomes, err := profile.Run(context.Background(), []*profile.Spec{spec}, profile.Options{Output: "results.parquet"})
	if err != nil {
		log.Fatal(err)
	}
	set, err := model.Fit([]datasets.Curve{outcomes[0].Curve}, model.Options{})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := segment.Make(set.Models, segment.Options{ObjectiveSeconds: 60})
	if err != nil {
		log.Fatal(err)
	}
	// The root package does all of that in one call.
	spec.ObjectiveSeconds = 60
	study, err := perfkit.Run(context.Background(), "out", []*profile.Spec{spec}, perfkit.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	if study.Plan.Functions[0].Route(4096) == nil {
		log.Fatal("the root package's plan does not serve size 4096")
	}
	fmt.Println("size 4096 goes to", plan.Functions[0].Route(4096).Name)
}
