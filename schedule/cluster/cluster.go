// Package cluster simulates jobs on a cluster by discrete events, under a scheduling [Policy].
//
// A job is stages of tasks, and a task is phases. A machine holds as many tasks as its slots and resources allow,
// and a task runs longer away from its input or on an overloaded machine. A matrix with one task a machine is the
// simplest case: see [FromMatrix]. [Compare] gives several policies the same jobs with the same random draws.
//
// A policy acts through its [Cluster], which shows it only what a real scheduler could know: never a task's true
// work or its end. Every action is checked, and one that is not possible ends the simulation with an error, as
// does leaving a task unstarted. Package policy has the built-in policies, which use nothing but this interface.
//
// Memory follows the jobs in hand. A [Job], [Stage] or [Run] is used again once it has ended, so a policy must
// drop it after the call of [Policy.Free] that tells of that. Their IDs are small, to index a slice with.
package cluster

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/perfkit/perfkit/internal/queue"
)

// None stands for no machine.
const None = -1

// Policy decides which task runs where.
type Policy interface {
	// Arrive is told that a stage has waiting tasks, where it had none: it is ready, or a task was killed.
	Arrive(s *Stage)
	// Free is told that a run has left its machine for good, finished or stopped.
	Free(r *Run)
}

// PhasePolicy is a policy that grants resources a phase at a time. Its tasks hold only what their phase uses,
// and each is paused before its next phase, until the policy calls [Cluster.Resume].
type PhasePolicy interface {
	Policy
	Paused(r *Run)
}

// Cluster is a cluster at work, as a policy sees and drives it.
type Cluster struct {
	spec   *Spec
	opts   Options
	traits Traits
	name   string
	policy Policy
	phased PhasePolicy // nil unless the policy is one

	now    float64
	events queue.Heap // run i's end of a phase is 2i, and timer i is 2i+1
	count  int64      // keeps events at the same time in the order in which they were set
	spent  bool       // the first event is being handled, and the next new one may take its place
	timers []*Timer
	soon   []func()

	machines
	storage
	jobs, runs             int // in hand
	waiting                int // stages with tasks waiting
	partGangs              int // gangs that are neither all waiting nor all started
	stagesSeen             int64
	stageIDs               int32
	spareJobs              pool[Job]
	spareRuns              pool[Run]
	taskSource             rand.PCG
	taskNoise, backupNoise func() float64
	ledger
}

func newCluster(spec *Spec, opts Options, traits Traits, name string) *Cluster {
	c := &Cluster{spec: spec, opts: opts, traits: traits, name: name}
	c.taskNoise = opts.Noise.Sampler(rand.New(&c.taskSource))
	c.backupNoise = opts.Noise.Sampler(newRandom(opts.Seed, backupStream))
	c.buildMachines()
	if opts.Timeline {
		c.totals.Timeline = &Timeline{}
	}
	return c
}

// Now returns the simulated time.
func (c *Cluster) Now() float64 { return c.now }

// Spec returns the cluster's description, which must not be changed.
func (c *Cluster) Spec() *Spec { return c.spec }

// Options returns the options of the simulation, which must not be changed.
func (c *Cluster) Options() *Options { return &c.opts }

// Has reports whether the cluster and its workload have all of some traits.
func (c *Cluster) Has(traits Traits) bool { return c.traits&traits == traits }

// Soon has a function called once everything that happens at this instant has happened.
func (c *Cluster) Soon(call func()) { c.soon = append(c.soon, call) }

// Timer calls a function at a time to come.
type Timer struct {
	cluster *Cluster
	event   int
	wake    func()
	pending bool
}

// NewTimer returns a timer that is not set.
func (c *Cluster) NewTimer(wake func()) *Timer {
	t := &Timer{cluster: c, event: 2*len(c.timers) + 1, wake: wake}
	c.timers = append(c.timers, t)
	return t
}

// Set has the timer go off in so many seconds, in place of any time that it was set to.
func (t *Timer) Set(seconds float64) {
	c := t.cluster
	if !(seconds < math.Inf(1)) {
		c.refuse("set a timer to %g s", seconds)
	}
	t.pending = true
	c.events.Set(c.event(t.event, max(c.now+seconds, math.Nextafter(c.now, math.Inf(1)))))
}

// Stop keeps the timer from going off.
func (t *Timer) Stop() {
	t.pending = false
	t.cluster.events.Remove(t.event)
}

// Pending reports whether the timer is set.
func (t *Timer) Pending() bool { return t.pending }

