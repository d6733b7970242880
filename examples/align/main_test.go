package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/harness/worker"
)

func bases(text string) []byte {
	return []byte(strings.Map(func(letter rune) rune { return rune(strings.IndexRune("ACGT", letter)) }, text))
}

func TestKnownAlignments(t *testing.T) {
	t.Parallel()
	x := newIndex(bases("GATTACATTAC"))
	for read, want := range map[string][]int{
		"ATTAC": {1, 6}, "A": {1, 4, 6, 9}, "GATTACATTAC": {0}, "CG": nil, "AGAT": nil, "TTT": nil,
	} {
		if got := x.positions(x.search(bases(read))); !slices.Equal(got, want) {
			t.Errorf("%s is at %v, want %v", read, got, want)
		}
	}
}

func TestThreeReadsInFourAlignAndTheCheckFindsAMiss(t *testing.T) {
	t.Parallel()
	a, call := newAligner(), worker.Call{Size: 4000}
	if err := a.align(&call); err != nil {
		t.Fatal(err)
	}
	if found := call.Output.(int); found < 2850 || found > 3150 {
		t.Errorf("%d of 4000 reads aligned, want about 3000", found)
	}
	if a.check(make([]match, 100)) == nil {
		t.Error("no read was aligned, and the check passed")
	}
}
