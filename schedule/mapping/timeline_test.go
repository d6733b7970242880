package mapping

import (
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfkit/perfkit/internal/testkit"
)

// Whole numbers make many starts equal, and many tasks fill their gap exactly.
func TestTimelineFindsWhatTryingEachMachineDoes(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		release := tabulate(1+random.IntN(20), func(int) float64 { return float64(random.IntN(3)) })
		c := newTimeline(release)
		for range 400 {
			ready, seconds := float64(random.IntN(100)), float64(1+random.IntN(9))
			wantMachine, want := 0, never
			for k := range release {
				if start := c.startOn(k, ready, seconds); start < want {
					wantMachine, want = k, start
				}
			}
			k, start := c.earliest(ready, seconds)
			if k != wantMachine || start != want {
				t.Fatalf("it starts at %g on machine %d, want %g on %d", start, k, want, wantMachine)
			}
			c.book(k, start, start+seconds, 0.5)
		}
	})
}
