package simulation

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/queue"
)

// Policy decides which task runs where, by calling [Cluster.Start].
// It must start every task in the end, on a machine that can run it.
type Policy interface {
	// Arrive is given a task that some machine can run. It starts it, or keeps a copy for later.
	Arrive(t *Task)
	// Free is told that a machine has fallen idle, and whose task it ran.
	Free(machine int, user int32)
}

// NamedPolicy is a way to make a policy for a cluster.
type NamedPolicy struct {
	Name       string
	New        func(*Cluster) (Policy, error)
	NeedsWatts bool
}

// Policies lists the built-in policies.
func Policies() []NamedPolicy {
	return []NamedPolicy{
		{Name: "fcfs", New: newFCFS},
		{Name: "mect", New: newMECT},
		{Name: "fair", New: newFair},
		{Name: "capacity", New: newCapacity},
		{Name: "progress", New: newProgress},
		{Name: "affinity", New: newAffinity},
		{Name: "energy", New: newEnergy, NeedsWatts: true},
		{Name: "late", New: newLATE},
	}
}

// FindPolicy returns a built-in policy. The error suggests a near name.
func FindPolicy(name string) (NamedPolicy, error) {
	return input.Find("policy", name, Policies(), func(p NamedPolicy) string { return p.Name })
}

// classes groups the task types that may run on the same machine types. Usually there is one class.
type classes struct {
	of     []int       // by task type
	scores [][]float64 // by class, for [Cluster.BestIdle]: 0 where it may run, and +Inf elsewhere
}

func newClasses(c *Cluster, allowed func(taskType, kind int) bool) *classes {
	groups, known := &classes{}, map[string]int{}
	for i := range c.Matrix.TaskTypes {
		key, scores := make([]byte, len(c.Fleet)), slices.Repeat([]float64{math.Inf(1)}, len(c.Fleet))
		for kind := range key {
			if c.Fleet[kind] > 0 && eet.CanRun(c.Matrix.Seconds[i][kind]) && allowed(i, kind) {
				key[kind], scores[kind] = 1, 0
			}
		}
		if _, ok := known[string(key)]; !ok {
			known[string(key)], groups.scores = len(groups.scores), append(groups.scores, scores)
		}
		groups.of = append(groups.of, known[string(key)])
	}
	return groups
}

func anywhere(int, int) bool { return true }

// anyIdle returns the machine that has been idle longest among those that may run a task, or [None].
func (g *classes) anyIdle(c *Cluster, t *Task) int { return c.BestIdle(g.scores[g.of[t.Type]]) }

// backlog is waiting tasks in order of arrival, with a line for each class that it has seen.
type backlog []line

type line struct {
	class int
	queue.Queue[Task]
}

func (b *backlog) add(groups *classes, t *Task) {
	class := groups.of[t.Type]
	at := slices.IndexFunc(*b, func(l line) bool { return l.class == class })
	if at < 0 {
		at, *b = len(*b), append(*b, line{class: class})
	}
	(*b)[at].Push(*t)
}

// oldest returns the line of the oldest task that may run on a machine type, or on any if that is [None].
// It is nil if there is no such task.
func (b backlog) oldest(groups *classes, kind int) (best *line) {
	for i := range b {
		l := &b[i]
		runs := kind == None || groups.scores[l.class][kind] == 0
		if l.Len() > 0 && runs && (best == nil || l.Front().order < best.Front().order) {
			best = l
		}
	}
	return best
}

// startFirst moves the oldest task of a queue to a machine.
func startFirst(c *Cluster, waiting *queue.Queue[Task], machine int) {
	c.Start(waiting.Front(), machine)
	waiting.Pop()
}
