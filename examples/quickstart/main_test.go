package main

import (
	"reflect"
	"testing"
)

func TestAKnownTurn(t *testing.T) {
	t.Parallel()
	want := photo{2, 3, []uint32{4, 1, 5, 2, 6, 3}}
	if got := testCard(6).turned(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFourTurnsChangeNothing(t *testing.T) {
	t.Parallel()
	for pixels := 1; pixels < 200_000; pixels = 3*pixels + 1 {
		if card := testCard(pixels); !reflect.DeepEqual(card.turned().turned().turned().turned(), card) {
			t.Errorf("a photo of %d pixels changed", pixels)
		}
	}
}
