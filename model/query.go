package model

import (
	"fmt"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// Query asks for the time at one size. An empty function or target stands for all of them.
type Query struct {
	datasets.Key
	Size        int64
	Concurrency int    // calls in flight on one instance; 0 asks about a lone call
	File        string // where a table states it
	Line        int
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
	Extrapolated bool     `json:"extrapolated"` // the size or the concurrency is outside those measured
	Reason       string   `json:"reason,omitempty"`
	*Loaded               // nil unless the query has a concurrency
}

// Answer answers each query, in order, for every model that it asks. A model that would have to extrapolate gives
// a reason in place of times. That is an error only at a size about which no model asked knows anything.
func (s *Set) Answer(queries []Query, opts QueryOptions) (answers []Answer, err error) {
	asked := map[datasets.Key][]*Model{}
	for _, m := range s.Models {
		asked[m.Key()] = []*Model{m}
	}
	answers = make([]Answer, 0, len(queries))
	type question struct {
		size        int64
		concurrency int
	}
	known, complaints := map[question]bool{}, map[int]string{} // the latter by query
	for i, q := range queries {
		if asked[q.Key] == nil {
			asked[q.Key], err = s.Select(q.Function, q.Target)
		}
		if q.Concurrency < 0 || q.Concurrency > datasets.MaxConcurrency {
			err = fmt.Errorf("the concurrency %d is not from 1 to %d", q.Concurrency, datasets.MaxConcurrency)
		}
		if err != nil {
			return nil, input.At(q.File, q.Line, "%w", err)
		}
		for _, m := range asked[q.Key] {
			a, unmeasured := m.answer(q.Size, opts)
			if q.Concurrency > 0 {
				a, unmeasured = m.underLoad(a, unmeasured, q.Concurrency, opts)
			}
			if unmeasured != "" {
				complaints[i] = unmeasured
			} else if a.FailureRate != nil {
				known[question{q.Size, q.Concurrency}] = true
			}
			answers = append(answers, a)
		}
	}
	for i, q := range queries {
		if complaints[i] != "" && !known[question{q.Size, q.Concurrency}] {
			return nil, input.At(q.File, q.Line, "%s", complaints[i])
		}
	}
	return answers, nil
}

// answer also gives the complaint for a size that only a guess could answer.
func (m *Model) answer(size int64, opts QueryOptions) (a Answer, unmeasured string) {
	p := m.Predict(size)
	a = Answer{Function: m.Function, Target: m.Target, Size: size, Extrapolated: p.Extrapolated, Reason: p.Reason}
	switch {
	case p.Reason == "" && p.Extrapolated && !opts.Extrapolate:
		a.Reason = "it was measured only at " + sizesText(m.MinSize, m.MaxSize)
		return a, fmt.Sprintf("size %s is outside %s..%s, where %s was measured on %s: %s",
			units.Size(size), units.Size(m.MinSize), units.Size(m.MaxSize), m.Function, m.Target, offerOfAGuess)
	case p.Reason == "":
		a.Seconds, a.Low, a.High, a.FailureRate = &p.Seconds, &p.Low, &p.High, &p.FailureRate
	case m.Evidence(size) == Fails:
		a.FailureRate = new(1.0)
	}
	return a, ""
}

const offerOfAGuess = "pass QueryOptions.Extrapolate for a rougher guess"
