package parallel_test

import (
	"slices"
	"testing"

	"github.com/perfkit/perfkit/examples/parallel"
)

func TestEveryIndexIsVisitedOnce(t *testing.T) {
	t.Parallel()
	for _, n := range []int{0, 1, 7, 8, 9, 1000} {
		visits := make([]int, n)
		parallel.For(n, 8, func(from, to int) {
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		if !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Errorf("n = %d: visits %v", n, visits)
		}
	}
}
