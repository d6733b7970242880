package policy

import (
	"math"

	"github.com/perfkit/perfkit/schedule/cluster"
)

// MTSD gives each job the fewest slots that meet its deadline if its tasks take as long as on the slowest grade
// of machine, the earliest deadline first. Blocks are spread over the grades in proportion to their speed.
//
// Departures: a grade is a machine type, maps and reduces share one kind of slot and one deadline, and the
// slots that no job needs go to the oldest. A job that the whole cluster could not end in time gets only those,
// or it would make all that follow late too.
func MTSD(c *cluster.Cluster) *Scheduler {
	p, spec, speeds := New(c), c.Spec(), grades(c)
	c.SpreadData(kinds(c, func(kind int) float64 { return float64(spec.Width(kind)) * speeds[kind] }))
	need := slotsNeeded(p, func(profile *cluster.Profile) (slowest float64) {
		for kind := range spec.Machines {
			if profile.RunsOn(kind) {
				slowest = max(slowest, profile.Seconds(kind))
			}
		}
		return slowest
	})
	slots := float64(spec.Slots())
	p.JobOrder = func(s *cluster.Stage) float64 {
		if needed := need(s.Job()); float64(s.Job().Running()) < needed && needed <= slots {
			return s.Job().Deadline()
		}
		return never
	}
	return p
}

// slotsNeeded returns a function that gives a job's time of work left over its time left, rounded up.
func slotsNeeded(p *Scheduler, seconds func(*cluster.Profile) float64) func(*cluster.Job) float64 {
	past := newHistory(p.cluster)
	p.OnEnd = append(p.OnEnd, past.learn)
	return func(job *cluster.Job) float64 {
		const roundoff = 1e-9
		left, work := job.Deadline()-p.cluster.Now(), 0.0
		if left <= 0 {
			return never
		}
		for i := range job.Stages() {
			s := job.Stage(i)
			work += float64(s.Tasks()-s.Done()) * past.guess(s) * seconds(s.Profile())
		}
		return math.Ceil(work / left * (1 - roundoff))
	}
}

// grades returns each machine type's speed against the fastest: the geometric mean over the task types it can run.
func grades(c *cluster.Cluster) []float64 {
	logs := make([]moments, len(c.Spec().Machines))
	for i := range c.Spec().Tasks {
		profile := c.Spec().Profile(i, nil)
		for kind := range logs {
			if profile.RunsOn(kind) {
				logs[kind].add(math.Log(profile.Fastest() / profile.Seconds(kind)))
			}
		}
	}
	return kinds(c, func(kind int) float64 { return math.Exp(logs[kind].mean()) })
}
