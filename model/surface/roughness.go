package surface

import (
	"math"

	"github.com/perfkit/perfkit/internal/tuning"
)

// A process has one variance everywhere, but a real surface is flat where a fixed overhead dominates and ragged
// elsewhere. So the doubt follows how far the rows near a point were missed when each was left out.

// meanAbsolute is the mean absolute value of a standard normal.
var meanAbsolute = math.Sqrt(2 / math.Pi)

// survey readies a model's roughness, once its first part has the surprises.
func (m *Model) survey() {
	const usual = 4 // rows' worth of belief that the process is right
	rows, params := m.Parts[0].Rows, len(m.Centre)-1
	m.lowest, m.surprise, m.heights = math.Inf(1), usual/float64(usual+len(rows)), make([]float64, len(rows))
	for _, row := range rows {
		m.lowest, m.surprise = min(m.lowest, row.At[params]), m.surprise+row.Surprise/float64(usual+len(rows))
	}
	for i, row := range rows {
		m.heights[i] = m.height(&row.At)
	}
}

// height places a point by its trend, on a scale that is finest just above the lowest value, where the overhead ends.
func (m *Model) height(f *features) float64 {
	const finest = 0.1
	return math.Log(max(0, f[len(m.Centre)-1]-m.lowest) + finest)
}

// roughness returns the factor on the first process's standard deviation at a place.
func (m *Model) roughness(f *features, room *room) float64 {
	rows, params, height := m.Parts[0].Rows, len(m.Centre)-1, m.height(f)
	sum, total := tuning.SurfaceEvenness*m.surprise, tuning.SurfaceEvenness
	weights := room[0][:len(rows)]
	for i := range rows {
		var squares float64
		for axis, value := range f[:params] {
			squares += square(value - rows[i].At[axis])
		}
		weights[i] = math.Sqrt(squares/float64(params) + square((height-m.heights[i])/tuning.HeightReach))
	}
	decayAll(weights)
	for i, weight := range weights {
		sum, total = sum+weight*rows[i].Surprise, total+weight
	}
	return sum / total
}
