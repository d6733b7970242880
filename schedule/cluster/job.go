package cluster

import "slices"

// Job is a job in hand.
type Job struct {
	first             Stage // a lone task needs nothing else, which keeps a long queue of them small
	arrival, deadline float64
	progress          float64
	id                int32
	user, priority    int32
	running           int32
	more              *jobState // kept for the next job to use
}

type jobState struct {
	name       string
	stages     []*Stage
	unfinished int
	tasks      int
}

// Stage is a stage of a job in hand.
type Stage struct {
	job              *Job
	profile          *Profile
	spec             *StageSpec
	more             *stageState // nil for a lone task that reads no block
	order            int64
	factor           float64 // the noise of its first task, or 0 if that is yet to be drawn
	id               int32
	waiting, running int32
	killed           bool
}

type stageState struct {
	ready      float64
	followers  []*Stage
	blockers   int
	done, next int32
	retries    []int32 // tasks that were killed
	blocks
	work, mostWork float64 // of the tasks that are done
	idealStart     float64 // after the job's arrival, if it had the cluster to itself
}

// ID returns a small number that no other job in hand has.
func (j *Job) ID() int { return int(j.id) }

// Arrival returns when the job was submitted.
func (j *Job) Arrival() float64 { return j.arrival }

// Deadline returns when the job is due, or +Inf.
func (j *Job) Deadline() float64 { return j.deadline }

// User returns the index of the job's user.
func (j *Job) User() int { return int(j.user) }

// Priority returns the job's priority: the higher goes first.
func (j *Job) Priority() int { return int(j.priority) }

// Running returns how many slots the job holds.
func (j *Job) Running() int { return int(j.running) }

// ProgressShare adds up, over the job's runs, the machine's speed at the task as a share of the whole cluster's.
func (j *Job) ProgressShare() float64 { return j.progress }

// Stages returns how many stages the job has.
func (j *Job) Stages() int {
	if j.first.more == nil {
		return 1
	}
	return len(j.more.stages)
}

// Stage returns one of the job's stages, ready or not.
func (j *Job) Stage(i int) *Stage {
	if i == 0 {
		return &j.first
	}
	return j.more.stages[i]
}

// Tasks returns how many tasks the job has in all its stages.
func (j *Job) Tasks() int {
	if j.first.more == nil {
		return 1
	}
	return j.more.tasks
}

// ID returns a small number that no other stage in hand has.
func (s *Stage) ID() int { return int(s.id) }

// Order counts stages as they were submitted, and is never used again.
func (s *Stage) Order() int64 { return s.order }

// Job returns the stage's job.
func (s *Stage) Job() *Job { return s.job }

// Profile returns what is known of the stage's tasks.
func (s *Stage) Profile() *Profile { return s.profile }

// Estimate returns the work that was declared for each task, or 0 if none was.
func (s *Stage) Estimate() float64 { return s.spec.Estimate }

// IsFirst reports whether the stage follows no other, as a map stage does.
func (s *Stage) IsFirst() bool { return len(s.spec.After) == 0 }

// IsGang reports whether all the stage's tasks must start at once.
func (s *Stage) IsGang() bool { return s.more != nil && s.spec.Gang && s.spec.Tasks > 1 }

// Tasks returns how many tasks the stage has.
func (s *Stage) Tasks() int { return s.spec.Tasks }

// Waiting returns how many tasks may be started.
func (s *Stage) Waiting() int { return int(s.waiting) }

// Running returns how many slots the stage holds, those of backups included.
func (s *Stage) Running() int { return int(s.running) }

// Done returns how many tasks have finished. For a lone task it is always 0.
func (s *Stage) Done() int {
	if s.more == nil {
		return 0
	}
	return int(s.more.done)
}

// readyAt returns when the stage's tasks began to wait.
func (s *Stage) readyAt() float64 {
	if s.more == nil {
		return s.job.arrival
	}
	return s.more.ready
}

// admit takes a job in hand, and tells the policy of its first stages.
func (c *Cluster) admit(spec *JobSpec) {
	id, isNew := c.spareJobs.get()
	j := c.spareJobs.at(int(id))
	if isNew {
		j.id, j.first.id, j.first.job = id, c.stageIDs, j
		c.stageIDs++
	}
	j.arrival, j.deadline, j.user, j.priority = spec.Arrival, spec.Deadline, spec.User, spec.Priority
	c.jobs++
	c.enter(j)
	c.reset(&j.first, &spec.Stages[0], spec.factor)
	if spec.lone() && c.spec.Storage.Replicas == 0 {
		j.first.more = nil
		c.ready(&j.first)
		return
	}
	c.buildStages(j, spec)
	for _, s := range j.more.stages {
		if s.IsFirst() {
			c.ready(s)
		}
	}
}

func (c *Cluster) reset(s *Stage, spec *StageSpec, factor float64) {
	s.spec, s.profile, s.order, s.factor, s.killed = spec, spec.Profile, c.stagesSeen, factor, false
	c.stagesSeen++
}

func (c *Cluster) buildStages(j *Job, spec *JobSpec) {
	if j.more == nil {
		j.more = &jobState{stages: []*Stage{&j.first}}
	}
	stages := slices.Grow(j.more.stages[:1], len(spec.Stages)-1)[:len(spec.Stages)]
	*j.more = jobState{name: spec.Name, stages: stages, unfinished: len(stages)}
	for i := range stages {
		if stages[i] == nil {
			stages[i] = &Stage{job: j, id: c.stageIDs}
			c.stageIDs++
		}
		s := stages[i]
		if i > 0 {
			c.reset(s, &spec.Stages[i], 0)
		}
		if s.more == nil {
			s.more = &stageState{}
		}
		*s.more = stageState{ready: spec.Arrival, followers: s.more.followers[:0], blockers: len(s.spec.After)}
		j.more.tasks += s.spec.Tasks
	}
	for _, s := range stages {
		for _, before := range s.spec.After {
			stages[before].more.followers = append(stages[before].more.followers, s)
		}
	}
}

func (c *Cluster) ready(s *Stage) {
	if c.spec.Storage.Replicas > 0 && s.profile.input && s.IsFirst() {
		c.placeBlocks(s)
	}
	s.waiting = int32(s.spec.Tasks)
	c.waiting++
	c.change(s.job.user, s.spec.Tasks, 0, 0)
	c.policy.Arrive(s)
}

// complete books a run's task as done, readies the stages that waited for it, and reports whether its job is done.
func (c *Cluster) complete(r *Run) bool {
	s, j := r.stage, r.stage.job
	c.bookTask(r)
	if s.more == nil {
		c.bookJob(j, 0)
		return true
	}
	state := s.more
	state.done, state.work, state.mostWork = state.done+1, state.work+r.work, max(state.mostWork, r.work)
	if s.Done() < s.spec.Tasks {
		return false
	}
	c.dropBlocks(s)
	idealEnd := state.idealStart + max(state.mostWork*s.profile.fastest, state.work/s.profile.rate)
	state.idealStart = idealEnd
	for _, next := range state.followers {
		next.more.blockers, next.more.idealStart = next.more.blockers-1, max(next.more.idealStart, idealEnd)
		if next.more.blockers == 0 {
			next.more.ready = c.now
			c.ready(next)
		}
	}
	j.more.unfinished--
	if j.more.unfinished > 0 {
		return false
	}
	for _, other := range j.more.stages {
		idealEnd = max(idealEnd, other.more.idealStart)
	}
	c.bookJob(j, idealEnd)
	return true
}
