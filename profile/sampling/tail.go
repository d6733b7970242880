package sampling

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfkit/perfkit/clean"
)

// tailUnknown returns the cheap sizes while the share of bad calls, those that fail or stall, could lie on either
// side of what the objective allows. A few dozen good calls do not show that fewer than one in twenty is bad.
// With no objective the count matters only once a call has failed or been set aside as a spike.
func (c *curve) tailUnknown() []int64 {
	const (
		risk   = 0.005 // of taking one side for the other
		margin = 2     // times the allowed share: what must be ruled out to call the bad calls few
		enough = 100   // bad calls that the allowed share would have brought
		share  = 0.25  // of the budget that may go to this
	)
	if c.Method == Slate || len(c.timed) == 0 || c.timed[0] != c.working[0] {
		return nil
	}
	var calls, failed, stalled, slow float64
	for _, f := range c.cleaned.Failures {
		failed += float64(f.Failed)
	}
	for _, d := range c.cleaned.Dropped {
		if d.Reason == clean.Spike {
			stalled++
		}
	}
	calls = failed + stalled
	for _, p := range c.cleaned.Points {
		runs := float64(p.Runs)
		calls, stalled, slow = calls+runs, stalled+runs*p.Slow[1].Share, slow+runs*p.Slow[0].Share
	}
	allowed := 1 - c.Percentile/100
	open := func(bad float64) bool {
		bad = math.Round(bad)
		surelyFew := distuv.Binomial{N: calls, P: min(margin*allowed, 1)}.CDF(bad) < risk
		surelyMany := bad > 0 && distuv.Binomial{N: calls, P: allowed}.Survival(bad-1) < risk
		return !surelyFew && !surelyMany
	}
	matters := c.ObjectiveSeconds > 0 || failed+stalled > 0
	unknown := matters && slices.ContainsFunc([]float64{failed, failed + stalled, failed + stalled + slow}, open)
	// Spikes that would move the mean must either recur or prove rare.
	spikes := c.cleaned.Spikes
	if !unknown && spikes.Share*spikes.DelaySeconds < c.Accuracy*c.working[0].seconds {
		return nil
	}
	cheapest := c.upTo(max(margin*c.costAt(c.working[0].size), cheapShare*c.unitCost()/4))
	if c.costSoFar(cheapest) > min(share*c.BudgetSeconds, 2*c.unitCost()) || float64(len(c.samples))*allowed > enough {
		return nil
	}
	var sizes []int64
	for _, p := range cheapest {
		sizes = append(sizes, p.size)
	}
	return c.interleaved(sizes, c.passes(sizes))
}

// runsToSeeSlow returns how many runs of a size should bring three slow ones, and the highest factor by which
// runs have been slow. Both are 0 unless slow runs are common enough to break the objective.
func (c *curve) runsToSeeSlow() (runs int, factor float64) {
	const most = 40
	for _, p := range c.cleaned.Points {
		if share := p.Slow.Share(); share >= 1-c.Percentile/100 {
			runs, factor = max(runs, int(min(leastRuns/share, most))), max(factor, 1+(p.Slow.Lift()-1)/share)
		}
	}
	return runs, factor
}

// slownessUnknown returns the first size that would miss the objective if it could be slow by the same factor as
// the small ones, until its own runs show if it can. Cleaning does not assume so.
func (c *curve) slownessUnknown() []int64 {
	runs, factor := c.runsToSeeSlow()
	for _, p := range c.cleaned.Points {
		usual := p.Seconds / p.Slow.Lift()
		if usual*factor < c.ObjectiveSeconds {
			continue
		}
		if of := c.calls[p.Size]; of != nil && of.tries < runs && usual < c.ObjectiveSeconds {
			return []int64{p.Size}
		}
		break
	}
	return nil
}

// failureRate returns the share of calls that failed at sizes that work.
func (c *curve) failureRate() float64 {
	var failed, tries int
	for _, p := range c.working {
		failed, tries = failed+p.failures, tries+p.tries
	}
	return float64(failed) / float64(max(tries, 1))
}
