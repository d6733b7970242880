package sampling

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// climb returns the next sizes above all that were tried. Going up in steps lets each
// run's length be foreseen, so that the budget and the timeout are met with care.
func (c *curve) climb() []int64 {
	if len(c.points) == 0 {
		return []int64{c.Min}
	}
	top := c.points[len(c.points)-1]
	switch {
	case c.calls[c.Min] == nil:
		return []int64{c.Min}
	case len(c.Sizes) > 0 && len(c.working) > 0:
		return c.climbList(top)
	case top.size >= c.Max:
		return nil
	case !top.works:
		return c.climbPastFailure(top)
	}
	size := c.rungAbove(top.size, 1)
	if c.Method == Slate {
		size = c.slateStep()
	}
	return c.withinBudget(top, c.withinTimeout(top, size))
}

// rungAbove returns the nth rung that is well above a size.
func (c *curve) rungAbove(size int64, n int) int64 {
	at, _ := slices.BinarySearch(c.rungs, size+size/8+1)
	return c.rungs[min(at+n-1, len(c.rungs)-1)]
}

// failuresOnTop counts the sizes above the largest that works, and those of them that ran out of time or memory.
func (c *curve) failuresOnTop() (sizes, exhausted int) {
	for _, p := range slices.Backward(c.points) {
		if p.works {
			break
		}
		sizes++
		if p.failure != datasets.Error {
			exhausted++
		}
	}
	return sizes, exhausted
}

// climbPastFailure looks higher if the failure may be particular to its size.
// A size that runs out of time or memory, where a smaller one did not, speaks for all larger ones.
func (c *curve) climbPastFailure(top *point) []int64 {
	failed, exhausted := c.failuresOnTop()
	switch {
	case len(c.working) == 0 && (exhausted < 2 || c.inDoubt(top)):
		const strides = 4
		return []int64{c.rungAbove(top.size, (len(c.rungs)+strides-2)/strides)}
	case len(c.working) > 0 && failed == 1 && exhausted == 0:
		return []int64{c.rungAbove(top.size, 1)}
	}
	return nil
}

// climbList returns the listed sizes not yet tried, up to twice the largest that was.
// It gives up on larger ones only when the last two ran out of time or memory.
func (c *curve) climbList(top *point) []int64 {
	_, exhausted := c.failuresOnTop()
	var sizes []int64
	for _, size := range c.Sizes {
		if size > top.size && (exhausted >= 2 || len(sizes) > 0 && size > 2*top.size) {
			break
		}
		if c.calls[size] == nil {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// largestThat returns the largest size from low to high that fits, given that smaller ones fit better.
func (c *curve) largestThat(fits func(size int64) bool, low, high int64) int64 {
	for low, high = low/c.Step, high/c.Step; low < high; {
		if middle := high - (high-low)/2; fits(middle * c.Step) {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return low * c.Step
}

// withinTimeout shortens a step that would time out: first to a size that should just finish,
// then to one just beyond it. The limit is then found with a single failed run.
func (c *curve) withinTimeout(top *point, size int64) int64 {
	const share = 0.9
	if c.TimeoutSeconds <= 0 {
		return size
	}
	finishes := func(size int64) bool { return c.predict(size, (*point).callWall, 0) <= share*c.TimeoutSeconds }
	safe := c.largestThat(finishes, top.size, size)
	if safe > top.size+top.size/8 {
		return safe
	}
	return min(size, c.edgeAbove(top.size))
}

// withinBudget shortens a step that would leave too little of the budget for the sizes below it.
func (c *curve) withinBudget(top *point, size int64) []int64 {
	left := c.BudgetSeconds - c.spent
	if c.Method == Slate {
		left /= leastRuns
	}
	const lastShare, share = 0.85, 0.5
	if size == c.Max && c.wallAt(size) <= lastShare*left {
		return []int64{size}
	}
	affordable := c.largestThat(func(size int64) bool { return c.wallAt(size) <= share*left }, top.size, size)
	if affordable < size && units.LogRatio(affordable, top.size) < math.Log(edgeRatio) {
		return nil
	}
	return []int64{affordable}
}
