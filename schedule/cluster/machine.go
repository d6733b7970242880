package cluster

import "math"

// machines is the state of all machines.
type machines struct {
	all       []machine
	open      []openList // by machine type
	used      []Amounts  // by machine; nil without resources
	capacity  Amounts    // of the whole cluster
	slots     float64    // of the whole cluster; +Inf if some machines have no limit
	openCount int
	freeSlots int
	active    []int32 // the runs that are not paused
}

type machine struct {
	kind, limit    int32
	earlier, later int32   // its neighbours in the list of open machines
	since          float64 // when it last started or ended a task
	runs           []*Run
}

// openList links a type's machines that have a free slot, from the one that has waited longest for a task.
type openList struct{ first, last int32 }

func (c *Cluster) buildMachines() {
	c.all, c.busySeconds = make([]machine, 0, c.spec.Size()), make([]float64, len(c.spec.Machines))
	if len(c.spec.Resources) > 0 {
		c.used = make([]Amounts, c.spec.Size())
	}
	firstRuns := make([]*Run, c.spec.Size())
	for kind, t := range c.spec.Machines {
		c.open = append(c.open, openList{None, None})
		for range t.Count {
			m, limit := len(c.all), c.spec.limit(kind)
			c.all = append(c.all, machine{kind: int32(kind), limit: int32(limit), runs: firstRuns[m : m : m+1]})
			c.link(int32(m))
			c.freeSlots, c.slots = c.freeSlots+limit, c.slots+float64(limit)
			if limit == math.MaxInt32 {
				c.slots = math.Inf(1)
			}
		}
		for r, capacity := range t.Capacity {
			c.capacity[r] += float64(t.Count) * capacity
		}
	}
}

// Machines returns the number of machines.
func (c *Cluster) Machines() int { return len(c.all) }

// Kind returns a machine's type, as an index in [Spec.Machines].
func (c *Cluster) Kind(m int) int { return int(c.all[m].kind) }

// RunsOn returns the runs that a machine holds. The next action changes the slice, and a policy must not.
func (c *Cluster) RunsOn(m int) []*Run { return c.all[m].runs }

// Used returns what the runs on a machine ask of each resource.
func (c *Cluster) Used(m int) Amounts {
	if c.used == nil {
		return Amounts{}
	}
	return c.used[m]
}

// IsOpen reports whether a machine has a free slot.
func (c *Cluster) IsOpen(m int) bool { return len(c.all[m].runs) < int(c.all[m].limit) }

// OpenMachines returns how many machines have a free slot.
func (c *Cluster) OpenMachines() int { return c.openCount }

// FirstOpen returns the open machine of a type that has waited longest for a task, or [None].
func (c *Cluster) FirstOpen(kind int) int { return int(c.open[kind].first) }

// NextOpen returns the open machine of the same type that follows one, or [None].
// A machine that starts a task and stays open goes to the back.
func (c *Cluster) NextOpen(m int) int { return int(c.all[m].later) }

// Since returns when a machine last started or ended a task.
func (c *Cluster) Since(m int) float64 { return c.all[m].since }

// Fits reports whether a machine can run a task, and has room for it now.
func (c *Cluster) Fits(p *Profile, m int) bool {
	return c.IsOpen(m) && p.RunsOn(c.Kind(m)) && (c.used == nil || c.hasRoom(m, c.holding(p, 0), &c.used[m]))
}

// FitsInstead reports whether a task would fit a run's machine if the run were not there.
func (c *Cluster) FitsInstead(p *Profile, r *Run) bool {
	used := c.Used(r.Machine())
	for i, amount := range c.holding(r.stage.profile, r.phase) {
		used[i] -= amount
	}
	return p.RunsOn(c.Kind(r.Machine())) && c.hasRoom(r.Machine(), c.holding(p, 0), &used)
}

// FitsAll reports whether all waiting tasks of a stage could start now.
func (c *Cluster) FitsAll(s *Stage) bool {
	left := s.Waiting()
	for kind := 0; kind < len(c.open) && c.freeSlots >= s.Waiting(); kind++ {
		for m := c.FirstOpen(kind); m != None && left > 0 && s.profile.RunsOn(kind); m = c.NextOpen(m) {
			used := c.Used(m)
			left -= c.spec.fit(kind, int(c.all[m].limit)-len(c.all[m].runs), c.holding(s.profile, 0), &used)
		}
	}
	return left <= 0
}

func (c *Cluster) hasRoom(m int, demand, used *Amounts) bool {
	capacity := &c.spec.Machines[c.all[m].kind].Capacity
	for r := range c.spec.Resources {
		if demand[r] > 0 && used[r]+demand[r] > capacity[r]*(1+2*roundoff) && !c.spec.Resources[r].Shared {
			return false
		}
	}
	return true
}

// holding returns what a task reserves during a phase.
func (c *Cluster) holding(p *Profile, phase int32) *Amounts {
	if c.phased != nil {
		return &p.phases[phase].demand
	}
	return &p.peak
}

