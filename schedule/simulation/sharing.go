package simulation

import "github.com/perfkit/perfkit/internal/queue"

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
