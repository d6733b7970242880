package scaling

import (
	"math"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/model"
)

// Pace is how calls of about one size fare with some number in flight, in units of a lone call's expected time.
type Pace struct {
	Measured bool
	Mean     float64
	Draw     func(normal float64) float64 // has a mean of 1
	Doubt    float64
	Failures clean.Failures
}

// Paces remembers them, because a prediction is too slow to make for every call.
type Paces map[paceKey]*Pace

type paceKey struct {
	model       *model.Model
	band, calls int
}

// At returns the pace of a size on an instance that has so many calls in flight.
func (ps Paces) At(m *model.Model, size int64, calls int) *Pace {
	const bandsPerOctave = 32
	key := paceKey{m, int(bandsPerOctave * math.Log2(float64(size))), calls}
	known := ps[key]
	if known == nil {
		load := m.UnderLoad(size, calls)
		// The throughput sets the pace, since a time that a function reports may leave out its waiting.
		seconds := float64(calls) * (1 - load.Failures.Rate()) / load.Throughput
		known = &Pace{load.Reason == "", seconds / m.Seconds(size), load.Scatter(), load.Doubt, load.Failures}
		ps[key] = known
	}
	return known
}
