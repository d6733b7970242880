package cluster

import (
	"math"
	"math/bits"

	"github.com/perfkit/perfkit/schedule/internal/latency"
)

// ledger keeps the accounts from which results are made.
type ledger struct {
	totals                         Result
	users                          []user
	latencies, jobTimes, slowdowns latency.Histogram
	sizes                          [64]SizeResult // by the bits in a job's count of tasks
	busySeconds                    []float64      // by machine type
	waitSeconds                    float64
	waited                         int64
	reads                          [Remote + 1]int64
	fairness
}

type user struct {
	waiting, running, jobs int
	progress               float64
	presentSince           float64 // when they last went from no job in hand to one
	presentSeconds         float64
	shareSeconds           float64 // their dominant share, summed over time
	latencySeconds         float64
	jobSeconds             float64
	UserResult
	share, shareSince float64
	held              Amounts
}

// Users returns how many users there are so far, counting those before the last who has submitted a job.
func (c *Cluster) Users() int { return len(c.users) }

// UserWaiting returns how many of a user's tasks may be started.
func (c *Cluster) UserWaiting(user int) int { return c.users[user].waiting }

// UserRunning returns how many slots a user holds.
func (c *Cluster) UserRunning(user int) int { return c.users[user].running }

// ProgressShare is the sum of [Job.ProgressShare] over a user's jobs.
func (c *Cluster) ProgressShare(user int) float64 { return c.users[user].progress }

// DominantShare returns a user's largest share of the cluster's slots or of any one resource.
func (c *Cluster) DominantShare(user int) float64 {
	if c.used == nil {
		return float64(c.users[user].running) / c.slots
	}
	return c.users[user].share
}

// ShareOf returns the dominant share of so many slots and resources.
func (c *Cluster) ShareOf(slots int, amounts *Amounts) float64 {
	return c.dominant(float64(slots)/c.slots, amounts, &c.capacity)
}

func (u *user) setShare(now, share float64) {
	u.shareSeconds += u.share * (now - u.shareSince)
	u.share, u.shareSince = share, now
}

func (c *Cluster) enter(j *Job) {
	for int(j.user) >= len(c.users) {
		c.users = append(c.users, user{})
	}
	u := &c.users[j.user]
	u.jobs++
	if u.jobs == 1 {
		u.presentSince = c.now
	}
}

// account counts a run's slot for its stage, its job and its user, or with a sign of -1 takes it off.
func (c *Cluster) account(r *Run, sign, waitingChange int) {
	s, j, progress := r.stage, r.stage.job, float64(sign)*r.progress
	c.freeSlots -= sign
	s.running, j.running, j.progress = s.running+int32(sign), j.running+int32(sign), j.progress+progress
	if j.running == 0 {
		j.progress = 0 // drops the round-off
	}
	c.change(j.user, waitingChange, sign, progress)
	if sign < 0 && c.used == nil {
		c.users[j.user].shareSeconds += (c.now - r.since) / c.slots
	}
}

// fairness is how evenly the cluster's speed is shared among the users who wait for more:
// the index (Σx)² / (n·Σx²) of Jain, Chiu and Hawe (1984), over their progress shares x.
type fairness struct {
	// Over the users with tasks waiting: how many there are, how many of them also have tasks
	// running, and the sum of their progress shares and of the squares.
	contending, progressing int
	sum, squares            float64

	changedAt, contendedSeconds, indexSeconds float64
}

func (c *Cluster) change(index int32, waiting, running int, progress float64) {
	f, u := &c.fairness, &c.users[index]
	if elapsed := c.now - f.changedAt; elapsed > 0 && f.contending > 1 && f.progressing > 0 && f.squares > 0 {
		f.contendedSeconds += elapsed
		f.indexSeconds += elapsed * min(1, f.sum*f.sum/(float64(f.contending)*f.squares))
	}
	f.changedAt = c.now
	if u.waiting > 0 {
		f.include(u, -1)
	}
	u.waiting, u.running, u.progress = u.waiting+waiting, u.running+running, u.progress+progress
	if u.running == 0 {
		u.progress = 0
	}
	if u.waiting > 0 {
		f.include(u, 1)
	}
}

// include adds a user who waits to the sums, or takes them out.
func (f *fairness) include(u *user, sign int) {
	f.contending, f.progressing = f.contending+sign, f.progressing+sign*min(u.running, 1)
	f.sum, f.squares = f.sum+float64(sign)*u.progress, f.squares+float64(sign)*u.progress*u.progress
	if f.progressing == 0 {
		f.sum, f.squares = 0, 0
	}
}

func (c *Cluster) bookTask(r *Run) {
	u, seconds := &c.users[r.stage.job.user], c.now-r.stage.readyAt()
	c.latencies.Add(seconds)
	u.Tasks, u.FinishedSeconds, u.latencySeconds = u.Tasks+1, c.now, u.latencySeconds+seconds
	if r.stage.Reads() {
		c.reads[r.distance]++
	}
}

// bookJob takes the least time that the job could have taken on an empty cluster.
func (c *Cluster) bookJob(j *Job, ideal float64) {
	u, seconds := &c.users[j.user], c.now-j.arrival
	c.jobs, c.totals.MakespanSeconds = c.jobs-1, c.now
	u.jobs--
	if u.jobs == 0 {
		u.presentSeconds += c.now - u.presentSince
	}
	if !math.IsInf(j.deadline, 1) {
		const roundoff = 1e-12 // a job that ends just at its deadline has met it
		c.totals.Deadlines++
		if c.now*(1-roundoff) <= j.deadline {
			c.totals.DeadlinesMet, u.DeadlinesMet = c.totals.DeadlinesMet+1, u.DeadlinesMet+1
		}
	}
	if !c.Has(Jobs) {
		return
	}
	c.jobTimes.Add(seconds)
	u.Jobs, u.jobSeconds = u.Jobs+1, u.jobSeconds+seconds
	size := &c.sizes[bits.Len(uint(j.Tasks()))]
	size.Jobs, size.MeanSeconds = size.Jobs+1, size.MeanSeconds+(seconds-size.MeanSeconds)/float64(size.Jobs+1)
	if ideal > 0 {
		c.slowdowns.Add(max(1, seconds/ideal))
	}
}