// occupy puts a run on its machine, and sets the end of its phase.
func (c *Cluster) occupy(r *Run, waitingChange int) {
	m := &c.all[r.machine]
	c.bill(r.machine)
	r.place, r.since, r.pacedAt, r.slowdown, r.state = int32(len(m.runs)), c.now, c.now, 1, running
	r.rank, m.runs, c.active = int32(len(c.active)), append(m.runs, r), append(c.active, r.id)
	c.unlink(r.machine)
	if len(m.runs) < int(m.limit) {
		c.link(r.machine)
	}
	c.account(r, 1, waitingChange)
	if end := c.event(2*int(r.id), c.now+r.left); c.spent {
		c.spent = false
		c.events.Replace(end)
	} else {
		c.events.Set(end)
	}
	if c.used != nil {
		c.reserve(r, 1)
	}
}

// vacate takes a run off its machine, but leaves its event to the caller.
func (c *Cluster) vacate(r *Run) {
	m := &c.all[r.machine]
	c.bill(r.machine)
	if len(m.runs) == int(m.limit) {
		c.link(r.machine)
	}
	last := m.runs[len(m.runs)-1]
	m.runs[r.place], last.place = last, r.place
	m.runs = m.runs[:len(m.runs)-1]
	moved := c.active[len(c.active)-1]
	c.active[r.rank], c.spareRuns.at(int(moved)).rank = moved, r.rank
	c.active = c.active[:len(c.active)-1]
	r.busy += c.now - r.since
	c.account(r, -1, 0)
	if c.totals.Timeline != nil {
		c.totals.Timeline.record(r, c.now)
	}
	if c.used != nil {
		c.reserve(r, -1)
	}
}

// bill books the time since a machine last changed, by the share that was used of its fullest resource.
func (c *Cluster) bill(number int32) {
	m := &c.all[number]
	if len(m.runs) > 0 && c.now > m.since {
		share := float64(len(m.runs)) / float64(m.limit)
		if c.used != nil {
			share = min(1, c.dominant(share, &c.used[number], &c.spec.Machines[m.kind].Capacity))
		}
		c.busySeconds[m.kind] += (c.now - m.since) * share
	}
	m.since = c.now
}

// dominant returns the largest of a share of slots and the shares of each resource.
func (c *Cluster) dominant(share float64, used, capacity *Amounts) float64 {
	for r := range c.spec.Resources {
		if used[r] > share*capacity[r] && capacity[r] > 0 {
			share = used[r] / capacity[r]
		}
	}
	return share
}

// reserve adds a run's demand to its machine's and its user's, or with a sign of -1 takes it away.
// Of a shared resource a task always uses just what its phase does.
func (c *Cluster) reserve(r *Run, sign float64) {
	p, used, u := r.stage.profile, &c.used[r.machine], &c.users[r.stage.job.user]
	held, pressed := c.holding(p, r.phase), false
	for i, resource := range c.spec.Resources {
		amount := held[i]
		if resource.Shared {
			amount = p.phases[r.phase].demand[i]
			pressed = pressed || amount > 0
		}
		used[i], u.held[i] = used[i]+sign*amount, u.held[i]+sign*amount
	}
	if len(c.all[r.machine].runs) == 0 {
		*used = Amounts{} // drops the round-off
	}
	if u.running == 0 {
		u.held = Amounts{}
	}
	u.setShare(c.now, c.dominant(float64(u.running)/c.slots, &u.held, &c.capacity))
	if pressed {
		c.pace(r.machine)
	}
}

// pace slows each run on a machine by the overload of the most overloaded resource that it uses.
func (c *Cluster) pace(m int32) {
	used, capacity := &c.used[m], &c.spec.Machines[c.all[m].kind].Capacity
	for _, r := range c.all[m].runs {
		slowdown, demand := 1.0, &r.stage.profile.phases[r.phase].demand
		for i, resource := range c.spec.Resources {
			if resource.Shared && demand[i] > 0 && used[i] > capacity[i]*(1+roundoff) {
				slowdown = max(slowdown, used[i]/capacity[i])
			}
		}
		if slowdown != r.slowdown {
			r.left, r.pacedAt, r.slowdown = r.leftAt(c.now), c.now, slowdown
			c.events.Set(c.event(2*int(r.id), c.now+r.left*slowdown))
		}
	}
}

func (c *Cluster) link(number int32) {
	m := &c.all[number]
	list := &c.open[m.kind]
	m.earlier, m.later = list.last, None
	if list.last == None {
		list.first = number
	} else {
		c.all[list.last].later = number
	}
	list.last = number
	c.openCount++
}

func (c *Cluster) unlink(number int32) {
	m := &c.all[number]
	if m.earlier == None {
		c.open[m.kind].first = m.later
	} else {
		c.all[m.earlier].later = m.later
	}
	if m.later == None {
		c.open[m.kind].last = m.earlier
	} else {
		c.all[m.later].earlier = m.earlier
	}
	c.openCount--
}
