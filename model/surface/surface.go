// Package surface models a positive quantity, such as a time or a peak of memory, against one to six parameters.
// The points may be scattered, and all work is on logs.
//
// A [Model] is a weighted mean of up to three parts. Each is a Gaussian process on what a simpler guess leaves:
//
//   - a [Trend] of sums such as a + b·m·n·k, fitted by non-negative least squares;
//   - a plane, which is a power law and hedges against a trend that goes wrong beyond the points;
//   - the consensus of the function's targets, which knows the points that the others measured.
//
// A part weighs more the better it predicts points that are left out. The doubt is that of the first
// process, plus the disagreement among the sums and among the parts.
//
// Package model cleans the runs, and adds their noise and failures.
package surface

import (
	"math"

	"github.com/perfkit/perfkit/datasets"
)

// Model is a fitted quantity. It is safe for concurrent use.
type Model struct {
	Centre  []float64 `json:"centre"` // the mean log of each parameter, and then of the quantity
	Parts   []*Part   `json:"parts"`
	Widen   float64   `json:"widen"`           // the factor on the doubt
	Floor   float64   `json:"floor,omitempty"` // what few points add to it
	Formula Formula   `json:"formula,omitzero"`
}

// Part is a guess, and a process on what the guess leaves. The guess is Offset, plus Trend or Consensus if one is set.
type Part struct {
	Weight    float64 `json:"weight"`
	Offset    float64 `json:"offset,omitempty"`
	Trend     Trend   `json:"trend,omitempty"`
	Consensus *Model  `json:"consensus,omitempty"`
	Process
}

// At returns the most likely value at a point, and the standard deviation of its log.
func (m *Model) At(p datasets.Point) (value, doubt float64) {
	at := placeOf(p)
	log, doubt := m.at(&at, true)
	return math.Exp(log), doubt
}

// Value is [Model.At] without the doubt, which takes half of the time.
func (m *Model) Value(p datasets.Point) float64 {
	at := placeOf(p)
	log, _ := m.at(&at, false)
	return math.Exp(log)
}

func (m *Model) at(at *place, withDoubt bool) (log, doubt float64) {
	var room [mostRows]float64
	var squares, variance, first float64
	for i, part := range m.Parts {
		f, guess, ofGuess := m.see(part, at)
		residual, ofResidual := part.at(&f, room[:], withDoubt && i == 0)
		if i == 0 {
			first = guess + residual // differences from it keep their digits when squared
		}
		offset := guess + residual - first
		log, squares, variance = log+part.Weight*offset, squares+part.Weight*offset*offset, variance+ofGuess+ofResidual
	}
	return first + log, math.Hypot(m.Widen*math.Sqrt(variance+max(0, squares-log*log)), m.Floor)
}

// see returns where a part's process sees a point, and the part's guess there with its variance.
func (m *Model) see(part *Part, at *place) (f features, guess, variance float64) {
	if part.Consensus != nil {
		guess, _ = part.Consensus.at(at, false)
	} else {
		guess, variance = part.Trend.at(at)
	}
	guess += part.Offset
	params := len(m.Centre) - 1
	for i := range params {
		f[i] = at.logs[i] - m.Centre[i]
	}
	f[params] = guess - m.Centre[params]
	return f, guess, variance
}
