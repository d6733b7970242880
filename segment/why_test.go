package segment

import "testing"

func TestWhyATargetLosesASize(t *testing.T) {
	t.Parallel()
	// Slow takes a second for each 1,000, and costs as much as fast at size 400.
	slow, fast := exact("slow", 1, 1, 0.001, 1e4, 10), exact("fast", 4, 1, 0.1, 1e4, 0.1)
	short := exact("short", 9, 1, 1, 10, 1)
	f := mustMake(t, Options{ObjectiveSeconds: 2}, slow, fast, short).Functions[0]
	for _, c := range []struct {
		target int
		size   int64
		want   string
	}{{0, 1000, "costs more"}, {0, 3000, "misses the deadline"}, {2, 100, "has not been measured enough"}} {
		if got := f.WhyNot(f.Targets[c.target], c.size); got != c.want {
			t.Errorf("at size %d, %s %s, want %q", c.size, f.Targets[c.target].Name, got, c.want)
		}
	}
}
