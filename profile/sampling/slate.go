package sampling

import "math"

// slateStep returns the next size by section 4.1 of the SLATE paper: the step between sizes
// grows as the change in throughput shrinks. The paper gives no formula. Here the step
// doubles after a change that is smaller than the one before, or below its 5% for saturation.
func (c *curve) slateStep() int64 {
	const saturated = 0.05
	change := func(i int) float64 {
		if i < 1 {
			return math.Inf(1)
		}
		a, b := c.working[i-1], c.working[i]
		return math.Abs(c.Work.At(float64(b.size))/c.Work.At(float64(a.size))*a.seconds/b.seconds - 1)
	}
	last := len(c.working) - 1
	top := c.working[last].size
	step := top
	if last > 0 {
		step -= c.working[last-1].size
		if !(change(last) >= max(change(last-1), saturated)) {
			step *= 2
		}
	}
	return min(top/c.Step*c.Step+max(step/c.Step, 1)*c.Step, c.Max)
}
