package model

import (
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// Query asks for the time at one size. An empty function or target stands for all of them.
type Query struct {
	datasets.Key
	Size int64
	File string // where a table states it
	Line int
}

// QueryOptions tunes [Set.Answer].
type QueryOptions struct {
	Extrapolate bool // also give times outside the measured sizes
}

// Answer is one model's [Prediction] for a query. Where it has a Reason its times are nil.
type Answer struct {
	Function     string   `json:"function"`
	Target       string   `json:"target"`
	Size         int64    `json:"size"`
	Seconds      *float64 `json:"seconds"`
	Low          *float64 `json:"low"`
	High         *float64 `json:"high"`
	FailureRate  *float64 `json:"failure_rate"` // 1 where no call finishes; nil where that is not known
	Extrapolated bool     `json:"extrapolated"` // the size is outside those measured
	Reason       string   `json:"reason,omitempty"`
}

// Answer answers each query, in order, for every model that it asks. A model that would have to extrapolate gives
// a reason in place of times. That is an error only at a size about which no model asked knows anything.
func (s *Set) Answer(queries []Query, opts QueryOptions) (answers []Answer, err error) {
	asked := map[datasets.Key][]*Model{}
	for _, m := range s.Models {
		asked[m.Key()] = []*Model{m}
	}
	answers = make([]Answer, 0, len(queries))
	known, outside := map[int64]bool{}, map[int]*Model{} // by size; by query
	for i, q := range queries {
		if asked[q.Key] == nil {
			asked[q.Key], err = s.Select(q.Function, q.Target)
		}
		if err != nil {
			return nil, input.At(q.File, q.Line, "%w", err)
		}
		for _, m := range asked[q.Key] {
			p := m.Predict(q.Size)
			a := Answer{Function: m.Function, Target: m.Target, Size: q.Size, Extrapolated: p.Extrapolated, Reason: p.Reason}
			switch {
			case p.Reason == "" && p.Extrapolated && !opts.Extrapolate:
				a.Reason, outside[i] = "it was measured only at "+sizesText(m.MinSize, m.MaxSize), m
			case p.Reason == "":
				a.Seconds, a.Low, a.High, a.FailureRate = &p.Seconds, &p.Low, &p.High, &p.FailureRate
			case m.Evidence(q.Size) == Fails:
				a.FailureRate = new(1.0)
			}
			answers, known[q.Size] = append(answers, a), known[q.Size] || a.FailureRate != nil
		}
	}
	for i, q := range queries {
		if m := outside[i]; m != nil && !known[q.Size] {
			return nil, input.At(q.File, q.Line, "size %s is outside %s..%s, where %s was measured on %s: "+
				"pass QueryOptions.Extrapolate for a rougher guess",
				units.Size(q.Size), units.Size(m.MinSize), units.Size(m.MaxSize), m.Function, m.Target)
		}
	}
	return answers, nil
}
