package main

import (
	"math"
	"testing"

	"github.com/perfkit/perfkit/harness/worker"
)

func TestAFirstClickGivesTheMomentsOfATruncatedGaussian(t *testing.T) {
	t.Parallel()
	b := prior()
	b.update(impression{weights: [features]uint8{0, 1, 2, 3, 4, 5, 6, 7}, clicked: true})
	// The total variance is 1 + 8 × 0.25 = 3, and a half-normal has mean √(2/π).
	mean, variance := 0.25*math.Sqrt(2/math.Pi/3), 0.25*(1-0.25/3*2/math.Pi)
	if math.Abs(b[0].mean-mean) > 1e-12 || math.Abs(b[0].variance-variance) > 1e-12 || b[8] != prior()[8] {
		t.Errorf("got %v and %v, want {%g %g} and the prior", b[0], b[8], mean, variance)
	}
}

func TestTrainingPassesItsOwnCheckAndNoTrainingFails(t *testing.T) {
	t.Parallel()
	a := newAudience()
	for size := int64(1); size <= 2<<20; size *= 2 {
		if err := a.learn(&worker.Call{Size: size}); err != nil {
			t.Errorf("%d impressions: %v", size, err)
		}
	}
	if untrained := prior(); a.check(&untrained, 1024) == nil {
		t.Error("the prior passed the check")
	}
}
