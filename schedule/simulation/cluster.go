package simulation

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/list"
)

// None stands for no machine.
const None = -1

// Cluster is a fleet at work, as a [Policy] sees and drives it. Machines are numbered from 0, type by type.
type Cluster struct {
	eet.System
	Options FleetOptions

	engine       // an event is a machine's end of a task, or the policy's alarm
	policy       Policy
	machines     []machine
	idle         []idleList // by machine type
	busy         int
	waiting      int
	fleetRate    []float64 // by task type: the tasks a second if the whole fleet ran only those
	alarm        func()
	backupRandom *rand.Rand
	users        users
	latencies    histogram
	busySeconds  []float64 // by machine type
	waitSeconds  float64
	waited       int64
	totals       PolicyResult
}

type machine struct {
	kind           int
	task           Task
	since, end     float64 // since is when it last started or fell idle
	duplicate      int     // the machine that runs the same task, or None
	earlier, later int     // its neighbours in the list of idle machines
}

// idleList links a type's idle machines from the one that has been idle longest.
type idleList struct{ first, last int }

func newCluster(system eet.System, opts FleetOptions) *Cluster {
	opts.Window = cmp.Or(opts.Window, DefaultWindow)
	c := &Cluster{System: system, Options: opts, backupRandom: newRandom(opts.Seed, backupStream)}
	c.happen, c.busySeconds = c.onEvent, make([]float64, len(system.Fleet))
	c.machines = make([]machine, 0, system.Fleet.Machines())
	for kind, count := range system.Fleet {
		c.idle = append(c.idle, idleList{None, None})
		for range count {
			c.machines = append(c.machines, machine{kind: kind})
			c.markIdle(len(c.machines) - 1)
		}
	}
	c.fleetRate = list.Map(system.Matrix.Seconds, system.Fleet.Rate)
	return c
}

// Now returns the simulated time.
func (c *Cluster) Now() float64 { return c.now }

// Kind returns a machine's type.
func (c *Cluster) Kind(m int) int { return c.machines[m].kind }

// Idle returns the machine of a type that has been idle longest, or [None].
func (c *Cluster) Idle(kind int) int { return c.idle[kind].first }

// BestIdle returns an idle machine of the type with the lowest finite score, or [None].
// Of equals it takes the one that has been idle longest.
func (c *Cluster) BestIdle(scores []float64) int {
	best, bestScore := None, math.Inf(1)
	for kind := 0; kind < len(scores) && c.busy < len(c.machines); kind++ {
		m, score := c.idle[kind].first, scores[kind]
		tied := m != None && best != None && score == bestScore
		if m != None && score < bestScore || tied && c.machines[m].since < c.machines[best].since {
			best, bestScore = m, score
		}
	}
	return best
}

// Start runs a waiting task on an idle machine that can run it.
func (c *Cluster) Start(t *Task, m int) {
	c.waiting--
	if c.now > t.Arrival {
		c.waited, c.waitSeconds = c.waited+1, c.waitSeconds+c.now-t.Arrival
	}
	c.occupy(m, t, t.factor, -1)
}

// Backup runs a second copy of a busy machine's task on an idle one. The first to end stops the other.
func (c *Cluster) Backup(original, m int) {
	c.occupy(m, &c.machines[original].task, c.Options.Noise.Draw(c.backupRandom), 0)
	c.machines[m].duplicate, c.machines[original].duplicate = original, m
	c.totals.Backups++
}

// After has wake called in so many seconds, in place of any call that was pending.
func (c *Cluster) After(seconds float64, wake func()) {
	c.alarm = wake
	c.schedule(len(c.machines), max(c.now+seconds, math.Nextafter(c.now, math.Inf(1))))
}

func (c *Cluster) arrive(t *Task) {
	c.advance(t.Arrival)
	if c.fleetRate[t.Type] == 0 {
		c.totals.Stranded++
		return
	}
	for c.waiting >= c.Options.Window && c.step() {
		c.totals.WindowFull = true
	}
	c.waiting++
	c.users.change(t.User, c.now, 1, 0, 0)
	c.policy.Arrive(t)
}

// progress is the part of the whole fleet's speed at a task that the machine gives it.
func (c *Cluster) progress(m *machine) float64 {
	return 1 / (c.Matrix.Seconds[m.task.Type][m.kind] * c.fleetRate[m.task.Type])
}

func (c *Cluster) occupy(number int, t *Task, factor float64, waitingChange int) {
	m := &c.machines[number]
	if m.earlier == None {
		c.idle[m.kind].first = m.later
	} else {
		c.machines[m.earlier].later = m.later
	}
	if m.later == None {
		c.idle[m.kind].last = m.earlier
	} else {
		c.machines[m.later].earlier = m.earlier
	}
	m.task, m.since, m.end = *t, c.now, c.now+c.Matrix.Seconds[t.Type][m.kind]*factor
	c.busy++
	c.users.change(t.User, c.now, waitingChange, 1, c.progress(m))
	c.schedule(number, m.end)
}

func (c *Cluster) markIdle(number int) {
	m, idle := &c.machines[number], &c.idle[c.machines[number].kind]
	m.since, m.duplicate, m.earlier, m.later = c.now, None, idle.last, None
	if idle.last == None {
		idle.first = number
	} else {
		c.machines[idle.last].later = number
	}
	idle.last = number
}

func (c *Cluster) onEvent(event int) {
	if event == len(c.machines) {
		c.alarm()
		return
	}
	t, duplicate := &c.machines[event].task, c.machines[event].duplicate
	c.latencies.add(c.now - t.Arrival)
	c.totals.MakespanSeconds = c.now
	met := c.users.finish(t, c.now)
	if !math.IsInf(t.Deadline, 1) {
		c.totals.Deadlines, c.totals.DeadlinesMet = c.totals.Deadlines+1, c.totals.DeadlinesMet+met
	}
	c.vacate(event)
	if duplicate != None {
		c.events.Remove(duplicate)
		c.vacate(duplicate)
	}
}

func (c *Cluster) vacate(number int) {
	m := &c.machines[number]
	c.busy--
	c.busySeconds[m.kind] += c.now - m.since
	c.users.change(m.task.User, c.now, 0, -1, -c.progress(m))
	c.markIdle(number)
	c.policy.Free(number, m.task.User)
}