func (c *Cluster) event(id int, at float64) queue.Entry {
	c.count++
	return queue.Entry{Key: at, Tie: c.count, ID: id}
}

// step makes the next thing happen that is due by a time, and reports false if there is none.
func (c *Cluster) step(until float64) bool {
	next := math.Inf(1)
	if len(c.events.Entries) > 0 {
		next = c.events.Entries[0].Key
	}
	if next > c.now && until > c.now && len(c.soon) > 0 {
		for i := 0; i < len(c.soon); i++ { //nolint:intrange // a call may add to the list
			c.soon[i]()
		}
		c.soon = c.soon[:0]
		return true
	}
	if next > until || len(c.events.Entries) == 0 {
		return false
	}
	c.moveClock(next)
	if id := c.events.Entries[0].ID; id%2 == 0 {
		c.endPhase(c.spareRuns.at(id / 2))
	} else {
		c.events.Pop()
		c.timers[id/2].pending = false
		c.timers[id/2].wake()
	}
	return true
}

func (c *Cluster) moveClock(to float64) {
	if to > c.now {
		if c.partGangs > 0 || c.opts.Timeline {
			c.leaveInstant(to)
		}
		c.now = to
	}
}

func (c *Cluster) leaveInstant(next float64) {
	if c.partGangs > 0 {
		c.refuse("started only some tasks of a gang")
	}
	c.totals.Timeline.pass(c.now, next, float64(c.Running()), float64(c.jobs))
}

// submit runs the cluster up to a job's arrival, and hands the job over as soon as the window has room.
func (c *Cluster) submit(ctx context.Context, spec *JobSpec) {
	for c.step(spec.Arrival) { //nolint:revive // the step is the work
	}
	c.moveClock(spec.Arrival)
	if spec.Stages[0].Profile.rate == 0 {
		c.totals.Stranded++
		return
	}
	if c.waiting >= c.opts.Window {
		c.totals.WindowFull = true
		c.runUntil(ctx, func() bool { return c.waiting < c.opts.Window })
	}
	c.admit(spec)
}

// runUntil goes on with no arrivals, which is when a policy that has forgotten a task is found out.
func (c *Cluster) runUntil(ctx context.Context, done func() bool) {
	const patience, checkEvery = 1 << 20, 1 << 16 // steps
	for steps, idle := 1, 0; !done(); steps++ {
		idle++
		if c.Running() > 0 {
			idle = 0
		}
		if idle > patience || !c.step(math.Inf(1)) {
			waiting := 0
			for _, u := range c.users {
				waiting += u.waiting
			}
			c.refuse("left %d tasks waiting and %d paused on an idle cluster", waiting, c.runs-c.Running())
		}
		if steps%checkEvery == 0 && ctx.Err() != nil {
			panic(halt{ctx.Err()})
		}
	}
}

// halt is the panic that carries an error out through a policy's calls.
type halt struct{ error }

func (c *Cluster) refuse(format string, args ...any) {
	panic(halt{fmt.Errorf("at %g s the policy %s %s", c.now, c.name, fmt.Sprintf(format, args...))})
}

// guarded returns the error with which a function was halted.
func guarded(do func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case halt:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	do()
	return nil
}

// pool hands out values that keep their address and their number, and takes them back for reuse.
type pool[T any] struct {
	slabs []*[slabSize]T
	made  int
	spare []int32
}

const slabSize = 64

func (p *pool[T]) at(id int) *T { return &p.slabs[uint(id)/slabSize][uint(id)%slabSize] }

func (p *pool[T]) get() (id int32, isNew bool) {
	if last := len(p.spare) - 1; last >= 0 {
		id, p.spare = p.spare[last], p.spare[:last]
		return id, false
	}
	if p.made%slabSize == 0 {
		p.slabs = append(p.slabs, new([slabSize]T))
	}
	p.made++
	return int32(p.made - 1), true
}

func (p *pool[T]) put(id int32) { p.spare = append(p.spare, id) }

// Each use of randomness has a stream of its own. The first two are for making up arrivals.
const (
	noiseStream = iota + 2
	backupStream
	storageStream
)

func newRandom(seed, stream uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }

// draw returns random bits that depend only on the seed and the task, and so are the same under every policy.
func (c *Cluster) draw(stream uint64, s *Stage, task int32) uint64 {
	return scramble(scramble(scramble(c.opts.Seed+stream<<56)+uint64(s.order)) + uint64(task))
}
