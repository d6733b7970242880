package model

import (
	"cmp"
	"fmt"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model/concurrency"
)

// This file joins a model of size to its model of concurrency. It uses only the former's predictions.

// fitLoad comes after the sizes are fitted.
func (m *Model) fitLoad(curve datasets.Curve) {
	m.Load = concurrency.Fit(curve, func(size int64) concurrency.Alone { return m.Predict(size).Alone() })
}

// Alone returns the prediction as that of a call with no other in flight.
func (p Prediction) Alone() concurrency.Alone {
	return concurrency.Alone{Seconds: p.Seconds, Low: p.Low, High: p.High}
}

// UnderLoad predicts an instance that always has some number of calls of one size in flight.
func (m *Model) UnderLoad(size int64, calls int) concurrency.Prediction {
	alone := m.Predict(size)
	if alone.Reason != "" {
		return concurrency.Prediction{Concurrency: calls, Reason: alone.Reason}
	}
	return m.Load.Predict(size, calls, alone.Alone())
}

// FullLoad is [concurrency.Model.Saturation]: the calls in flight past which more only add waiting.
func (m *Model) FullLoad(size int64) (p concurrency.Prediction, saturated bool) {
	p = m.UnderLoad(size, 1)
	if p.Reason != "" {
		return p, false
	}
	return m.Load.Saturation(size, m.Predict(size).Alone())
}

// BestLoad returns the highest throughput at which a share of calls end within the objective, with at most so many in
// flight. It keeps to concurrencies that were measured and are worth their waiting, and is not ok if none above 1 is.
func (m *Model) BestLoad(size int64, objectiveSeconds, share float64, most int) (best concurrency.Prediction, ok bool) {
	alone := m.Predict(size)
	if m.Load == nil || alone.Reason != "" || !(m.Quantile(size, share) <= objectiveSeconds) {
		return best, false
	}
	best.Throughput = (1 - alone.FailureRate) / alone.Seconds
	for _, calls := range m.Load.Levels() {
		p := m.Load.Predict(size, calls, alone.Alone())
		gains := p.Throughput > best.Throughput*(1+concurrency.Worthwhile)
		if calls <= most && !p.Extrapolated && gains && p.Bound(share) <= objectiveSeconds {
			best, ok = p, true
		}
	}
	return best, ok
}

// Loaded is the part of an [Answer] to a query with a concurrency. Its numbers are nil where the answer's times are.
type Loaded struct {
	Concurrency    int      `json:"concurrency"`
	Throughput     *float64 `json:"throughput"`     // calls a second that do not fail, on one instance
	ThroughputLow  *float64 `json:"throughput_low"` // a 90% interval
	ThroughputHigh *float64 `json:"throughput_high"`
	P50            *float64 `json:"p50"`
	P95            *float64 `json:"p95"`
	P99            *float64 `json:"p99"`
	SaturatesAt    *int     `json:"saturates_at"` // calls in flight past which more only add waiting; nil if not reached
}

// underLoad turns what [Model.answer] gave for a lone call into the same for several in flight.
func (m *Model) underLoad(a Answer, unmeasured string, calls int, opts QueryOptions) (Answer, string) {
	a.Loaded = &Loaded{Concurrency: calls}
	if calls > 1 { // they are a lone call's
		a.PeakBytes, a.PeakBytesHigh, a.Joules, a.JoulesHigh = nil, nil, nil, nil
	}
	if a.Seconds == nil {
		return a, unmeasured
	}
	p := m.UnderLoad(a.Size, calls)
	percentiles := func(quantile func(float64) float64) {
		a.P50, a.P95, a.P99 = new(quantile(0.5)), new(quantile(0.95)), new(quantile(0.99))
	}
	switch {
	case calls == 1 && p.Reason != "": // lone calls tell as much
		a.Throughput = new((1 - *a.FailureRate) / *a.Seconds)
		percentiles(func(q float64) float64 { return m.Quantile(a.Size, q) })
	case p.Seconds == 0 || p.Reason != "" && !opts.Extrapolate:
		a.Seconds, a.Low, a.High, a.FailureRate, a.Extrapolated, a.Reason = nil, nil, nil, nil, true, p.Reason
		advice := offerOfAGuess
		if m.Load == nil {
			advice = "profile it with `concurrency` in its spec"
		} else if p.Seconds == 0 { // calls failed, which is an answer
			return a, ""
		}
		return a, fmt.Sprintf("%s is unmeasured at size %s with %d in flight, as %s: %s",
			m.Key(), units.Size(a.Size), calls, p.Reason, advice)
	default:
		a.Seconds, a.FailureRate, a.Extrapolated = &p.Seconds, new(cmp.Or(p.Failures.Rate(), *a.FailureRate)), p.Extrapolated
		percentiles(p.Quantile)
		a.Low, a.High = new(min(p.Quantile(0.05), p.Seconds)), new(max(*a.P95, p.Seconds))
		low, high := p.ThroughputRange()
		a.Throughput, a.ThroughputLow, a.ThroughputHigh = &p.Throughput, &low, &high
		if full, saturated := m.FullLoad(a.Size); saturated {
			a.SaturatesAt = &full.Concurrency
		}
	}
	return a, ""
}
