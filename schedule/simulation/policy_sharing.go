package simulation

import (
	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/internal/queue"
)

// sharing gives a free machine to the user with the lowest usage, and of equals to the one who has
// waited longest. The policies that share a fleet among users differ in how they measure usage.
type sharing struct {
	cluster  *Cluster
	classes  *classes
	usage    func(user int32) float64
	pickIdle func(*Task) int
	waiting  []backlog  // by user
	users    queue.Heap // those who have tasks waiting
}

func newSharing(c *Cluster, usage func(user int32) float64) *sharing {
	p := &sharing{cluster: c, classes: newClasses(c, anywhere), usage: usage}
	p.pickIdle = func(t *Task) int { return p.classes.anyIdle(c, t) }
	return p
}

func (p *sharing) Arrive(t *Task) {
	for int(t.User) >= len(p.waiting) {
		p.waiting = append(p.waiting, nil)
	}
	if machine := p.pickIdle(t); machine != None {
		p.cluster.Start(t, machine)
	} else {
		p.waiting[t.User].add(p.classes, t)
	}
	p.rerank(t.User)
}

func (p *sharing) Free(machine int, user int32) {
	p.rerank(user)
	if next := p.next(p.cluster.Kind(machine)); next != nil {
		user = next.Front().User
		startFirst(p.cluster, &next.Queue, machine)
		p.rerank(user)
	}
}

// next returns the line of the lowest user who has a task for a machine type, or nil.
func (p *sharing) next(kind int) (best *line) {
	var lowest queue.Entry
	for at, user := range p.users.Entries {
		if best != nil && !user.Before(lowest) {
			continue
		}
		if line := p.waiting[user.ID].oldest(p.classes, kind); line != nil {
			best, lowest = line, user
			if at == 0 { // the top of the heap: no other is lower
				break
			}
		}
	}
	return best
}

func (p *sharing) rerank(user int32) {
	if oldest := p.waiting[user].oldest(p.classes, None); oldest != nil {
		p.users.Set(queue.Entry{Key: p.usage(user), Tie: oldest.Front().order, ID: int(user)})
	} else {
		p.users.Remove(int(user))
	}
}

// newFair follows Hadoop's fair scheduler: a free machine goes to the user who holds the fewest.
func newFair(c *Cluster) (Policy, error) {
	return newSharing(c, func(user int32) float64 { return float64(c.users.all[user].running) }), nil
}

// newCapacity follows Hadoop's capacity scheduler. Each user is guaranteed a share of the machines,
// and whoever is furthest below theirs goes first. Spare machines are lent, first come first served.
func newCapacity(c *Cluster) (Policy, error) {
	shares, machines := c.Options.Capacity, float64(c.Fleet.Machines())
	total := floats.Sum(shares)
	return newSharing(c, func(user int32) float64 {
		guaranteed := 0.0
		if total == 0 {
			guaranteed = machines / float64(len(c.users.all))
		} else if int(user) < len(shares) {
			guaranteed = machines * shares[user] / total
		}
		if held := float64(c.users.all[user].running); held < guaranteed {
			return held / guaranteed
		}
		return 1
	}), nil
}

// newProgress follows Lee et al.'s Medley. It counts what machines do for a user, not how many they
// are: a free machine goes to the user with the lowest progress share, and a new task takes the
// idle machine that runs it fastest.
func newProgress(c *Cluster) (Policy, error) {
	p := newSharing(c, func(user int32) float64 { return c.users.all[user].progress })
	p.pickIdle = func(t *Task) int { return c.BestIdle(c.Matrix.Seconds[t.Type]) }
	return p, nil
}
