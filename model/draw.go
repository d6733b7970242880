package model

import "math"

// Seconds returns the expected time alone, or +Inf where the function cannot run.
func (m *Model) Seconds(size int64) float64 {
	if m.reason(size) != "" {
		return math.Inf(1)
	}
	return m.at(size, m.alignmentFactor(size)).Seconds
}

// Draw returns the time of one run, given a standard normal and a uniform random number,
// or +Inf where the function cannot run. The mean of many draws is [Model.Seconds], or near it at a step.
func (m *Model) Draw(size int64, normal, uniform float64) float64 {
	if m.reason(size) != "" {
		return math.Inf(1)
	}
	return m.at(size, m.alignmentFactor(size)).draw(normal, uniform)
}
