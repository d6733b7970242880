package sampling

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/datasets"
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

// track is the state of one target, and the stages that need no geometry: warming up, repeating and counting.
// K is an input: a size for a [curve], and a point for a [surface].
type track[K comparable] struct {
	Options
	Target
	kind   kind[K]
	random *rand.Rand

	// What was observed.
	samples []datasets.Sample
	calls   map[K]*calls
	starts  []int   // indexes of the samples that follow a cold start
	spent   float64 // wall seconds
	cost    float64 // the same, or the reported seconds where those were more

	summary[K]
	summarised int // how many samples the summary saw

	// What was decided from the summary.
	stage          stage
	queue          []K
	reason         string // why the stage is settled or halted
	expectedSpent  float64
	reached        float64 // the estimated mean relative error
	modelError     float64 // 0 until refining has begun
	presumed       bool    // the last start is only presumed, from an error
	survivesErrors bool    // the function stayed up after its last error
	restarted      bool    // it has asked for a restart
	unplanned      int     // samples since the summary that were not from the queue
	stale          bool    // the summary and the queue must be made anew
	ran            bool    // it has asked for a run
	idle           bool    // the last answer was that there is nothing to do
}

// kind is what differs between one size and several parameters.
type kind[K comparable] interface {
	inputOf(sample *datasets.Sample) K
	// line gives each site its size, and sorts the sites by that.
	line(sites []*site[K])
	excludes(at K) bool
	// wallAt is the wall time to expect of a run, and costAt the larger of that and its reported time.
	wallAt(at K) float64
	costAt(at K) float64
	top() K

	// The stages. Each returns the next runs, or none when it is done.
	confirm() []K
	climb() []K
	narrow() []K
	refine() (round []K, reason string)
	// uncovered says what the budget kept the target from reaching, if anything.
	uncovered() string
}

func newTrack[K comparable](opts Options, target Target, kind kind[K]) track[K] {
	opts.BudgetSeconds *= 1 - target.KeptShare
	return track[K]{Options: opts, Target: target, kind: kind, stale: true,
		calls: map[K]*calls{}, random: rand.New(rand.NewPCG(opts.Seed, 0))}
}

// calls is the running totals of one input.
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

func (c *track[K]) observe(sample datasets.Sample, spent float64) {
	if len(c.samples) == 0 {
		c.start()
	}
	if c.presumed { // the runner saw no start after that error
		c.starts, c.survivesErrors, c.presumed, c.stale = c.starts[:len(c.starts)-1], true, false, true
	}
	input := c.kind.inputOf(&sample)
	of := c.calls[input]
	if of == nil {
		of = &calls{}
		c.calls[input] = of
	}
	of.add(sample, spent, c.starts[len(c.starts)-1] == len(c.samples))
	of.last, c.cost = len(c.samples), c.cost+max(spent, sample.Seconds)
	c.samples, c.spent, c.idle = append(c.samples, sample), c.spent+spent, false

	if at := slices.Index(c.queue, input); at >= 0 {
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

func (c *track[K]) start() {
	if !slices.Contains(c.starts[max(0, len(c.starts)-1):], len(c.samples)) {
		c.starts = append(c.starts, len(c.samples))
		c.stale = c.stale || !c.neverWarm && (c.warmupFit.calls > 0 || c.Warmup != nil)
	}
}

// replan summarises the samples and queues the runs of the first stage that needs any.
func (c *track[K]) replan() {
	c.summary, c.summarised, c.unplanned, c.stale = c.summarise(), len(c.samples), 0, false
	c.queue, c.expectedSpent = nil, c.spent
	c.reason = c.haltReason()
	if c.reason != "" {
		c.stage = halted
		return
	}
	c.stage = exploring
	steps := []func() []K{
		c.warmUp, c.checkAlive, c.open, c.kind.confirm, c.soak, c.kind.climb, c.kind.narrow, c.unwarmed, c.countCheaply,
	}
	for _, next := range steps {
		c.queue = slices.DeleteFunc(slices.DeleteFunc(next(), c.kind.excludes), c.overruns)
		if len(c.queue) > 0 {
			const usualCost = 4 // runs of the largest size
			c.expectedSpent += usualCost * c.kind.wallAt(c.kind.top())
			return
		}
	}
	c.queue, c.reason = c.kind.refine()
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

func (c *track[K]) haltReason() string {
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

func (c *track[K]) stopReason() string {
	switch {
	case len(c.points) == 0:
		return budgetSpent
	case len(c.working) == 0 && c.Params != nil:
		return "every point tried failed"
	case len(c.working) == 0:
		return "every size tried failed"
	case c.broken():
	case c.kind.uncovered() != "":
		return "budget: domain not covered " + c.kind.uncovered()
	}
	if c.warming() && !c.neverWarm {
		return "budget: still warming up"
	}
	return c.reason
}

// queued returns the first run of the queue that the budget still allows.
func (c *track[K]) queued() (at K, ok bool) {
	if next := slices.IndexFunc(c.queue, c.affords); next >= 0 {
		return c.queue[next], true
	}
	return at, false
}

// next asks choose for a run, and once more with a fresh plan before it gives up.
func (c *track[K]) next(choose func() (K, bool)) (at K, ok bool) {
	for range 2 {
		c.refresh()
		if c.stage != halted {
			at, ok = choose()
		}
		if ok || len(c.samples) == c.summarised {
			break
		}
		c.stale = true
	}
	c.idle, c.ran = !ok, c.ran || ok
	return at, ok
}

func (c *track[K]) stageNow() stage { return c.stage }

func (c *track[K]) refresh() {
	if c.stale {
		c.replan()
	}
}

func (c *track[K]) restart() bool {
	c.refresh()
	if !c.Restartable || !c.unproven || c.restarted ||
		c.spent+2*openingRuns*c.kind.wallAt(c.working[0].at) > c.BudgetSeconds {
		return false
	}
	c.restarted, c.presumed = true, false
	c.start()
	return true
}

func (c *track[K]) started() {
	c.presumed, c.survivesErrors = false, c.survivesErrors && !c.endsInFailures(1)
	c.start()
}

func (c *track[K]) progress() Progress {
	p := Progress{Runs: len(c.samples), Sizes: len(c.calls), Accuracy: c.modelError}
	if c.idle {
		p.Stopped, p.Warming = c.stopReason(), c.warming() || c.neverWarm
	} else {
		p.SecondsLeft = max(0, min(c.expectedSpent, c.BudgetSeconds)-c.spent)
	}
	return p
}
