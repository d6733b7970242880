package surface

import "math"

// A prediction is mostly exponentials, some hundreds of them, and a plan makes tens of thousands of predictions.

const decaySteps = 256 // in a halving

// halvings holds 2^-x for x from 0 to 1.
var halvings = func() (table [decaySteps]float64) {
	for i := range table {
		table[i] = math.Exp2(-float64(i) / decaySteps)
	}
	return table
}()

// decayAll replaces each r ≥ 0 by exp(-r), within about 1e-16, in a third of the time of [math.Exp].
// A table gives the value at the nearest step, and a Taylor series the rest.
func decayAll(values []float64) {
	const step, farthest = math.Ln2 / decaySteps, 700
	for i, r := range values {
		if !(r < farthest) {
			r = farthest
		}
		steps := int64(r*(1/step) + 0.5)
		x := float64(steps)*step - r
		whole := math.Float64frombits(uint64(1023-steps>>8) << 52) // 2 to the power of minus the whole halvings
		values[i] = whole * halvings[steps&(decaySteps-1)] * (1 + x + x*x*(1.0/2+x*(1.0/6)+x*x*(1.0/24)))
	}
}
