package scaling_test

import (
	"fmt"
	"log"

	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/segment"
)

// Here an instance is a number and a request is a name.
func Example() {
	plan, err := segment.Load("../../segment/testdata/plan-v1.json")
	if err != nil {
		log.Fatal(err)
	}
	group := scaling.NewGroup[int, string](plan, scaling.Limits{Instances: 2, Queue: 1, IdleSeconds: 10})
	pool := group.Route(plan.Functions[0], 1000)
	for pool.Replenish() {
		pool.Done(1, 0)
	}
	for _, request := range []string{"a", "b", "c", "d"} {
		_, decision := pool.Admit(request)
		fmt.Println(request, []string{"reuses", "spawns", "waits", "is refused"}[decision])
	}
	next, _ := pool.Done(1, 3)
	fmt.Println(next, "runs next")
	pool.Done(2, 4)
	fmt.Println("a", pool.Target.Name, "is released at", pool.NextRelease())
	// Output:
	// a reuses
	// b spawns
	// c waits
	// d is refused
	// c runs next
	// a gpu is released at 14
}
