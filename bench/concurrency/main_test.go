package main

import (
	"math"
	"testing"
)

// The server sleeps for long enough that a busy machine changes little, and both sides are timed on the same one.
func TestLatencyOnARealServerWithKnownSlots(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes too long for -short")
	}
	points, err := trial{Root: "../..", Slots: 6, Base: "40ms", Unit: "10us", Budget: "40s", Calls: 12}.run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range points {
		if math.Abs(p.miss()) > 0.1 {
			t.Errorf("size %d with %d in flight took %g s, and %g s was predicted",
				p.Seen.Size, p.Concurrency, p.Seen.Latency.Mean, p.Seconds)
		}
	}
}
