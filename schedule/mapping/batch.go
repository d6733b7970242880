package mapping

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/input"
)

// Batch heuristics: of all tasks whose parents are mapped, place the most urgent
// where it ends soonest, until none is left; then take the next level.

// urgency names what makes a task the next to be placed.
type urgency int

const (
	endsFirst urgency = iota // min-min
	endsLast                 // max-min
	losesMost                // sufferage: the gap between its two best machines
)

func (in *instance) minMin() Schedule {
	if in.independent() {
		return in.sortedMinMin()
	}
	return in.batch(endsFirst)
}

func (in *instance) maxMin() Schedule    { return in.batch(endsLast) }
func (in *instance) sufferage() Schedule { return in.batch(losesMost) }

func (in *instance) topDown() Schedule { return shortest(in.minMin(), in.maxMin(), in.sufferage()) }

// shortest returns the first schedule with the least makespan.
func shortest(schedules ...Schedule) Schedule {
	best := schedules[0]
	for _, s := range schedules[1:] {
		if s.Makespan() < best.Makespan() {
			best = s
		}
	}
	return best
}

// twins cuts a level into runs of tasks that no algorithm can tell apart.
func (in *instance) twins(level []int) [][]int {
	return runsOf(level, func(s, t int) bool {
		return in.row[s] == in.row[t] && in.work[s] == in.work[t] && slices.Equal(in.parents[s], in.parents[t])
	})
}

// claim is a run of twins that wait to be placed. Machines only get busier, so after
// one look at all clusters its best two are enough to follow until others may have caught up.
type claim struct {
	tasks         []int
	arrival       arrival
	first, second int     // the clusters with the earliest ends at that look; second may be -1
	others        float64 // no other cluster offers an earlier end
}

// batcher holds the claims of one level.
type batcher struct {
	*board
	urgency    urgency
	secondFree []float64 // by cluster: when its second machine to be free is
	claims     []*claim
	ceilings   []float64 // each claim's urgency is at most this
}

func (in *instance) batch(u urgency) Schedule {
	b := batcher{board: in.newBoard(), urgency: u}
	b.secondFree = tabulate(in.clusters(), func(c int) float64 { return b.calendars[c].secondFree() })
	for _, level := range in.levels() {
		for _, tasks := range in.twins(level) {
			c := &claim{tasks: tasks, arrival: b.arrival(tasks[0])}
			b.claims, b.ceilings = append(b.claims, c), append(b.ceilings, b.look(c))
		}
		for range level {
			b.grant(b.mostUrgent())
		}
	}
	return b.schedule
}

func (b *batcher) grant(at int) {
	c := b.claims[at]
	place := b.choose(c.tasks[0], &c.arrival, earliestEnd)
	b.place(c.tasks[0], place)
	if c.tasks = c.tasks[1:]; len(c.tasks) == 0 {
		b.claims, b.ceilings = slices.Delete(b.claims, at, at+1), slices.Delete(b.ceilings, at, at+1)
	}
	cluster := b.clusterOf[place.Machine]
	b.secondFree[cluster] = b.calendars[cluster].secondFree()
	for at, c := range b.claims {
		if c.first == cluster || c.second == cluster {
			b.ceilings[at], _ = b.ceiling(c)
		}
	}
}

// mostUrgent looks afresh only at the claims whose ceiling says that they could win.
func (b *batcher) mostUrgent() int {
	settle := func(at int) {
		if _, exact := b.ceiling(b.claims[at]); !exact {
			b.ceilings[at] = b.look(b.claims[at])
		}
	}
	best := floats.MaxIdx(b.ceilings)
	settle(best)
	beats := func(at int) bool {
		return b.ceilings[at] > b.ceilings[best] || b.ceilings[at] == b.ceilings[best] && at < best
	}
	for at := range b.ceilings {
		if beats(at) {
			if settle(at); beats(at) {
				best = at
			}
		}
	}
	return best
}

// look goes through all clusters for a claim, and returns its urgency.
func (b *batcher) look(c *claim) float64 {
	t, a := c.tasks[0], &c.arrival
	work, row := b.work[t], b.rows[b.row[t]]
	first, second, others := never, never, never
	c.first, c.second = -1, -1
	for cluster, open := 0, b.openings[:len(row)]; cluster < len(row); cluster++ {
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
	urgency, _ := b.ceiling(c)
	return urgency
}

// ceiling returns the most that a claim's urgency can be, and whether it is just that.
func (b *batcher) ceiling(c *claim) (urgency float64, exact bool) {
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

// twoEnds returns when a claim's task would end on the best two machines of a cluster.
func (b *batcher) twoEnds(c *claim, cluster int) (best, next float64) {
	a, free := &c.arrival, b.openings[cluster].free
	best, next = later(a.in(cluster), free), later(a.in(cluster), b.secondFree[cluster])
	if cluster == a.cluster && a.machine >= 0 {
		homeFree := b.calendars[cluster].machine(a.machine - b.first[cluster]).free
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

// MaxBatch limits tasks × different tasks in one level for min-min on a workflow, max-min,
// sufferage and top-down, each of whose steps looks at every different task that waits.
const MaxBatch = 1 << 30

func (in *instance) checkBatch(a Algorithm) error {
	if a != MaxMin && a != Sufferage && a != TopDown && (a != MinMin || in.independent()) {
		return nil
	}
	for _, level := range in.levels() {
		if len(level)*len(in.twins(level)) > MaxBatch {
			return input.Errorf("%d tasks side by side are too many for %s, whose time grows with their square: use %s or %s", len(level), a, HEFT, Search)
		}
	}
	return nil
}
