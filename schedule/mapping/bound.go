package mapping

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/queue"
)

// lowerBound is a makespan that no schedule beats: the largest of the longest
// path, the priced work in a window of time, and the rounds that whole tasks need.
func (m *relaxation) lowerBound() float64 {
	least := list.Map(m.rows, func(row []float64) float64 { return cheapest(row, m.prices) })
	m.cost = tabulate(len(m.Tasks), func(t int) float64 { return m.work[t] * least[m.row[t]] })
	heads, ends := m.earliestTimes(m.cost, m.prices)
	tails, toGo := m.reversed().earliestTimes(m.cost, m.prices)
	m.tails = tails
	bound := max(m.windowBound(heads, tails), m.roundsBound(heads, tails))
	for t := range m.Tasks {
		bound = max(bound, ends[t]+tails[t], heads[t]+toGo[t])
	}
	m.effort += 20 * m.passEffort()
	return bound
}

// mostPathCells limits the table in which earliestTimes follows each path from cluster to cluster.
const mostPathCells = 1 << 23

// earliestTimes returns for each task a time before which it cannot start, and one before which it cannot end.
func (in *instance) earliestTimes(cost, prices []float64) (heads, ends []float64) {
	heads, ends = make([]float64, len(in.Tasks)), make([]float64, len(in.Tasks))
	s := in.newSupply(prices)
	var endIn [][]float64 // by task and cluster
	if !in.independent() && (len(in.Tasks)+len(in.Edges))*in.clusters() <= mostPathCells {
		endIn = make([][]float64, len(in.Tasks))
	}
	for _, t := range in.topological {
		if len(in.parents[t]) > 0 {
			first, total := never, 0.0
			for _, l := range in.parents[t] {
				first, total = min(first, heads[l.task]), total+cost[l.task]
			}
			heads[t] = max(in.dataReady(t, first, ends), s.reaches(s.until(first)+total))
		}
		if endIn == nil {
			ends[t] = in.soonestEnd(t, heads[t])
			continue
		}
		endIn[t] = tabulate(in.clusters(), func(c int) float64 {
			start := later(heads[t], in.release[in.first[c]])
			for _, l := range in.parents[t] {
				start = later(start, min(endIn[l.task][c], ends[l.task]+l.far))
			}
			return start + in.seconds(t, c)
		})
		ends[t] = slices.Min(endIn[t])
	}
	return heads, ends
}

// dataReady is the least time by which task t has all its data, if no parent starts before first.
//
// Take the parents in falling order of when their data could arrive from another
// machine. In any schedule some first k of them share the task's machine, so they
// run one after another, and the next one's data must travel.
func (in *instance) dataReady(t int, first float64, ends []float64) float64 {
	parents := slices.Clone(in.parents[t])
	slices.SortFunc(parents, func(a, b link) int { return cmp.Compare(ends[b.task]+b.near, ends[a.task]+a.near) })
	least, lastEnd, serial := never, 0.0, first
	for _, l := range parents {
		least = min(least, max(lastEnd, serial, ends[l.task]+l.near))
		lastEnd, serial = max(lastEnd, ends[l.task]), serial+in.fastest[l.task]
	}
	return min(least, max(lastEnd, serial))
}

// soonestEnd is when task t ends if it is ready at a time and has the machines to itself.
func (in *instance) soonestEnd(t int, ready float64) float64 {
	if ready >= in.longestWait {
		return ready + in.fastest[t]
	}
	end := never
	for c := range in.clusters() {
		end = min(end, later(ready, in.release[in.first[c]])+in.seconds(t, c))
	}
	return end
}

// windowBound is the head-and-tail bound at the dual prices. For the tasks whose heads are at least h
// and whose tails at least q, the makespan is at least supply⁻¹(supply(h) + Σ cost) + q.
func (m *relaxation) windowBound(heads, tails []float64) float64 {
	s, cost := m.newSupply(m.prices), m.cost
	if m.independent() {
		return s.reaches(floats.Sum(cost))
	}
	starts := slices.Compact(slices.Sorted(slices.Values(heads)))
	byTail := descending(tails)
	tries := max(2_000_000/len(cost), 8)
	bound := 0.0
	// The early starts matter most, so the stride grows.
	for i := 0; i < len(starts); i += 1 + 8*i/tries {
		value := s.until(starts[i])
		for _, t := range byTail {
			if heads[t] >= starts[i] {
				value += cost[t]
				bound = later(bound, s.reaches(value)+tails[t])
			}
		}
	}
	return bound
}

// roundsBound uses that a task cannot be split. Of a row's k longest tasks some
// machine must run several, and takes at least as long as for that many of the shortest of them.
func (in *instance) roundsBound(heads, tails []float64) float64 {
	byRow := make([][]int, len(in.rows))
	for _, t := range descending(in.work) {
		byRow[in.row[t]] = append(byRow[in.row[t]], t)
	}
	bound := 0.0
	tries := max(200_000/(len(in.Tasks)+len(in.rows)*in.clusters()), 1)
	for _, tasks := range byRow {
		head, tail, tried := never, never, 0
		for k, t := range tasks {
			head, tail = min(head, heads[t]), min(tail, tails[t])
			// The best places to cut are where the tasks get much shorter.
			if k > 0 && (k+1 == len(tasks) || k > tried+8*tried/tries || in.work[tasks[k+1]] < in.work[t]/2) {
				bound, tried = max(bound, head+in.lastRound(tasks[:k+1])+tail), k
			}
		}
	}
	return bound
}

// lastRound is the least time in which the machines have room for tasks of one row, given longest first,
// if each machine could have the shortest of them. Queue waits, left out here, only add to it.
func (in *instance) lastRound(tasks []int) float64 {
	row := in.rows[in.row[tasks[0]]]
	rounds, work := make([]int, len(row)), make([]float64, len(row))
	var next queue.Heap
	addRound := func(c int) {
		rounds[c]++
		work[c] += in.work[tasks[len(tasks)-rounds[c]]]
		next.Push(c, work[c]*row[c])
	}
	for c := range row {
		addRound(c)
	}
	for left := len(tasks); ; {
		round := next.Pop()
		left -= in.machinesIn(round.ID)
		if left <= 0 {
			return round.Key
		}
		addRound(round.ID)
	}
}
