package cluster

import "iter"

// Run is one attempt at a task, on one machine.
type Run struct {
	stage    *Stage
	twin     *Run // the other run of the same task
	id       int32
	machine  int32
	place    int32 // among its machine's runs
	rank     int32 // among the cluster's active ones
	task     int32
	phase    int32
	state    state
	distance Distance
	backup   bool
	endsJob  bool
	serial   int64

	started, since float64 // since is when it last took its slot
	busy           float64 // the seconds that it held its slot before that
	progress       float64 // its part of its user's progress share
	phaseEnds      []float64

	// No policy sees these.
	work          float64 // with noise
	seconds       float64 // of all phases, unhindered
	left, pacedAt float64 // of this phase, unhindered, as of a time
	slowdown      float64
}

type state uint8

const (
	running state = iota
	paused
	finished
	stopped
)

// ID returns a small number that no other run in hand has.
func (r *Run) ID() int { return int(r.id) }

// Order counts runs as they started, and is never used again.
func (r *Run) Order() int64 { return r.serial }

// Stage returns the stage of the run's task.
func (r *Run) Stage() *Stage { return r.stage }

// Machine returns where the run is.
func (r *Run) Machine() int { return int(r.machine) }

// Distance returns how far the run is from its input.
func (r *Run) Distance() Distance { return r.distance }

// Twin returns the other run of the same task, or nil.
func (r *Run) Twin() *Run { return r.twin }

// IsRunning reports whether the run holds a slot.
func (r *Run) IsRunning() bool { return r.state == running }

// IsPaused reports whether the run waits for [Cluster.Resume].
func (r *Run) IsPaused() bool { return r.state == paused }

// Finished reports whether the run did its task, and was not killed or outrun.
func (r *Run) Finished() bool { return r.state == finished }

// EndsJob is true for the last run of a job that the policy is told of.
func (r *Run) EndsJob() bool { return r.endsJob }

// PhaseEnds returns the [Cluster.Elapsed] time at the end of each phase so far, but for the task's last.
func (r *Run) PhaseEnds() []float64 { return r.phaseEnds }

// Elapsed returns how long a run has held a slot.
func (c *Cluster) Elapsed(r *Run) float64 {
	if r.state != running {
		return r.busy
	}
	return r.busy + c.now - r.since
}

// Progress returns what a task reports: the phase that it is in, from 0, and the share of that phase that is done.
func (c *Cluster) Progress(r *Run) (phase int, done float64) {
	left, whole := r.left, c.phaseSeconds(r)
	if r.state == running {
		left = r.leftAt(c.now)
	}
	if whole == 0 {
		return int(r.phase), 1
	}
	return int(r.phase), 1 - left/whole
}

// Runs yields the runs that hold a slot, in an order that says nothing of their ends.
// No action may be taken until the loop is over.
func (c *Cluster) Runs() iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		for _, id := range c.active {
			if !yield(c.spareRuns.at(int(id))) {
				return
			}
		}
	}
}

// Running returns how many runs hold a slot.
func (c *Cluster) Running() int { return len(c.active) }

func (r *Run) leftAt(now float64) float64 { return max(0, r.left-(now-r.pacedAt)/r.slowdown) }

func (c *Cluster) phaseSeconds(r *Run) float64 {
	if phases := r.stage.profile.phases; len(phases) > 1 {
		return r.seconds * phases[r.phase].share[c.all[r.machine].kind]
	}
	return r.seconds
}

// Start runs a waiting task of a stage on a machine that it [Cluster.Fits]: the task whose input is nearest.
func (c *Cluster) Start(s *Stage, m int) *Run {
	if s.waiting == 0 {
		c.refuse("started a task of a stage that has none waiting")
	}
	c.mustFit(s, m)
	task, distance, again := int32(0), Local, s.killed
	if s.more != nil {
		task, distance, again = c.take(s, m)
	}
	if s.IsGang() && s.Waiting() == s.spec.Tasks {
		c.partGangs++
	} else if s.IsGang() && s.waiting == 1 {
		c.partGangs--
	}
	s.waiting--
	if s.waiting == 0 {
		c.waiting--
	}
	if wait := c.now - s.readyAt(); wait > 0 && !again {
		c.waited, c.waitSeconds = c.waited+1, c.waitSeconds+wait
	}
	factor := s.factor
	if task > 0 || factor == 0 {
		factor = c.noiseOf(s, task)
	}
	r := c.newRun(s, m, task, distance, factor)
	c.occupy(r, -1)
	return r
}

func (c *Cluster) noiseOf(s *Stage, task int32) float64 {
	if !c.Has(Noise) {
		return 1
	}
	bits := c.draw(noiseStream, s, task)
	c.taskSource.Seed(bits, scramble(bits))
	return c.taskNoise()
}

// Backup runs a second copy of a task from its start, with noise of its own. The first to end stops the other.
func (c *Cluster) Backup(original *Run, m int) *Run {
	s := original.stage
	if original.state > paused || original.twin != nil || s.IsGang() {
		c.refuse("backed up a run that has ended, has a backup or is in a gang")
	}
	c.mustFit(s, m)
	r := c.newRun(s, m, original.task, c.BackupDistance(original, m), c.backupNoise())
	r.twin, r.backup, original.twin = original, true, r
	c.totals.Backups++
	c.occupy(r, 0)
	return r
}

