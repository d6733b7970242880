package policy

import (
	"math"

	"github.com/perfkit/perfkit/schedule/cluster"
)

var never = math.Inf(1)

// Scheduler is a policy made of parts, any of which may be nil. A machine with room takes the first stage in
// order that the placement allows there, and a new stage takes the open machines that suit it best.
//
// Jobs that come and tasks that end at one instant are considered together. A gang that is next in order
// and lacks room holds back everything behind it.
type Scheduler struct {
	// UserOrder and JobOrder give keys, of which the lowest goes first, and of equals the oldest.
	// A key is asked for again whenever one of that user's or that job's tasks starts or ends.
	UserOrder func(user int) float64
	JobOrder  func(*cluster.Stage) float64
	// Held keeps a user from starting any task. It is asked as often as UserOrder, which it needs.
	Held func(user int) bool
	Placement

	// These hear of what happens, before the scheduler acts on it.
	OnArrive       []func(*cluster.Stage)
	OnStart, OnEnd []func(*cluster.Run)

	cluster    *cluster.Cluster
	speculator *speculator
	waiting    backlog
	contest    backlog // new stages, while they compete for the open machines
	places     []place // by stage
	picker     picker
	gangs      int // that are waiting

	defers, settling, stirred bool
	settleSoon                func()
	fresh                     []*cluster.Stage
	freed                     []int
}

// Placement says where tasks go.
type Placement struct {
	// Line sorts stages into queues, within each of which Suits and Wants must agree. Stages that differ
	// in where they can run, or in their demand for a resource that is [cluster.Spec.Paced], are apart anyway.
	Line func(*cluster.Stage) int
	// Suits scores a machine type for a new task, and Wants scores a queue, by its first stage, for a machine
	// with room. The lowest score wins, and +Inf from either keeps the two apart.
	Suits func(s *cluster.Stage, kind int) float64
	Wants func(s *cluster.Stage, m int) float64
	// Accepts lets a single stage decline a machine, and Passed hears when that made it miss its turn.
	Accepts func(s *cluster.Stage, m int) bool
	Passed  func(*cluster.Stage)
}

// New returns a scheduler with no parts, which serves stages in order of arrival.
func New(c *cluster.Cluster) *Scheduler {
	p := &Scheduler{cluster: c, defers: c.Has(cluster.Jobs), picker: newPicker(c)}
	p.waiting.p, p.contest.p, p.settleSoon = p, p, p.settle
	return p
}

// Arrive implements [cluster.Policy].
func (p *Scheduler) Arrive(s *cluster.Stage) {
	for _, hear := range p.OnArrive {
		hear(s)
	}
	p.defers = p.defers || s.Job().Tasks() > 1
	if !p.defers {
		if !p.startAnywhere(s, true) {
			p.waiting.add(s)
		}
		p.conclude()
		return
	}
	if s.IsGang() {
		p.gangs++
	}
	// Where a like task already waits for nothing but room, there is none.
	choosy := p.Suits != nil || p.Wants != nil || p.Accepts != nil || p.Held != nil
	if choosy || len(p.fresh) > 0 || p.waiting.countOf(s.Profile().Shape()) == nil {
		p.fresh = append(p.fresh, s)
	}
	p.waiting.add(s)
	p.wake()
}

// Free implements [cluster.Policy].
func (p *Scheduler) Free(r *cluster.Run) {
	for _, hear := range p.OnEnd {
		hear(r)
	}
	p.Changed(r.Stage())
	p.Offer(r.Machine())
}

// Offer has a machine filled that has gained room.
func (p *Scheduler) Offer(m int) {
	if p.defers {
		p.freed = append(p.freed, m)
		p.wake()
		return
	}
	p.fill(m)
	p.conclude()
}

// Stir has every open machine offered again, for a placement that has changed its mind.
func (p *Scheduler) Stir() {
	p.stirred = true
	p.wake()
}

// Changed asks again for the keys of a stage's job and user, and for the stage's line.
func (p *Scheduler) Changed(s *cluster.Stage) {
	job := s.Job()
	if p.defers && (p.JobOrder != nil || p.Line != nil) {
		for i := range job.Stages() {
			p.requeue(job.Stage(i))
		}
	}
	if p.UserOrder != nil {
		p.waiting.rank(job.User())
	}
	if p.UserOrder != nil && len(p.contest.owners) > 0 {
		p.contest.rank(job.User())
	}
}

