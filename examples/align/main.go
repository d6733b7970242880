// Align is a worker that finds where DNA reads occur exactly in a reference. Its size is the number of reads.
//
// The reference is random and is indexed once, at start-up. rtl/ holds the same search as a circuit.
package main

import (
	"fmt"
	"index/suffixarray"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/examples/parallel"
	"github.com/perfkit/perfkit/harness/worker"
)

const (
	referenceLength = 1 << 17
	readLength      = 64
)

type aligner struct {
	random    *rand.Rand
	reference []byte
	index     *index
	oracle    *suffixarray.Index // another algorithm, to check against
	reads     [][readLength]byte // grows to the largest size asked for
}

func main() { worker.Serve(newAligner().align) }

func newAligner() *aligner {
	a := &aligner{random: rand.New(rand.NewPCG(1, 1)), reference: make([]byte, referenceLength)}
	for i := range a.reference {
		a.reference[i] = byte(a.random.IntN(4))
	}
	a.index, a.oracle = newIndex(a.reference), suffixarray.New(a.reference)
	return a
}

func (a *aligner) align(call *worker.Call) error {
	a.reads = slices.Grow(a.reads, max(0, int(call.Size)-len(a.reads)))
	for len(a.reads) < int(call.Size) {
		a.reads = append(a.reads, a.newRead())
	}
	matches := make([]match, call.Size)
	call.Time(func() {
		const readsAtATime = 64
		parallel.For(len(matches), readsAtATime, func(from, to int) {
			for i := from; i < to; i++ {
				matches[i] = a.index.search(a.reads[i][:])
			}
		})
	})
	found := 0
	for _, m := range matches {
		found += int(min(1, m.to-m.from))
	}
	call.Output = found
	return a.check(matches)
}

// newRead copies a piece of the reference. One read in four has a wrong base, as from a sequencer.
func (a *aligner) newRead() (read [readLength]byte) {
	copy(read[:], a.reference[a.random.IntN(referenceLength-readLength):])
	if a.random.IntN(4) == 0 {
		read[a.random.IntN(readLength)] ^= 1
	}
	return read
}

// check looks up a sample of the reads in the standard library's suffix array.
func (a *aligner) check(matches []match) error {
	const sampled = 256
	for i := 0; i < len(matches); i += 1 + len(matches)/sampled {
		want := a.oracle.Lookup(a.reads[i][:], -1)
		slices.Sort(want)
		if got := a.index.positions(matches[i]); !slices.Equal(got, want) {
			return fmt.Errorf("read %d aligned at %v, and is at %v", i, got, want)
		}
	}
	return nil
}
