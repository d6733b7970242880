package sampling

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/model"
)

// This file counts bad calls, those that fail or stall. A few dozen good calls do
// not show that fewer than one in twenty is bad.

// allowed is the share of calls that may be bad.
func (c *track[K]) allowed() float64 { return 1 - c.Percentile/100 }

// undecided reports whether a count is neither surely above the allowed share, nor surely below twice that.
func (c *track[K]) undecided(bad, calls int) bool {
	const risk = 0.005
	counted := clean.Failures{Calls: calls, Failed: bad}
	few := counted.Rate() < c.allowed() &&
		distuv.Binomial{N: float64(calls), P: min(2*c.allowed(), 1)}.CDF(float64(bad)) < risk
	return !few && !counted.SurelyAbove(c.allowed())
}

// counting returns a round over the points, or nil once they have cost too much. That is half the budget if
// there is cause for doubt or a stricter percentile was asked for, and otherwise a few runs of the largest size.
func (c *track[K]) counting(points []*site[K], doubtful bool) []K {
	const largestRuns = 10
	limit := c.BudgetSeconds / 2
	if c.ObjectiveSeconds == 0 || !doubtful && c.Percentile <= model.DefaultPercentile {
		limit = min(limit/2, largestRuns*c.unitCost())
	}
	points = list.Where(points, func(p *site[K]) bool { return p.timeless == 0 && c.affords(p.at) })
	if points == nil || c.Method == Slate || c.costSoFar(points) > limit {
		return nil
	}
	var tries int
	for _, p := range points {
		tries += p.tries
	}
	sizes := list.Map(points, func(p *site[K]) K { return p.at })
	return c.interleaved(sizes, max(1, min(c.passes(sizes), tries/8/len(sizes))))
}

// countCheaply repeats the cheapest sizes while the share of bad calls over all sizes is undecided, or spikes that
// would move the mean have neither recurred nor proved rare. With no objective it waits for a first bad call.
func (c *track[K]) countCheaply() []K {
	const enoughForSpikes = 2000 // calls
	if len(c.timed) == 0 {
		return nil
	}
	var failed, calls int
	for _, f := range c.cleaned.Failures {
		failed += f.Failed
	}
	var slow, stalled float64
	for _, p := range c.cleaned.Points {
		runs := float64(p.Runs)
		calls, slow, stalled = calls+p.Runs, slow+runs*p.Slow[0].Share, stalled+runs*p.Slow[1].Share
	}
	calls += failed + len(c.cleaned.Dropped)
	grave := failed + len(c.cleaned.Dropped) + int(math.Round(stalled))
	counts := []int{failed, grave, grave + int(math.Round(slow))}
	open := (c.ObjectiveSeconds > 0 || grave > 0) &&
		slices.ContainsFunc(counts, func(bad int) bool { return c.undecided(bad, calls) })
	spikes := c.cleaned.Spikes
	if !open && (spikes.Share*spikes.DelaySeconds < c.Accuracy*c.timed[0].seconds || calls > enoughForSpikes) {
		return nil
	}
	return c.counting(c.upTo(max(2*c.kind.costAt(c.timed[0].at), cheapShare*c.unitCost()/4)), grave > 0)
}

// countAtTop repeats the largest size that a plan would promise. Large inputs can fail or stall where small ones
// never do. If its first runs are all good it stops there, and otherwise goes on until their share is decided.
func (c *track[K]) countAtTop() []K {
	const firstRuns = 21 // a fault in one call of five shows in so many, 99 times in 100
	for _, p := range slices.Backward(c.cleaned.Points) {
		usual, rate := p.Seconds/p.Slow.Lift(), clean.FailuresAt(c.cleaned.Failures, p.Size)
		stalls := p.Slow.Share() >= c.allowed() && usual*slowFactor(p) > c.ObjectiveSeconds
		if usual > c.ObjectiveSeconds || stalls || rate.SurelyAbove(c.allowed()) {
			continue
		}
		at, _ := find(c.working, p.Size)
		top := c.working[min(at, len(c.working)-1)]
		bad := top.failures + len(list.Where(c.warm, func(s datasets.Sample) bool {
			return s.Size == top.size && s.Status == datasets.OK && s.Seconds > max(c.ObjectiveSeconds, 2*usual)
		}))
		calls := top.runs + top.failures
		rateOpen := rate.Rate() >= c.allowed() && rate.Min > c.timed[0].size // the cheapest sizes cannot settle it
		if calls < max(firstRuns, c.runsToSeeSlow()) || rateOpen || bad > 0 && c.undecided(bad, calls) {
			return c.counting([]*site[K]{top}, bad > 0 || rateOpen)
		}
		break
	}
	return nil
}

// slowFactor returns the mean time of a point's slow runs over that of its usual ones.
func slowFactor(p clean.Point) float64 { return 1 + (p.Slow.Lift()-1)/p.Slow.Share() }

// runsToSeeSlow returns how many runs of a size should bring three slow ones,
// or 0 unless slow runs are common enough to break the objective.
func (c *track[K]) runsToSeeSlow() (runs int) {
	const most = 40
	for _, p := range c.cleaned.Points {
		if share := p.Slow.Share(); share >= c.allowed() {
			runs = max(runs, int(min(leastRuns/share, most)))
		}
	}
	return runs
}

// failureRate returns the share of calls that failed at sizes that work, leaving out so many of the last failures.
func (c *track[K]) failureRate(without int) float64 {
	failed, tries := -without, -without
	for _, p := range c.working {
		failed, tries = failed+p.failures, tries+p.tries
	}
	return float64(max(failed, 0)) / float64(max(tries, 1))
}
