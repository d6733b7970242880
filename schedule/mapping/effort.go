package mapping

import "time"

// Effort is what a schedule costs besides its makespan.
type Effort struct {
	// SchedulingSeconds is the time that this machine took to make it, and TurnaroundSeconds that and the makespan.
	// Reading the problem, trials under noise and a heuristic's lower bound do not count.
	// Options.Repeatable leaves both 0.
	SchedulingSeconds float64  `json:"scheduling_seconds,omitempty"`
	TurnaroundSeconds float64  `json:"turnaround_seconds,omitempty"`
	Joules            *float64 `json:"joules,omitempty"`         // under Problem.Watts
	MeetsDeadline     *bool    `json:"meets_deadline,omitempty"` // under Options.Deadline
}

func (o Options) effortOf(p *Problem, r *Result, took time.Duration) (e Effort) {
	if !o.Repeatable {
		e.SchedulingSeconds = max(took, 1).Seconds()
		e.TurnaroundSeconds = e.SchedulingSeconds + r.Makespan
	}
	if p.Watts != nil {
		e.Joules = new(p.Joules(r.Schedule))
	}
	if o.Deadline > 0 {
		e.MeetsDeadline = new(!before(o.Deadline, r.Makespan))
	}
	return e
}

// beats reports whether a result uses less energy than another by their deadline, or else is shorter.
func (r *Result) beats(other *Result) bool {
	if r.Joules != nil && r.MeetsDeadline != nil && *r.MeetsDeadline && *other.MeetsDeadline {
		if before(*r.Joules, *other.Joules) || before(*other.Joules, *r.Joules) {
			return *r.Joules < *other.Joules
		}
	}
	return r.Makespan < other.Makespan
}
