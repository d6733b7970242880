package mapping_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/schedule/mapping"
)

// This file holds the algorithms as textbooks state them, machine by machine,
// and the random problems on which the real ones must agree with them.

var never = math.Inf(1)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 7)) }

// randomProblem has identical, ties, tasks that take no time, cells that cannot run, empty clusters and queues.
// In half of the problems all times are small whole numbers, so that ties are common and exact.
func randomProblem(random *rand.Rand, mostTasks, mostClusters, mostMachines int) *mapping.Problem {
	whole := random.IntN(2) == 0
	draw := func() float64 {
		if whole {
			return float64(1 + random.IntN(8))
		}
		return math.Exp(1.5 * random.NormFloat64())
	}
	sometimes := func(oneIn int, value float64) float64 {
		if random.IntN(oneIn) == 0 {
			return value
		}
		return 0
	}
	p, queues := &mapping.Problem{}, sometimes(3, 1)
	for c := range 1 + random.IntN(mostClusters) {
		p.Clusters = append(p.Clusters, mapping.Cluster{
			Name: fmt.Sprint("c", c), Type: c, Machines: max(random.IntN(mostMachines+1), 1-c, random.IntN(2)),
			Speed: sometimes(4, 2), Wait: queues * sometimes(2, draw()), Grant: random.IntN(3),
		})
	}
	tasks := 1 + random.IntN(mostTasks)
	for range 1 + random.IntN(tasks) {
		row := make([]float64, len(p.Clusters))
		for c := range row {
			row[c] = draw() + sometimes(6, never)
		}
		if c := random.IntN(len(row)); p.Clusters[c].Machines > 0 {
			row[c] = draw()
		} else {
			row[0] = draw()
		}
		p.Seconds = append(p.Seconds, row)
	}
	for t := range tasks {
		task := mapping.Task{
			Type: random.IntN(len(p.Seconds)),
			Work: cmp.Or(sometimes(3, draw()), 1) * (1 - sometimes(15, 1)),
		}
		if t > 0 && random.IntN(3) == 0 {
			task = p.Tasks[t-1]
		}
		task.Name = fmt.Sprint("t", t)
		p.Tasks = append(p.Tasks, task)
	}
	if random.IntN(3) > 0 {
		p.Network = mapping.Network{Bandwidth: 1, ClusterBandwidth: sometimes(2, 4), Latency: sometimes(3, 1)}
		label, density := random.Perm(tasks), 1+random.IntN(4)
		for to := range tasks {
			for from := range to {
				if random.IntN(tasks) < density {
					p.Edges = append(p.Edges, mapping.Edge{From: label[from], To: label[to], Bytes: sometimes(2, draw())})
				}
			}
		}
	}
	return p
}

// textbook is a schedule in the making, with nothing indexed or cached.
type textbook struct {
	*mapping.Problem
	places   []mapping.Place
	schedule mapping.Schedule
	placed   []bool
}

func newTextbook(p *mapping.Problem) *textbook {
	return &textbook{p, p.Places(), make(mapping.Schedule, len(p.Tasks)), make([]bool, len(p.Tasks))}
}

func (b *textbook) seconds(t, m int) float64 {
	cluster := b.Clusters[b.places[m].Cluster]
	cell := b.Seconds[b.Tasks[t].Type][cluster.Type] / cmp.Or(cluster.Speed, 1)
	if cell == never {
		return never
	}
	return float64(b.Tasks[t].Work * cell)
}

func (b *textbook) far(e mapping.Edge) float64 {
	return b.Network.Latency + e.Bytes/b.Network.Bandwidth
}

// earliestOn is the earliest time for task t on machine m.
func (b *textbook) earliestOn(t, m int, inserting bool) mapping.Assignment {
	cluster, seconds := b.Clusters[b.places[m].Cluster], b.seconds(t, m)
	start := cluster.Wait
	if cluster.Grant > 0 {
		start *= float64(1 + b.places[m].Index/cluster.Grant)
	}
	for _, e := range b.Edges {
		switch parent := b.schedule[e.From]; {
		case e.To != t:
		case parent.Machine == m:
			start = max(start, parent.End)
		case b.places[parent.Machine].Cluster == b.places[m].Cluster:
			start = max(start, parent.End+e.Bytes/cmp.Or(b.Network.ClusterBandwidth, b.Network.Bandwidth))
		default:
			start = max(start, parent.End+b.far(e))
		}
	}
	for moved := true; moved; {
		moved = false
		for u, a := range b.schedule {
			if b.placed[u] && a.Machine == m && a.End > start && (!inserting || a.Start < start+seconds) {
				start, moved = a.End, true
			}
		}
	}
	return mapping.Assignment{Machine: m, Start: start, End: start + seconds}
}

