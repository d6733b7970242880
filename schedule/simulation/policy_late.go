package simulation

import (
	"cmp"
	"slices"
)

const (
	backupShare    = 0.1  // of the machines may run backups at once, and always one
	heartbeatShare = 0.25 // of the time that the fleet takes for such tasks as are running passes between two heartbeats
)

// late follows Zaharia et al.'s LATE. It is first come first served, and at each heartbeat it
// backs up the tasks with the longest time to end, on the fastest idle machines.
type late struct {
	fcfs
	beating    bool
	heartbeat  func()
	stragglers []int
}

func newLATE(c *Cluster) (Policy, error) {
	p := &late{fcfs: fcfs{cluster: c, classes: newClasses(c, anywhere)}}
	p.heartbeat = p.speculate
	return p, nil
}

func (p *late) Arrive(t *Task) {
	p.fcfs.Arrive(t)
	p.wake()
}

func (p *late) Free(machine int, user int32) {
	p.fcfs.Free(machine, user)
	p.wake()
}

// wake sets the next heartbeat, if there is both a task to back up and a machine to do it.
func (p *late) wake() {
	c := p.cluster
	if p.beating || c.busy == 0 || c.busy == len(c.machines) {
		return
	}
	expected := 0.0
	for _, event := range c.events.Entries { // with no heartbeat set, these are the busy machines
		expected += float64(len(c.machines)) / c.fleetRate[c.machines[event.ID].task.Type]
	}
	p.beating = true
	c.After(heartbeatShare*expected/float64(c.busy), p.heartbeat)
}

func (p *late) speculate() {
	c := p.cluster
	p.beating, p.stragglers = false, p.stragglers[:0]
	copies := 0
	for _, event := range c.events.Entries {
		if c.machines[event.ID].duplicate != None {
			copies++
		} else if p.faster(event.ID) != None {
			p.stragglers = append(p.stragglers, event.ID)
		}
	}
	slices.SortFunc(p.stragglers, func(a, b int) int { return cmp.Compare(c.machines[b].end, c.machines[a].end) })
	room := max(1, int(backupShare*float64(len(c.machines)))) - copies/2
	for _, straggler := range p.stragglers {
		if machine := p.faster(straggler); machine != None && room > 0 {
			c.Backup(straggler, machine)
			room--
		}
	}
	p.wake()
}

// faster returns the fastest idle machine, if it is expected to end a running task sooner, or [None].
// Progress is steady, so a task that has made some shows when it will end.
func (p *late) faster(running int) int {
	c, m := p.cluster, &p.cluster.machines[running]
	seconds := c.Matrix.Seconds[m.task.Type]
	if idle := c.BestIdle(seconds); idle != None && m.since < c.now && c.now+seconds[c.Kind(idle)] < m.end {
		return idle
	}
	return None
}
