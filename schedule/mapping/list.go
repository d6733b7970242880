package mapping

import (
	"cmp"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/queue"
)

// List scheduling: put the tasks in order, then give each the place that a rule ranks best. OLB, MET and MCT are
// those of Braun et al., "A Comparison of Eleven Static Heuristics for Mapping a Class of Independent Tasks…" (2001).

func (in *instance) olb() Schedule { return in.newPartial().placeAll(in.topological, firstIdle) }
func (in *instance) met() Schedule { return in.newPartial().placeAll(in.topological, leastTime) }
func (in *instance) mct() Schedule { return in.newPartial().placeAll(in.topological, earliestEnd) }

// heft follows Topcuoglu, Hariri and Wu, "Performance-Effective and Low-Complexity Task Scheduling…" (2002).
func (in *instance) heft() Schedule {
	return in.newPartialWithGaps().placeAll(in.rankOrder(in.meanSeconds()), earliestEnd)
}

// rankOrder puts first the tasks with the longest way to go.
func (in *instance) rankOrder(seconds []float64) []int {
	ranks := in.upwardRanks(seconds)
	return in.orderBy(func(t int) float64 { return -ranks[t] })
}

// mcp is the modified critical path of Wu and Gajski, "Hypertool" (1990). It orders tasks by their
// latest possible start, which is by falling rank, and equal ones by their children's.
func (in *instance) mcp() Schedule {
	ranks := in.upwardRanks(in.meanSeconds())
	urgency := tabulate(len(ranks), func(t int) []float64 {
		keys := append(list.Map(in.children[t], func(child link) float64 { return -ranks[child.task] }), -ranks[t])
		slices.Sort(keys)
		return keys
	})
	sorted := indices(len(ranks))
	slices.SortFunc(sorted, func(a, b int) int { return cmp.Or(slices.Compare(urgency[a], urgency[b]), a-b) })
	position := positions(sorted)
	order := in.orderBy(func(t int) float64 { return float64(position[t]) })
	return in.newPartialWithGaps().placeAll(order, earliestStart)
}

// greedy takes the tasks as their parents finish, as a scheduler without foresight would.
func (in *instance) greedy() Schedule {
	b := in.newPartial()
	parentsEnd := func(t int) (end float64) {
		for _, parent := range in.parents[t] {
			end = max(end, b.schedule[parent.task].End)
		}
		return end
	}
	in.walk(parentsEnd, func(t int) { b.placeBest(t, earliestStart) })
	return b.schedule
}

// byCluster maps a level at a time, and within it a task type at a time, longest tasks first.
func (in *instance) byCluster() Schedule {
	b, mean := in.newPartial(), in.meanSeconds()
	for _, level := range in.levels() {
		slices.SortStableFunc(level, func(s, t int) int { return cmp.Or(in.row[s]-in.row[t], cmp.Compare(mean[t], mean[s])) })
		for _, tasks := range runsOf(level, func(s, t int) bool { return in.row[s] == in.row[t] }) {
			b.dealToClusters(tasks)
		}
	}
	return b.schedule
}

// dealToClusters treats tasks of one type as alike, with their mean work and mean
// arrival. Each goes to the cluster whose current round of tasks would end first.
func (b *partial) dealToClusters(tasks []int) {
	share := 1 / float64(len(tasks))
	work, ready, head := 0.0, 0.0, map[int]float64{} // head: how much sooner a cluster has the data
	arrivals := list.Map(tasks, b.arrival)
	for i, a := range arrivals {
		work, ready = work+share*b.work[tasks[i]], ready+share*a.elsewhere
		head[a.cluster] += share * (a.elsewhere - a.inCluster)
	}
	row := b.rows[b.row[tasks[0]]]
	roundEnd := func(c int) float64 { return later(ready-head[c], b.availability[c].free) + work*row[c] }
	var clusters queue.Heap
	for c, seconds := range row {
		if seconds != never {
			clusters.Push(c, roundEnd(c))
		}
	}
	for i, t := range tasks {
		c := clusters.Pop().ID
		b.place(t, b.chooseIn(c, t, &arrivals[i], earliestEnd).Assignment)
		clusters.Push(c, roundEnd(c))
	}
}

// runsOf cuts tasks wherever two neighbours are not alike.
func runsOf(tasks []int, alike func(s, t int) bool) (runs [][]int) {
	from := 0
	for i := 1; i <= len(tasks); i++ {
		if i == len(tasks) || !alike(tasks[i-1], tasks[i]) {
			runs, from = append(runs, tasks[from:i]), i
		}
	}
	return runs
}
