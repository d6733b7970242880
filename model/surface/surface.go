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
// process, scaled by its misses nearby, or the disagreement among the sums and among the parts if that is larger.
//
// Package model cleans the runs, and adds their noise and failures.
package surface

import (
	"math"
	"sync"

	"github.com/perfkit/perfkit/datasets"
)

// Model is a fitted quantity. It is safe for concurrent use.
type Model struct {
	Centre  []float64 `json:"centre"` // the mean log of each parameter, and then of the quantity
	Parts   []*Part   `json:"parts"`
	Widen   float64   `json:"widen"`           // the factor on the doubt
	Floor   float64   `json:"floor,omitempty"` // what few points add to it
	Formula Formula   `json:"formula,omitzero"`

	heights          []float64 // of the first part's rows
	lowest, surprise float64   // their least trend, and their mean surprise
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

var rooms = sync.Pool{New: func() any { return new(room) }}

func (m *Model) at(at *place, withDoubt bool) (log, doubt float64) {
	room := rooms.Get().(*room)
	defer rooms.Put(room)
	var squares, amongSums, ofProcess, first float64
	for i, part := range m.Parts {
		f, guess, ofGuess := m.see(part, at)
		residual, ofResidual := part.at(&f, room, withDoubt && i == 0)
		if i == 0 {
			first, amongSums = guess+residual, ofGuess // differences from the first keep their digits when squared
		}
		if i == 0 && withDoubt {
			ofProcess = ofResidual * square(m.roughness(&f, room))
		}
		offset := guess + residual - first
		log, squares = log+part.Weight*offset, squares+part.Weight*offset*offset
	}
	// Among the rows, their misses already show what the disagreement does. Far from them only it does.
	variance := math.Hypot(ofProcess, amongSums+squares-log*log)
	return first + log, math.Hypot(m.Widen*math.Sqrt(variance), m.Floor)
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
