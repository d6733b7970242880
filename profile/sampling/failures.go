package sampling

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

const (
	edgeRatio   = clean.EdgeRatio
	mostFailing = 16 // sizes; past it no new size is tried
	mostTries   = 16 // failures of one size, after which it is not run again for a time that it may never give
	streak      = 3  // failures in a row that cast doubt on the function itself
)

// edgeAbove returns the largest size within edgeRatio of a size, or else the next one.
// Where time is steeper than a cube, it is the size at which time doubles.
func (c *curve) edgeAbove(size int64) int64 {
	beyond := int64(float64(size) * edgeRatio)
	rise := math.Log2(c.predict(beyond, (*point).time, 0) / c.predict(size, (*point).time, 0))
	if rise > 1 {
		beyond = size + int64(float64(beyond-size)/rise)
	}
	return max(beyond/c.Step, size/c.Step+1) * c.Step
}

// confirm runs a size again if it has only failed and that may be chance, so that random crashes condemn nothing.
// A size above all that work waits for its edge to be narrowed, unless the function is known to fail at random.
func (c *curve) confirm() []int64 {
	for i, p := range c.points {
		alone := (i == 0 || c.points[i-1].works) && i+1 < len(c.points) && c.points[i+1].works
		if c.inDoubt(p) && (alone || c.failureRate(0) > 0) {
			return []int64{p.size}
		}
	}
	return nil
}

// inDoubt reports whether a size has only failed, and too seldom to be sure of it.
func (c *curve) inDoubt(p *point) bool {
	if p.works || p.failures >= mostTries {
		return false
	}
	return !slices.ContainsFunc(c.cleaned.Limits, func(l clean.Limit) bool {
		once := l.FirstFailed == l.LastFailed && p.failures == 1 && p.failure != datasets.Timeout
		return !l.Unconfirmed && !once && l.Min <= p.size && p.size <= l.Max
	})
}

// narrow returns a size for each edge, where a size that works meets one that fails.
// It closes the edge to edgeRatio, and then confirms its failure.
func (c *curve) narrow() []int64 {
	if len(c.points) == 1 && c.inDoubt(c.points[0]) {
		return []int64{c.points[0].size}
	}
	var sizes []int64
	for i := 1; i < len(c.points); i++ {
		a, b := c.points[i-1], c.points[i]
		if a.works == b.works {
			continue
		}
		failed := b
		if b.works {
			failed = a
		}
		if size, ok := c.probe(a, b); ok {
			sizes = append(sizes, size)
		} else if c.inDoubt(failed) {
			sizes = append(sizes, failed.size)
		}
	}
	// One at a time: each answer changes the next question.
	if at := slices.IndexFunc(sizes, c.affords); at >= 0 {
		return sizes[at : at+1]
	}
	return nil
}

// probe picks a size inside an edge that is still wide. Where a failure costs far more than
// a success, it creeps up from the working side and so fails once; otherwise it bisects.
func (c *curve) probe(a, b *point) (size int64, ok bool) {
	const dearFailure = 4
	if b.size <= c.edgeAbove(a.size) || c.tooManyFail() {
		return 0, false
	}
	lost := max(a.failureSpent, b.failureSpent)
	if c.spent+lost > c.BudgetSeconds {
		return 0, false
	}
	size = c.scaled(a.size, math.Exp(units.LogRatio(b.size, a.size)/2))
	if a.works && lost > dearFailure*c.wallAt(size) {
		size = min(size, c.edgeAbove(a.size))
	}
	return c.inside(size, a.size, b.size)
}

// futile reports whether a size fails so often that another run is unlikely to give a time.
func (c *track[K]) futile(at K) bool {
	of := c.calls[at]
	return of != nil && of.failures >= mostTries*max(1, of.tries-of.failures)
}

func (c *curve) tooManyFail() bool { return len(c.points)-len(c.working) >= mostFailing }

// endsInFailures reports whether the last n runs all failed.
func (c *track[K]) endsInFailures(n int) bool {
	return len(c.samples) >= n && !slices.ContainsFunc(c.samples[len(c.samples)-n:],
		func(s datasets.Sample) bool { return !s.Status.Failed() })
}

// checkAlive goes back to a size that works after a streak of failures, lest they be blamed on their sizes.
func (c *track[K]) checkAlive() []K {
	if len(c.working) > 0 && c.endsInFailures(streak) {
		return []K{c.working[0].at}
	}
	return nil
}

// broken reports whether the function has stopped working altogether, as when its device is lost.
// Failures that were only replayed do not count: the user may have mended it since.
func (c *track[K]) broken() bool {
	const unlikely = 1e-6 // the chance of such a streak at the rate seen before it
	last := 0
	for last < len(c.samples) && c.samples[len(c.samples)-1-last].Status.Failed() {
		last++
	}
	rate := max(c.failureRate(last), 1/float64(len(c.samples)-last+2))
	return c.ran && last >= 2*streak && c.calls[c.kind.inputOf(&c.samples[len(c.samples)-1])].fastest > 0 &&
		math.Pow(rate, float64(last)) < unlikely
}
