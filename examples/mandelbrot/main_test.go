package main

import (
	"testing"

	"github.com/perfkit/perfkit/harness/worker"
)

func TestKnownPoints(t *testing.T) {
	t.Parallel()
	for c, want := range map[complex128]uint8{0: depth, -1: depth, 1i: depth, 1: 2, 3: 0} {
		if got := stepsToEscape(c); got != want {
			t.Errorf("%v escapes after %d steps, want %d", c, got, want)
		}
	}
}

func TestPicturesPassTheirOwnCheck(t *testing.T) {
	t.Parallel()
	for width := int64(1); width <= 640; width += 1 + width/64*37 {
		if err := picture(&worker.Call{Size: width}); err != nil {
			t.Errorf("width %d: %v", width, err)
		}
	}
}
