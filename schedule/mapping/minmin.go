package mapping

import (
	"cmp"
	"math"
	"slices"
)

// sortedMinMin is min-min for independent tasks. The pair of task and machine that
// ends first holds some cluster's shortest waiting task, so a step looks at one task a cluster.
func (in *instance) sortedMinMin() Schedule {
	b, runs := in.newPartial(), in.identical(in.topological)
	waiting := in.runsByTime(runs)
	// Each cluster's shortest waiting run and its time.
	head, seconds := make([]int32, in.clusters()), make([]float64, in.clusters())
	done := make([]bool, len(runs))
	advance := func(c int) {
		waiting[c] = waiting[c][slices.IndexFunc(waiting[c], func(run int32) bool { return !done[run] }):]
		head[c], seconds[c] = waiting[c][0], in.seconds(runs[waiting[c][0]][0], c)
	}
	for placed := range in.Tasks {
		best, bestEnd := 0, never
		for c, run := range head {
			if placed == 0 || done[run] {
				advance(c)
			}
			if end := b.availability[c].free + seconds[c]; end < bestEnd || end == bestEnd && head[c] < head[best] {
				best, bestEnd = c, end
			}
		}
		run := head[best]
		b.place(runs[run][0], b.chooseIn(best, runs[run][0], &noData, earliestEnd).Assignment)
		runs[run] = runs[run][1:]
		done[run] = len(runs[run]) == 0
	}
	return b.schedule
}

// runsByTime lists the runs for each cluster, shortest first and equal ones in order.
func (in *instance) runsByTime(runs [][]int) [][]int32 {
	const block = 8 // columns copied together, which is one cache line of a row
	lists := make([][]int32, in.clusters())
	columns := tabulate(block, func(int) []float64 { return make([]float64, len(runs)) })
	keys, spare := make([]uint64, len(runs)), make([]uint64, len(runs))
	for from := 0; from < len(lists); from += block {
		width := min(block, len(lists)-from)
		for i, run := range runs {
			for k, cell := range in.rows[in.row[run[0]]][from : from+width] {
				columns[k][i] = in.work[run[0]] * cell
			}
		}
		for k, times := range columns[:width] {
			lists[from+k] = rising(times, keys, spare)
		}
	}
	return lists
}

// rising lists the indices of times, least first and equal ones in order. A comparison sort
// would take most of min-min's time, so this is a radix sort on the times cut down to
// 32 bits, after which the few that became equal are put right. keys and spare are scratch space.
func rising(times []float64, keys, spare []uint64) []int32 {
	var counts [4][256]int32
	for i, seconds := range times {
		short := math.Float32bits(float32(seconds))
		keys[i] = uint64(short)<<32 | uint64(i)
		for digit := range counts {
			counts[digit][byte(short>>(8*digit))]++
		}
	}
	for digit := range counts {
		next, total := &counts[digit], int32(0)
		for value, count := range next {
			next[value], total = total, total+count
		}
		for _, key := range keys {
			value := byte(key >> (32 + 8*digit))
			spare[next[value]] = key
			next[value]++
		}
		keys, spare = spare, keys
	}
	order := make([]int32, len(keys))
	for from, to := 0, 0; from < len(keys); from = to {
		for ; to < len(keys) && keys[to]>>32 == keys[from]>>32; to++ {
			order[to] = int32(keys[to])
		}
		if to-from > 1 {
			slices.SortStableFunc(order[from:to], func(a, b int32) int { return cmp.Compare(times[a], times[b]) })
		}
	}
	return order
}
