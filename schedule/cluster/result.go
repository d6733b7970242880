package cluster

import (
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/schedule/internal/latency"
)

// Summary is the mean and some percentiles of many figures. Percentiles are within 0.2%.
type Summary = latency.Summary

// Result is how a cluster fared under one policy.
type Result struct {
	Policy          string  `json:"policy"`
	Tasks           int64   `json:"tasks"`    // that were run
	Stranded        int64   `json:"stranded"` // lone tasks that no machine can run
	MakespanSeconds float64 `json:"makespan_seconds"`
	Throughput      float64 `json:"throughput"`
	Latency         Summary `json:"latency_seconds"` // of a task, from when its stage was ready
	MeanWaitSeconds float64 `json:"mean_wait_seconds"`
	WaitedShare     float64 `json:"waited_share"` // of tasks that did not start at once
	Utilization     float64 `json:"utilization"`

	// These four are set only for a workload with [Jobs].
	Jobs       int64    `json:"jobs,omitempty"`
	JobSeconds *Summary `json:"job_seconds,omitempty"` // from a job's arrival to the end of its last task
	// Slowdown is a job's time over the least that it could take on an empty cluster.
	Slowdown *Summary     `json:"slowdown,omitempty"`
	BySize   []SizeResult `json:"by_size,omitempty"`

	Deadlines    int64 `json:"deadlines"`
	DeadlinesMet int64 `json:"deadlines_met"`
	// Fairness is Jain's index of the progress shares of the users who have tasks waiting, averaged
	// over the time that two or more have. It is nil if they never do.
	Fairness *float64 `json:"fairness"`
	// The shares of the tasks that read a block which found it on their machine, and on another of their rack.
	LocalShare *float64 `json:"local_share,omitempty"`
	RackShare  *float64 `json:"rack_share,omitempty"`
	USD        *float64 `json:"usd"`    // the whole cluster for the makespan; nil without prices
	Joules     *float64 `json:"joules"` // busy and idle; nil without power figures

	Backups       int64   `json:"backups"`
	WastedBackups int64   `json:"wasted_backups"` // that the original outran
	WastedSeconds float64 `json:"wasted_seconds"` // the slot time of the runs that a twin outran
	Kills         int64   `json:"kills"`
	KilledSeconds float64 `json:"killed_seconds"` // the slot time that was lost with them
	Pauses        int64   `json:"pauses"`         // that the policy asked for, not those between phases

	WindowFull bool         `json:"window_full"`
	Users      []UserResult `json:"users"` // by index
	Timeline   *Timeline    `json:"-"`     // under Options.Timeline
}

// UserResult is how one user fared.
type UserResult struct {
	Tasks              int64   `json:"tasks"`
	MeanLatencySeconds float64 `json:"mean_latency_seconds"`
	FinishedSeconds    float64 `json:"finished_seconds"`
	DeadlinesMet       int64   `json:"deadlines_met"`
	Jobs               int64   `json:"jobs,omitempty"`
	MeanJobSeconds     float64 `json:"mean_job_seconds,omitempty"`
	// DominantShare is the mean of [Cluster.DominantShare] over the time that the user had a job in hand.
	DominantShare float64 `json:"dominant_share"`
}

// SizeResult is how the jobs fared that have at least so many tasks, and fewer than twice as many.
type SizeResult struct {
	Tasks       int64   `json:"tasks"`
	Jobs        int64   `json:"jobs"`
	MeanSeconds float64 `json:"mean_seconds"`
}

func (c *Cluster) result(usdPerHour []float64) Result {
	r := c.totals
	r.Policy, r.Tasks, r.Latency = c.name, c.latencies.Count(), c.latencies.Summary()
	r.Users = list.Map(c.users, user.result)
	if c.contendedSeconds > 0 {
		r.Fairness = new(c.indexSeconds / c.contendedSeconds)
	}
	if reads := float64(c.reads[Local] + c.reads[InRack] + c.reads[Remote]); reads > 0 {
		r.LocalShare, r.RackShare = new(float64(c.reads[Local])/reads), new(float64(c.reads[InRack])/reads)
	}
	if c.Has(Jobs) {
		r.Jobs, r.JobSeconds, r.Slowdown = c.jobTimes.Count(), new(c.jobTimes.Summary()), new(c.slowdowns.Summary())
	}
	for bits, size := range &c.sizes {
		if size.Jobs > 0 {
			r.BySize = append(r.BySize, SizeResult{1 << (bits - 1), size.Jobs, size.MeanSeconds})
		}
	}
	if r.Timeline != nil {
		r.Timeline.finish(c)
	}
	if r.MakespanSeconds == 0 {
		return r
	}
	tasks := float64(r.Tasks)
	r.Throughput, r.MeanWaitSeconds, r.WaitedShare = tasks/r.MakespanSeconds, c.waitSeconds/tasks, float64(c.waited)/tasks
	r.USD = c.total(usdPerHour, usdPerHour, units.SecondsPerHour)
	r.Joules = c.total(c.opts.Watts, c.opts.IdleWatts, 1)
	r.Utilization = *c.total(slices.Repeat([]float64{1}, len(c.open)), nil, float64(len(c.all))*r.MakespanSeconds)
	return r
}

// total weighs the seconds that each machine type was busy and idle.
func (c *Cluster) total(busy, idle []float64, unit float64) *float64 {
	if busy == nil {
		return nil
	}
	sum := 0.0
	for kind, m := range c.spec.Machines {
		if m.Count > 0 {
			sum += busy[kind] * c.busySeconds[kind]
		}
		if m.Count > 0 && idle != nil {
			sum += idle[kind] * (float64(m.Count)*c.totals.MakespanSeconds - c.busySeconds[kind])
		}
	}
	return new(sum / unit)
}

func (u user) result() UserResult {
	u.MeanLatencySeconds = u.latencySeconds / float64(max(1, u.Tasks))
	u.MeanJobSeconds = u.jobSeconds / float64(max(1, u.Jobs))
	if u.presentSeconds > 0 {
		u.DominantShare = u.shareSeconds / u.presentSeconds
	}
	return u.UserResult
}