// offers lists the machines that can run task t, best first.
func (b *textbook) offers(t int, inserting bool, compare func(x, y mapping.Assignment) int) []mapping.Assignment {
	var all []mapping.Assignment
	for m := range b.places {
		if a := b.earliestOn(t, m, inserting); a.End != never {
			all = append(all, a)
		}
	}
	slices.SortStableFunc(all, compare)
	return all
}

func byEnd(x, y mapping.Assignment) int   { return cmp.Compare(x.End, y.End) }
func byStart(x, y mapping.Assignment) int { return cmp.Compare(x.Start, y.Start) }

func (b *textbook) ready() []int {
	var ready []int
	for t := range b.Tasks {
		if !b.placed[t] &&
			!slices.ContainsFunc(b.Edges, func(e mapping.Edge) bool { return e.To == t && !b.placed[e.From] }) {
			ready = append(ready, t)
		}
	}
	return ready
}

func (b *textbook) list(
	priority func(t int) float64,
	inserting bool,
	compare func(x, y mapping.Assignment) int,
) mapping.Schedule {
	for range b.Tasks {
		t := slices.MaxFunc(b.ready(), func(s, t int) int { return cmp.Compare(priority(s), priority(t)) })
		b.schedule[t], b.placed[t] = b.offers(t, inserting, compare)[0], true
	}
	return b.schedule
}

func (b *textbook) rank(t int) float64 {
	sum, machines, below := 0.0, 0.0, 0.0
	for m := range b.places {
		if seconds := b.seconds(t, m); seconds != never {
			sum, machines = sum+seconds, machines+1
		}
	}
	for _, e := range b.Edges {
		if e.From == t {
			below = max(below, b.far(e)+b.rank(e.To))
		}
	}
	return sum/machines + below
}

func (b *textbook) batch(urgency func(offers []mapping.Assignment) float64) mapping.Schedule {
	for level := b.ready(); len(level) > 0; level = b.ready() {
		for len(level) > 0 {
			t := slices.MaxFunc(level, func(s, t int) int {
				return cmp.Compare(urgency(b.offers(s, false, byEnd)), urgency(b.offers(t, false, byEnd)))
			})
			b.schedule[t], b.placed[t] = b.offers(t, false, byEnd)[0], true
			level = slices.DeleteFunc(level, func(s int) bool { return s == t })
		}
	}
	return b.schedule
}

// optimum tries every ready task on every machine, and returns the least makespan below best.
func (b *textbook) optimum(lastStart, best float64) float64 {
	ready := b.ready()
	if len(ready) == 0 {
		return b.schedule.Makespan()
	}
	for _, t := range ready {
		for m := range b.places {
			// Every schedule can be built in the order of its starts.
			if a := b.earliestOn(t, m, false); a.End < best && a.Start >= lastStart {
				b.schedule[t], b.placed[t] = a, true
				best = min(best, b.optimum(a.Start, best))
				b.schedule[t], b.placed[t] = mapping.Assignment{}, false
			}
		}
	}
	return best
}

// textbookMinMin is the usual triple loop over a plain matrix. It returns the makespan.
func textbookMinMin(seconds [][]float64) float64 {
	free, waiting := make([]float64, len(seconds[0])), slices.Clone(seconds)
	for len(waiting) > 0 {
		task, machine, end := 0, 0, never
		for t, row := range waiting {
			for m, at := range free[:len(row)] {
				if at+row[m] < end {
					task, machine, end = t, m, at+row[m]
				}
			}
		}
		free[machine], waiting = end, slices.Delete(waiting, task, task+1)
	}
	return slices.Max(free)
}

// fromMatrix has a task for each row and a machine for each column.
func fromMatrix(seconds [][]float64) *mapping.Problem {
	p := &mapping.Problem{Seconds: seconds}
	for t := range seconds {
		p.Tasks = append(p.Tasks, mapping.Task{Name: fmt.Sprint("t", t), Type: t, Work: 1})
	}
	for c := range seconds[0] {
		p.Clusters = append(p.Clusters, mapping.Cluster{Name: fmt.Sprint("c", c), Type: c, Machines: 1})
	}
	return p
}
