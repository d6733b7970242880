package main

import (
	"math"
	"testing"

	"github.com/perfkit/perfkit/harness/worker"
)

func TestAPairAttractsByTheInverseSquare(t *testing.T) {
	t.Parallel()
	before := []body{{mass: 8}, {position: vector{x: 2}, mass: 4}}
	after := make([]body, 2)
	step(before, after)
	for i, want := range []float64{1, -2} {
		if got := float64(after[i].velocity.x) / timeStep; math.Abs(got-want) > 1e-3 {
			t.Errorf("body %d accelerates by %g, want %g", i, got, want)
		}
	}
}

func TestStepsPassTheirOwnCheck(t *testing.T) {
	t.Parallel()
	for _, size := range []int64{1, 2, 64, 1000, 4096} {
		if err := simulate(&worker.Call{Size: size}); err != nil {
			t.Errorf("%d bodies: %v", size, err)
		}
	}
}

func TestTheCheckFindsAWrongBody(t *testing.T) {
	t.Parallel()
	for _, wrong := range []int{0, 1} { // one that is sampled, and one that only shows in the momentum
		before, after := cloud(64), make([]body, 64)
		step(before, after)
		after[wrong].velocity = vector{}
		if check(before, after) == nil {
			t.Errorf("body %d was not moved, and the check passed", wrong)
		}
	}
}
