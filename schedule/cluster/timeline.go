package cluster

import "math"

// The sizes of a timeline, whatever the workload's.
const (
	timelineSteps = 512
	MaxSpans      = 2000
	quantileSteps = 200
)

// Timeline is what a chart of a simulation needs.
type Timeline struct {
	StepSeconds   float64
	Running, Jobs []float64 // in each step, the mean number of slots held and of jobs in hand
	Spans         []Span    // each time that a run held a slot; nil if that was more than MaxSpans times
	// Times and Slowdowns are evenly spaced quantiles, from the least to the largest.
	// They are of jobs or, in a workload of lone tasks, Times is of those.
	Times, Slowdowns []float64

	spans int
}

// Span is a time during which a run held a slot.
type Span struct {
	Job, Stage string
	User       int
	Machine    int
	Start, End float64
	Backup     bool
}

// pass adds a stretch of time. Steps are merged in pairs whenever there would be too many.
func (t *Timeline) pass(from, to, running, jobs float64) {
	if t.StepSeconds == 0 {
		t.StepSeconds = max(to/timelineSteps, math.SmallestNonzeroFloat64)
		t.Running, t.Jobs = make([]float64, timelineSteps), make([]float64, timelineSteps)
	}
	for ; to > t.StepSeconds*timelineSteps; t.StepSeconds *= 2 {
		for _, means := range [][]float64{t.Running, t.Jobs} {
			for i := range timelineSteps / 2 {
				means[i] = (means[2*i] + means[2*i+1]) / 2
			}
			clear(means[timelineSteps/2:])
		}
	}
	from, to = from/t.StepSeconds, to/t.StepSeconds
	for step := int(from); float64(step) < to && step < timelineSteps; step++ {
		share := min(to, float64(step+1)) - max(from, float64(step))
		t.Running[step], t.Jobs[step] = t.Running[step]+share*running, t.Jobs[step]+share*jobs
	}
}

func (t *Timeline) record(r *Run, now float64) {
	t.spans++
	if t.spans > MaxSpans {
		t.Spans = nil
		return
	}
	span := Span{"", r.stage.spec.Name, r.stage.job.User(), r.Machine(), r.since, now, r.backup}
	if r.stage.more != nil {
		span.Job = r.stage.job.more.name
	}
	t.Spans = append(t.Spans, span)
}

func (t *Timeline) finish(c *Cluster) {
	if t.StepSeconds > 0 {
		steps := min(timelineSteps, int(math.Ceil(c.totals.MakespanSeconds/t.StepSeconds)))
		t.Running, t.Jobs = t.Running[:steps], t.Jobs[:steps]
	}
	times := &c.latencies
	if c.Has(Jobs) {
		times = &c.jobTimes
	}
	for i := range quantileSteps + 1 {
		q := float64(i) / quantileSteps
		t.Times = append(t.Times, times.Quantile(q))
		if c.slowdowns.Count() > 0 {
			t.Slowdowns = append(t.Slowdowns, c.slowdowns.Quantile(q))
		}
	}
}
