package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// Query asks for the time at one size, or at one point. An empty function or target stands for all of them that
// take such an input.
type Query struct {
	datasets.Key
	Size        int64
	Params      []string       // in place of Size: the names of several parameters, in their function's order,
	At          datasets.Point // and their values
	Concurrency int            // calls in flight on one instance; 0 asks about a lone call
	File        string         // where a table states it
	Line        int
}

// Point returns the input that is asked about.
func (q *Query) Point() datasets.Point {
	if q.Params == nil {
		return datasets.Point{q.Size}
	}
	return q.At
}

// QueryOptions tunes [Set.Answer].
type QueryOptions struct {
	Extrapolate bool // also give times outside the measured sizes
	// Route, if set, chooses the one target for a query that names none, or says why there is none.
	Route func(function string, p datasets.Point) (target, reason string)
}

// Answer is one model's [Prediction] for a query. Where it has a Reason its times are nil.
type Answer struct {
	Function      string           `json:"function"`
	Target        string           `json:"target"`
	Size          int64            `json:"size,omitempty"`
	Params        map[string]int64 `json:"params,omitempty"` // in place of Size
	Input         string           `json:"-"`                // either, for people
	Seconds       *float64         `json:"seconds"`
	Low           *float64         `json:"low"`
	High          *float64         `json:"high"`
	FailureRate   *float64         `json:"failure_rate"` // 1 where no call finishes; nil where that is not known
	Extrapolated  bool             `json:"extrapolated"` // the size or the concurrency is outside those measured
	Reason        string           `json:"reason,omitempty"`
	PeakBytes     *float64         `json:"peak_bytes"`      // of memory; nil where the runs did not tell it
	PeakBytesHigh *float64         `json:"peak_bytes_high"` // 95% of calls stay below it
	Joules        *float64         `json:"joules,omitempty"`
	JoulesHigh    *float64         `json:"joules_high,omitempty"`
	*Loaded                        // nil unless the query has a concurrency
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
		at          datasets.Point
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
		if q.Concurrency > 0 && q.Params != nil {
			err = errors.New("a function of several parameters has no model of concurrency: ask about lone calls")
		}
		if err != nil {
			return nil, input.At(q.File, q.Line, "%w", err)
		}
		before := len(answers)
		for _, m := range asked[q.Key] {
			if !m.takes(&q) {
				continue
			}
			opts := opts
			if opts.Route != nil && q.Target == "" {
				target, reason := opts.Route(m.Function, q.Point())
				if target == "" && (len(answers) == before || answers[len(answers)-1].Function != m.Function) {
					refusal := q.question()
					refusal.Function, refusal.Reason = m.Function, reason
					answers = append(answers, refusal)
				}
				if target != m.Target {
					continue
				}
				opts.Extrapolate = opts.Extrapolate || q.Concurrency == 0 // a size may lie just below its step
			}
			a, unmeasured := m.answer(q, opts)
			if q.Concurrency > 0 {
				a, unmeasured = m.underLoad(a, unmeasured, q.Concurrency, opts)
			}
			if unmeasured != "" {
				complaints[i] = unmeasured
			} else if a.FailureRate != nil {
				known[question{q.Point(), q.Concurrency}] = true
			}
			answers = append(answers, a)
		}
		if m := asked[q.Key][0]; len(answers) == before {
			return nil, input.At(q.File, q.Line, "%s needs a value for each of its parameters: %s",
				m.Function, strings.Join(m.Setup.Params.Names(), ", "))
		}
	}
	for i, q := range queries {
		if complaints[i] != "" && !known[question{q.Point(), q.Concurrency}] {
			return nil, input.At(q.File, q.Line, "%s", complaints[i])
		}
	}
	return answers, nil
}

// takes reports whether the model's function has the query's parameters.
func (m *Model) takes(q *Query) bool {
	return slices.EqualFunc(m.Setup.Params, q.Params, func(p datasets.Param, name string) bool { return p.Name == name })
}

// question returns the answer to a query with only what was asked filled in.
func (q *Query) question() Answer {
	a := Answer{Function: q.Function, Target: q.Target, Size: q.Size, Input: units.Size(q.Size)}
	if q.Params != nil {
		a.Params, a.Input = make(map[string]int64, len(q.Params)), units.Point(q.Params, q.At[:])
		for i, name := range q.Params {
			a.Params[name] = q.At[i]
		}
	}
	return a
}

// answer also gives the complaint for an input that only a guess could answer.
func (m *Model) answer(q Query, opts QueryOptions) (a Answer, unmeasured string) {
	at := q.Point()
	e := m.At(at)
	p := e.Prediction()
	q.Key = m.Key()
	a = q.question()
	a.Extrapolated, a.Reason = p.Extrapolated, p.Reason
	switch {
	case p.Reason == "" && p.Extrapolated && !opts.Extrapolate && m.Surface != nil:
		a.Reason = "it " + m.WhyUnmeasured(at)
		return a, fmt.Sprintf("%s is unmeasured, as %s %s: %s", m.Text(at), m.Key(), m.WhyUnmeasured(at), offerOfAGuess)
	case p.Reason == "" && p.Extrapolated && !opts.Extrapolate:
		a.Reason = "it was measured only at " + sizesText(m.MinSize, m.MaxSize)
		return a, fmt.Sprintf("size %s is outside %s..%s, where %s was measured on %s: %s",
			units.Size(q.Size), units.Size(m.MinSize), units.Size(m.MaxSize), m.Function, m.Target, offerOfAGuess)
	case p.Reason == "":
		a.Seconds, a.Low, a.High, a.FailureRate = &p.Seconds, &p.Low, &p.High, &p.FailureRate
		if peak := m.Memory.At(at); m.Memory != nil {
			a.PeakBytes, a.PeakBytesHigh = new(math.Round(peak.Expected)), new(math.Round(peak.High))
		}
		if energy := m.Energy.At(at); m.Energy != nil {
			a.Joules, a.JoulesHigh = &energy.Expected, &energy.High
		}
	case e.Evidence == Fails:
		a.FailureRate = new(1.0)
	}
	return a, ""
}

const offerOfAGuess = "pass QueryOptions.Extrapolate for a rougher guess"
