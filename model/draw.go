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
// or +Inf where the function cannot run. The mean of many draws is [Model.Seconds].
func (m *Model) Draw(size int64, normal, uniform float64) float64 {
	if m.reason(size) != "" {
		return math.Inf(1)
	}
	k := m.at(size, m.alignmentFactor(size))
	spread, seconds := math.Hypot(k.Doubt, k.Noise), k.Seconds/k.Slow.Lift()
	for _, mode := range k.Slow {
		if uniform < mode.Share {
			seconds, spread = seconds*mode.Factor, k.slowSpread(mode)
			break
		}
		uniform -= mode.Share
	}
	return bounded(seconds * math.Exp(spread*normal-spread*spread/2))
}
