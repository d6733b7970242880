package mapping

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/input"
)

// Batch-mode heuristics: of all tasks in a level, place the most urgent where it ends soonest, until none is left.
// With C₁ and C₂ a task's two earliest ends, its urgency is −C₁ in min-min, C₁ in max-min and C₂ − C₁ in sufferage.
// See Maheswaran et al., "Dynamic Mapping of a Class of Independent Tasks onto Heterogeneous Computing Systems" (1999).

// urgency names what makes a task the next to be placed.
type urgency int

const (
	endsFirst urgency = iota // min-min
	endsLast                 // max-min
	losesMost                // sufferage
)

func (in *instance) minMin() Schedule {
	if in.independent() {
		return in.sortedMinMin()
	}
	return in.batch(endsFirst)
}

func (in *instance) maxMin() Schedule    { return in.batch(endsLast) }
func (in *instance) sufferage() Schedule { return in.batch(losesMost) }

func (in *instance) topDown() Schedule {
	three := []Schedule{in.minMin(), in.maxMin(), in.sufferage()}
	return slices.MinFunc(three, func(a, b Schedule) int { return cmp.Compare(a.Makespan(), b.Makespan()) })
}

// identical cuts a level into runs of tasks that no algorithm can tell apart.
func (in *instance) identical(level []int) [][]int {
	return runsOf(level, func(s, t int) bool {
		return in.row[s] == in.row[t] && in.work[s] == in.work[t] && slices.Equal(in.parents[s], in.parents[t])
	})
}

// candidate is a run of identical tasks that wait to be placed. Machines only get busier, so after
// one scan of all clusters its best two are enough to follow until others may have caught up.
type candidate struct {
	tasks         []int
	arrival       arrival
	first, second int     // the clusters with the earliest ends at that scan; second may be -1
	others        float64 // no other cluster offers an earlier end
}

// batchMapper holds the candidates of one level.
type batchMapper struct {
	*partial
	urgency     urgency
	secondFree  []float64 // by cluster: when its second machine to be free is
	candidates  []*candidate
	upperBounds []float64 // each candidate's urgency is at most this
}

func (in *instance) batch(u urgency) Schedule {
	b := batchMapper{partial: in.newPartial(), urgency: u}
	b.secondFree = tabulate(in.clusters(), func(c int) float64 { return b.timelines[c].secondFree() })
	for _, level := range in.levels() {
		for _, tasks := range in.identical(level) {
			c := &candidate{tasks: tasks, arrival: b.arrival(tasks[0])}
			b.candidates, b.upperBounds = append(b.candidates, c), append(b.upperBounds, b.scan(c))
		}
		for range level {
			b.assign(b.mostUrgent())
		}
	}
	return b.schedule
}

func (b *batchMapper) assign(at int) {
	c := b.candidates[at]
	place := b.choose(c.tasks[0], &c.arrival, earliestEnd)
	b.place(c.tasks[0], place)
	c.tasks = c.tasks[1:]
	if len(c.tasks) == 0 {
		b.candidates, b.upperBounds = slices.Delete(b.candidates, at, at+1), slices.Delete(b.upperBounds, at, at+1)
	}
	cluster := b.clusterOf[place.Machine]
	b.secondFree[cluster] = b.timelines[cluster].secondFree()
	for at, c := range b.candidates {
		if c.first == cluster || c.second == cluster {
			b.upperBounds[at], _ = b.upperBound(c)
		}
	}
}

// mostUrgent scans again only for the candidates whose upper bound says that they could win.
func (b *batchMapper) mostUrgent() int {
	refresh := func(at int) {
		if _, exact := b.upperBound(b.candidates[at]); !exact {
			b.upperBounds[at] = b.scan(b.candidates[at])
		}
	}
	best := floats.MaxIdx(b.upperBounds)
	refresh(best)
	beats := func(at int) bool {
		return b.upperBounds[at] > b.upperBounds[best] || b.upperBounds[at] == b.upperBounds[best] && at < best
	}
	for at := range b.upperBounds {
		if beats(at) {
			refresh(at)
			if beats(at) {
				best = at
			}
		}
	}
	return best
}

// scan goes through all clusters for a candidate, and returns its urgency.
func (b *batchMapper) scan(c *candidate) float64 {
	t, a := c.tasks[0], &c.arrival
	work, row := b.work[t], b.rows[b.row[t]]
	first, second, others := never, never, never
	c.first, c.second = -1, -1
	for cluster, open := 0, b.availability[:len(row)]; cluster < len(row); cluster++ {
		end := later(a.elsewhere, open[cluster].free) + float64(work*row[cluster])
		if cluster == a.cluster {
			end, _ = b.twoEnds(c, cluster)
		}
		switch {
		case end >= others:
		case end < first:
			first, second, others, c.first, c.second = end, first, second, cluster, c.first
		case end < second:
			second, others, c.second = end, second, cluster
		default:
			others = end
		}
	}
	c.others = others
	urgency, _ := b.upperBound(c)
	return urgency
}

// upperBound returns the most that a candidate's urgency can be, and whether it is just that.
func (b *batchMapper) upperBound(c *candidate) (urgency float64, exact bool) {
	best, next := b.twoEnds(c, c.first)
	if c.second >= 0 {
		otherBest, otherNext := b.twoEnds(c, c.second)
		best, next = min(best, otherBest), min(later(best, otherBest), next, otherNext)
	}
	switch b.urgency {
	case endsFirst:
		return -min(best, c.others), best <= c.others
	case endsLast:
		return best, best <= c.others
	}
	return next - min(best, c.others), next <= c.others
}

// twoEnds returns when a candidate's task would end on the best two machines of a cluster.
func (b *batchMapper) twoEnds(c *candidate, cluster int) (best, next float64) {
	a, free := &c.arrival, b.availability[cluster].free
	best, next = later(a.in(cluster), free), later(a.in(cluster), b.secondFree[cluster])
	if cluster == a.cluster && a.machine >= 0 {
		homeFree := b.timelines[cluster].freeAt(a.machine - b.first[cluster])
		if home := later(a.onMachine, homeFree); home < best {
			if homeFree > free {
				next = best
			}
			best = home
		}
	}
	seconds := b.seconds(c.tasks[0], cluster)
	return best + seconds, next + seconds
}

// maxBatch limits tasks × different tasks in one level for min-min on a workflow, max-min,
// sufferage and top-down, each of whose steps looks at every different task that waits.
const maxBatch = 1 << 30

func (in *instance) checkBatch(a Algorithm) error {
	if a != MaxMin && a != Sufferage && a != TopDown && (a != MinMin || in.independent()) {
		return nil
	}
	for _, level := range in.levels() {
		if len(level)*len(in.identical(level)) > maxBatch {
			return input.Errorf("%d tasks side by side are too many for %s, whose time grows with their square: use %s or %s",
				len(level), a, HEFT, Search)
		}
	}
	return nil
}
