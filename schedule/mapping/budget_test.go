package mapping

import (
	"testing"
	"time"
)

func TestClockIsOnlyABackstop(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		elapsed                time.Duration
		repeatable, cutByClock bool
	}{{20 * time.Minute, false, false}, {2 * time.Hour, false, true}, {2 * time.Hour, true, false}} {
		b := newBudget(time.Hour, test.repeatable)
		b.start, b.spent = b.start.Add(-test.elapsed), b.effort/4
		want := 0.25
		if test.cutByClock {
			want = 1
		}
		if got := b.progress(); got != want || b.cutByClock != test.cutByClock {
			t.Errorf("%+v: progress %v, cutByClock %v", test, got, b.cutByClock)
		}
	}
}
