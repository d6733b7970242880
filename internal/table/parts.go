package table

import (
	"cmp"
	"runtime"
	"sync"
)

// Part gathers what is wanted of some consecutive rows.
type Part interface{ Add(Row) error }

// InParts is [Table.Each] on all processors. It fills parts side by side, and hands them to merge one at a time,
// in the file's order. The error is the first in that order.
func InParts[P Part](t *Table, newPart func() P, merge func(P) error) error {
	type job struct {
		part P
		done chan error
	}
	var running sync.WaitGroup
	defer running.Wait()
	var queue []job
	finish := func(keep int) error {
		for ; len(queue) > keep; queue = queue[1:] {
			if err := <-queue[0].done; err != nil {
				return err
			}
			if err := merge(queue[0].part); err != nil {
				return err
			}
		}
		return nil
	}
	rows, readErr := t.ahead(), error(nil)
	for ; readErr == nil; rows, readErr = t.nextBlock() {
		j, own := job{newPart(), make(chan error, 1)}, rows
		running.Go(func() { j.done <- t.visit(own, j.part.Add) })
		queue = append(queue, j)
		if err := finish(4 * runtime.GOMAXPROCS(0)); err != nil {
			return err
		}
	}
	return cmp.Or(finish(0), unlessEOF(readErr))
}
