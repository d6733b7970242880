package mapping

import (
	"testing"
	"time"
)

func TestClockIsOnlyABackstop(t *testing.T) {
	for _, test := range []struct {
		elapsed            time.Duration
		clockless, hurried bool
	}{{20 * time.Minute, false, false}, {2 * time.Hour, false, true}, {2 * time.Hour, true, false}} {
		b := newBudget(time.Hour, test.clockless)
		b.start, b.spent = b.start.Add(-test.elapsed), b.effort/4
		want := 0.25
		if test.hurried {
			want = 1
		}
		if got := b.progress(); got != want || b.hurried != test.hurried {
			t.Errorf("%+v: progress %v, hurried %v", test, got, b.hurried)
		}
	}
}