// Reorder asks again for the keys of all of a user's jobs.
func (p *Scheduler) Reorder(user int) {
	for _, s := range p.waiting.stagesOf(user) {
		p.requeue(s)
	}
}

func (p *Scheduler) wake() {
	if !p.settling {
		p.settling = true
		p.cluster.Soon(p.settleSoon)
	}
}

// settle hands out the room that has come free at this instant, and then finds room for the new stages.
func (p *Scheduler) settle() {
	if p.gangs > 0 {
		p.stirred = true
	} else {
		for _, m := range p.freed {
			p.fill(m)
		}
		p.placeFresh()
	}
	p.freed, p.fresh = p.freed[:0], p.fresh[:0]
	p.conclude()
	p.settling = false
}

func (p *Scheduler) conclude() {
	for p.stirred {
		p.stirred = false
		p.fillAll()
	}
	if p.speculator != nil {
		p.speculator.watch()
	}
}

// fillAll offers every open machine, until a gang is blocked or has changed which are open.
func (p *Scheduler) fillAll() {
	for kind := range p.cluster.Spec().Machines {
		// A machine that takes a task leaves the list or goes to its back, so the walk goes on from the last that took none.
		for kept := cluster.None; p.waiting.eligible(); {
			m := after(p.cluster, kind, kept)
			if m == cluster.None {
				break
			}
			if took, blocked := p.fill(m); blocked || p.stirred {
				return
			} else if !took {
				kept = m
			}
		}
	}
}

// fill starts tasks on a machine while it has room. It is blocked if a gang that lacks room is next.
func (p *Scheduler) fill(m int) (took, blocked bool) {
	c := p.cluster
	for c.IsOpen(m) && (len(p.waiting.shapes) > 0 || p.speculator != nil) {
		next := p.waiting.next(m)
		switch {
		case next.stage == nil && p.speculator != nil:
			return p.speculator.offer(m) || took, false
		case next.stage == nil:
			return took, false
		case next.stage.IsGang() && !c.FitsAll(next.stage):
			return took, true
		case next.stage.IsGang():
			p.startGang(next.stage)
			return true, false
		case next.inRing:
			p.waiting.popRing(next.line)
		}
		p.start(next.stage, m)
		took = true
	}
	return took, false
}

func (p *Scheduler) startGang(s *cluster.Stage) {
	p.picker.reset()
	for s.Waiting() > 0 {
		p.start(s, p.picker.best(s, p.Suits, true, nil))
	}
	p.gangs, p.stirred = p.gangs-1, true
}

func (p *Scheduler) placeFresh() {
	if p.cluster.OpenMachines() == 0 {
		return
	}
	if len(p.fresh) == 1 {
		for first := true; p.fresh[0].Waiting() > 0 && p.startAnywhere(p.fresh[0], first); {
			first = false
		}
		return
	}
	for _, s := range p.fresh {
		if s.Waiting() > 0 {
			p.move(s, &p.contest)
		}
	}
	for last := (*cluster.Stage)(nil); p.contest.eligible(); {
		s := p.contest.next(cluster.None).stage
		if !p.startAnywhere(s, s != last) {
			p.move(s, &p.waiting)
		}
		last = s
	}
	for _, s := range p.fresh { // those of users who are held
		if s.Waiting() > 0 {
			p.move(s, &p.waiting)
		}
	}
}

// startAnywhere starts one task on the best open machine, if there is one. Unless anew is set,
// it passes over the machines that the stage did not take in the calls just before.
func (p *Scheduler) startAnywhere(s *cluster.Stage, anew bool) bool {
	if p.cluster.OpenMachines() == 0 || p.Held != nil && p.Held(s.Job().User()) {
		return false
	}
	if anew {
		p.picker.reset()
	}
	var takes func(m int) bool
	if p.Wants != nil || p.Accepts != nil {
		takes = func(m int) bool {
			return (p.Wants == nil || p.Wants(s, m) < never) && (p.Accepts == nil || p.Accepts(s, m))
		}
	}
	m := p.picker.best(s, p.Suits, false, takes)
	if m != cluster.None {
		p.start(s, m)
	}
	return m != cluster.None
}

func (p *Scheduler) start(s *cluster.Stage, m int) {
	r := p.cluster.Start(s, m)
	if s.Waiting() == 0 {
		p.dequeue(s)
	}
	for _, hear := range p.OnStart {
		hear(r)
	}
	p.Changed(s)
}
