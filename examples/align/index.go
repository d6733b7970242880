package main

import (
	"bytes"
	"math/bits"
	"slices"
)

// index is an FM-index: the Burrows-Wheeler transform of a reference, with running counts.
// A base is a byte from 0 to 3. A row is one suffix of the reference, in sorted order.
type index struct {
	blocks []block
	starts []int32 // where in the reference each row's suffix starts
}

// block covers 64 rows of the transform.
type block struct {
	rank [4]uint32 // the row that the block's first occurrence of each base leads to
	has  [4]uint64 // a bit for each row that the base precedes
}

// match is the rows whose suffixes begin with a read. It is empty if the read is nowhere.
type match struct{ from, to uint32 }

func newIndex(reference []byte) *index {
	rows := len(reference) + 1 // the empty suffix is row 0
	x := &index{blocks: make([]block, rows/64+1), starts: make([]int32, rows)}
	for i := range x.starts {
		x.starts[i] = int32(i)
	}
	slices.SortFunc(x.starts, func(a, b int32) int { return bytes.Compare(reference[a:], reference[b:]) })
	for row, start := range x.starts {
		if start > 0 {
			x.blocks[row/64].has[reference[start-1]] |= 1 << (row % 64)
		}
	}
	rank := 1
	for base := range 4 {
		for i := range x.blocks {
			x.blocks[i].rank[base] = uint32(rank)
			rank += bits.OnesCount64(x.blocks[i].has[base])
		}
	}
	return x
}

// search narrows the rows by one base at a time, from the end of the read.
func (x *index) search(read []byte) match {
	rows := match{0, uint32(len(x.starts))}
	for i := len(read) - 1; i >= 0 && rows.from < rows.to; i-- {
		rows = match{x.prepend(read[i], rows.from), x.prepend(read[i], rows.to)}
	}
	return rows
}

func (x *index) prepend(base byte, row uint32) uint32 {
	b := &x.blocks[row/64]
	return b.rank[base] + uint32(bits.OnesCount64(b.has[base]&(1<<(row%64)-1)))
}

// positions returns, in order, where in the reference a match starts.
func (x *index) positions(m match) []int {
	var all []int
	for _, start := range x.starts[m.from:m.to] {
		all = append(all, int(start))
	}
	slices.Sort(all)
	return all
}