// Kill stops a run, and its work is lost. The policy hears of that, and of the task waiting again, before Kill returns.
func (c *Cluster) Kill(r *Run) {
	s := r.stage
	if r.state > paused || s.IsGang() {
		c.refuse("killed a run that has ended or is in a gang")
	}
	c.totals.Kills++
	c.stop(r, &c.totals.KilledSeconds)
	isNews := r.twin == nil && s.waiting == 0
	if r.twin != nil {
		r.twin.twin, r.twin = nil, nil
	} else {
		s.waiting, s.killed = s.waiting+1, true
		c.change(s.job.user, 1, 0, 0)
		if s.more != nil {
			s.more.retries = append(s.more.retries, r.task)
		}
	}
	if isNews {
		c.waiting++
	}
	c.release(r)
	if isNews && s.waiting > 0 {
		c.policy.Arrive(s)
	}
}

// Pause takes a run off its machine, which gets its slot and resources back. The run keeps its progress.
func (c *Cluster) Pause(r *Run) {
	if r.state != running {
		c.refuse("paused a run that is not running")
	}
	c.suspend(r)
	c.totals.Pauses++
}

// CanResume reports whether a paused run's machine has room for it.
func (c *Cluster) CanResume(r *Run) bool {
	m := r.Machine()
	return r.state == paused && c.IsOpen(m) &&
		(c.used == nil || c.hasRoom(m, c.holding(r.stage.profile, r.phase), &c.used[m]))
}

// Resume lets a paused run go on, on the same machine.
func (c *Cluster) Resume(r *Run) {
	if !c.CanResume(r) {
		c.refuse("resumed a run that is not paused, or whose machine is full")
	}
	c.occupy(r, 0)
}

func (c *Cluster) mustFit(s *Stage, m int) {
	if uint(m) >= uint(len(c.all)) {
		c.refuse("started a task on machine %d, which does not exist", m)
	}
	if !c.Fits(s.profile, m) {
		c.refuse("started a task of type %s on machine %d (%s), which is full or cannot run it",
			c.spec.Tasks[s.profile.taskType].Name, m, c.spec.Machines[c.Kind(m)].Name)
	}
}

func (c *Cluster) newRun(s *Stage, m int, task int32, distance Distance, factor float64) *Run {
	id, _ := c.spareRuns.get()
	r, work := c.spareRuns.at(int(id)), s.spec.Work
	if s.spec.Works != nil {
		work = s.spec.Works[task]
	}
	seconds := s.profile.seconds[c.all[m].kind]
	r.stage, r.id, r.machine, r.task, r.phase, r.distance = s, id, int32(m), task, 0, distance
	r.backup, r.endsJob, r.serial, r.started, r.busy, r.phaseEnds = false, false, c.count, c.now, 0, r.phaseEnds[:0]
	r.work, r.progress = work*factor, 1/(seconds*s.profile.rate)
	r.seconds = seconds * r.work
	if distance != Local {
		r.seconds *= c.spec.Storage.Factor(distance)
	}
	r.left = c.phaseSeconds(r)
	c.runs++
	return r
}

func (c *Cluster) suspend(r *Run) {
	r.left, r.state = r.leftAt(c.now), paused
	c.events.Remove(2 * int(r.id))
	c.vacate(r)
}

// stop ends a run that has not finished, and adds its time to an account of waste.
func (c *Cluster) stop(r *Run, waste *float64) {
	if r.state == running {
		c.suspend(r)
	}
	r.state = stopped
	*waste += r.busy
}

func (c *Cluster) release(r *Run) {
	c.runs--
	c.policy.Free(r)
	if c.spent { // no new run has taken its place among the events
		c.spent = false
		c.events.Pop()
	}
	c.spareRuns.put(r.id)
}

func (c *Cluster) endPhase(r *Run) {
	if int(r.phase) < len(r.stage.profile.phases)-1 {
		c.nextPhase(r)
		return
	}
	twin, job := r.twin, r.stage.job
	r.left, r.state, c.spent = 0, finished, true
	c.vacate(r)
	if twin != nil {
		r.twin, twin.twin = nil, nil
		c.stop(twin, &c.totals.WastedSeconds)
		if twin.backup {
			c.totals.WastedBackups++
		}
	}
	ended := c.complete(r)
	if twin != nil {
		c.release(r)
		r = twin
	}
	r.endsJob = ended
	c.release(r)
	if ended {
		c.spareJobs.put(job.id)
	}
}

func (c *Cluster) nextPhase(r *Run) {
	r.phaseEnds = append(r.phaseEnds, c.Elapsed(r))
	if c.phased != nil {
		c.suspend(r)
		r.phase++
		r.left = c.phaseSeconds(r)
		c.phased.Paused(r)
		return
	}
	if c.used != nil {
		c.bill(r.machine)
		c.reserve(r, -1)
	}
	r.phase++
	r.left, r.pacedAt, r.slowdown = c.phaseSeconds(r), c.now, 1
	c.events.Set(c.event(2*int(r.id), c.now+r.left))
	if c.used != nil {
		c.reserve(r, 1)
	}
}
