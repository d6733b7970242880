package simulation

// sharing gives a free machine to the user who stands lowest, and of equals to the one who has
// waited longest. The policies that share a fleet among users differ in what standing is.
type sharing struct {
	cluster  *Cluster
	classes  *classes
	standing func(user int32) float64
	pickIdle func(*Task) int
	waiting  []backlog // by user
	users    ranking   // those who have tasks waiting
}

func newSharing(c *Cluster, standing func(user int32) float64) *sharing {
	p := &sharing{cluster: c, classes: newClasses(c, anywhere), standing: standing}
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
	var lowest ranked
	for at, user := range p.users.heap {
		if best != nil && !user.before(lowest) {
			continue
		}
		if line := p.waiting[user.id].oldest(p.classes, kind); line != nil {
			if best, lowest = line, user; at == 0 { // the top of the heap: no other is lower
				break
			}
		}
	}
	return best
}

func (p *sharing) rerank(user int32) {
	if oldest := p.waiting[user].oldest(p.classes, None); oldest != nil {
		p.users.set(int(user), p.standing(user), oldest.Front().order)
	} else {
		p.users.remove(int(user))
	}
}
