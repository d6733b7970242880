package sampling

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

// MaxRuns is the most runs of one target.
const MaxRuns = 100_000

const budgetSpent = "the budget allows no more runs"

// stage is what a target is doing. The order matters: later stages give way to more.
type stage uint8

const (
	exploring stage = iota // opening, climbing or finding edges
	refining
	settled // its own curve needs nothing more
	halted  // nothing may be run
)

// curve is the state of one target.
type curve struct {
	Options
	Target
	rungs  []int64
	random *rand.Rand

	// What was observed.
	samples []datasets.Sample
	calls   map[int64]*calls
	starts  []int   // indexes of the samples that follow a cold start
	spent   float64 // wall seconds
	cost    float64 // the same, or the reported seconds where those were more

	summary
	summarised int // how many samples the summary saw

	// What was decided from the summary.
	stage          stage
	queue          []int64
	reason         string // why the stage is settled or halted
	expectedSpent  float64
	reached        float64       // the estimated mean relative error
	survey         *model.Survey // nil until refining has begun
	atBoundary     int64         // the size last asked for to refine the plan
	boundaryRuns   int
	presumed       bool // the last start is only presumed, from an error
	survivesErrors bool // the function stayed up after its last error
	restarted      bool // it has asked for a restart
	unplanned      int  // samples since the summary that were not from the queue
	stale          bool // the summary and the queue must be made anew
	ran            bool // it has asked for a run
	idle           bool // the last answer was that there is nothing to do
}

// calls is the running totals of one size.
type calls struct {
	tries, failures int
	timeless        int     // finished calls that gave no time
	last            int     // the index of its latest sample
	fastest         float64 // seconds; 0 until a call gives a time
	failure         datasets.Status
	firstSpent      float64 // wall seconds of the first call, with its preparation
	laterSpent      float64 // of all the others
	failureSpent    float64 // of the last failure
	callSeconds     float64 // the last finished call alone, as the timeout counts it
}

func (c *curve) observe(sample datasets.Sample, spent float64) {
	if len(c.samples) == 0 {
		c.start()
	}
	if c.presumed { // the runner saw no start after that error
		c.starts, c.survivesErrors, c.presumed, c.stale = c.starts[:len(c.starts)-1], true, false, true
	}
	of := c.calls[sample.Size]
	if of == nil {
		of = &calls{}
		c.calls[sample.Size] = of
	}
	of.add(sample, spent, c.starts[len(c.starts)-1] == len(c.samples))
	of.last, c.cost = len(c.samples), c.cost+max(spent, sample.Seconds)
	c.samples, c.spent, c.idle = append(c.samples, sample), c.spent+spent, false

	if sample.Size == c.atBoundary {
		c.boundaryRuns, c.atBoundary, c.stale = c.boundaryRuns+1, 0, true
	}
	if at := slices.Index(c.queue, sample.Size); at >= 0 {
		c.queue[at] = c.queue[0]
		c.queue = c.queue[1:]
		c.stale = c.stale || len(c.queue) == 0
	} else {
		c.unplanned++
	}
	if sample.Status.Failed() {
		if sample.Status != datasets.Error || !c.survivesErrors {
			c.start()
			c.presumed = sample.Status == datasets.Error && c.Resident
		}
		// Among many runs, one more failure of a size that works changes nothing.
		const many = 200
		c.stale = c.stale || len(c.samples) < many || of.tries == of.failures || c.endsInFailures(streak)
	}
	c.stale = c.stale || c.unplanned > len(c.samples)/16 || len(c.samples) >= MaxRuns
}

func (of *calls) add(sample datasets.Sample, spent float64, cold bool) {
	call := spent
	if sample.Detail != nil && sample.Detail.WallSeconds > 0 {
		call = sample.Detail.WallSeconds
	}
	if cold {
		spent = call // starting up says nothing about this size
	}
	of.tries++
	if of.tries == 1 {
		of.firstSpent = spent
	} else {
		of.laterSpent += spent
	}
	if sample.Status.Failed() {
		of.failures, of.failure, of.failureSpent = of.failures+1, sample.Status, spent
		return
	}
	of.callSeconds = call
	if sample.Seconds <= 0 {
		of.timeless++
	} else if of.fastest == 0 || sample.Seconds < of.fastest {
		of.fastest = sample.Seconds
	}
}

func (c *curve) start() {
	if !slices.Contains(c.starts[max(0, len(c.starts)-1):], len(c.samples)) {
		c.starts = append(c.starts, len(c.samples))
		c.stale = c.stale || !c.neverWarm && (c.warmupFit.calls > 0 || c.Warmup != nil)
	}
}

// replan summarises the samples and queues the runs of the first stage that needs any.
func (c *curve) replan() {
	c.summary, c.summarised, c.unplanned, c.stale = c.summarise(), len(c.samples), 0, false
	c.queue, c.expectedSpent = nil, c.spent
	c.reason = c.haltReason()
	if c.reason != "" {
		c.stage = halted
		return
	}
	c.stage = exploring
	steps := []func() []int64{
		c.warmUp, c.checkAlive, c.open, c.confirm, c.soak, c.climb, c.narrow, c.unwarmed, c.countCheaply,
	}
	for _, next := range steps {
		c.queue = slices.DeleteFunc(slices.DeleteFunc(next(), c.excludes), c.overruns)
		if len(c.queue) > 0 {
			const usualCost = 4 // runs of the largest size
			c.expectedSpent += usualCost * c.wallAt(c.Max)
			return
		}
	}
	c.queue, c.reason = c.refine()
	if len(c.queue) == 0 && c.Warmup == nil && c.warming() { // the rest of the budget can go to this
		c.queue = slices.DeleteFunc(c.exercise(c.BudgetSeconds-c.spent), c.overruns)
	}
	if len(c.queue) == 0 {
		c.queue = c.countAtTop()
	}
	if len(c.queue) > 0 {
		c.stage = refining
		return
	}
	c.stage = settled
}

func (c *curve) haltReason() string {
	switch {
	case c.spent >= c.BudgetSeconds:
		return budgetSpent
	case len(c.samples) >= MaxRuns:
		return fmt.Sprintf("reached the limit of %d runs", MaxRuns)
	case c.broken():
		return "sizes that had worked keep failing"
	}
	return ""
}

func (c *curve) stopReason() string {
	switch {
	case len(c.points) == 0:
		return budgetSpent
	case len(c.working) == 0:
		return "every size tried failed"
	}
	if top := c.points[len(c.points)-1]; top.works && top.size < c.Max && !c.broken() {
		return "budget: domain not covered above " + units.Size(top.size)
	}
	if c.warming() && !c.neverWarm {
		return "budget: still warming up"
	}
	return c.reason
}
