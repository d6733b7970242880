package model

import (
	"math"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/tuning"
)

// Estimate is all that a model says of the time at one input. It is the same for a function of one size and of
// several parameters, so later stages need not tell them apart.
type Estimate struct {
	Evidence     Evidence
	Extrapolated bool           // the input is outside those measured
	Reason       string         // why the function cannot run there; every time is then +Inf
	Seconds      float64        // expected
	Failures     clean.Failures // the counts that give the failure rate; the times are those of the other calls

	run    distribution
	spikes clean.Spikes
}

// At returns the estimate at a point, which for a function of one size is Point{size}. It extrapolates
// outside what was measured, and says so.
func (m *Model) At(p datasets.Point) Estimate { return m.estimate(p, m.alignmentFactor(p[0])) }

// Around is [Model.At] for the worst aligned size near a point, as in [Model.Envelope].
func (m *Model) Around(p datasets.Point) Estimate { return m.estimate(p, m.worstAligned(p[0])) }

func (m *Model) estimate(p datasets.Point, factor float64) Estimate {
	if m.Surface != nil {
		return m.onSurface(p)
	}
	size := p[0]
	e := Estimate{
		Evidence: m.Evidence(size), Extrapolated: size < m.MinSize || size > m.MaxSize, Reason: m.reason(size),
		Seconds: math.Inf(1), Failures: m.FailuresAt(size), spikes: m.Spikes,
	}
	if e.Reason == "" {
		e.run = m.at(size, factor)
		e.Seconds = e.run.Seconds
	}
	return e
}

// Prediction returns the expected time and the range of 90% of runs.
func (e Estimate) Prediction() Prediction {
	p := Prediction{Extrapolated: e.Extrapolated, Reason: e.Reason}
	if p.Reason == "" {
		p.Seconds, p.FailureRate = e.Seconds, e.Failures.Rate()
		p.Low, p.High = min(e.run.quantile(tail), e.Seconds), max(e.run.quantile(1-tail), e.Seconds)
	}
	return p
}

// Quantile returns the time that a share q of single runs stay below.
func (e Estimate) Quantile(q float64) float64 {
	if e.Reason != "" {
		return math.Inf(1)
	}
	return e.run.quantile(q)
}

// Draw returns the time of one run, given a standard normal and a uniform random number.
// The mean of many draws is Seconds, or near it at a step.
func (e Estimate) Draw(normal, uniform float64) float64 {
	if e.Reason != "" {
		return math.Inf(1)
	}
	return e.run.draw(normal, uniform)
}

// Bound returns the time that a share q of finished runs stay below.
//
// It is a tolerance bound, and can be a little above the quantile. The doubt that noisy runs leave is one error
// for every call over a range of inputs, so it is added to the runs' spread and not averaged with it.
func (e Estimate) Bound(q float64) float64 {
	if e.Reason != "" {
		return math.Inf(1)
	}
	k := e.run
	shared, exact := min(k.Doubt, k.Noise/math.Sqrt(tuning.FewRuns)), k
	exact.Doubt = 0
	within := func(q float64) float64 { return max(k.quantile(q), exact.quantile(q)*math.Exp(tuning.Sure*shared)) }
	// Either the spikes are waited for, or the other runs make up for them.
	bound := within(q) + e.spikes.DelaySeconds
	if rest := q / (1 - e.spikes.Share); rest > q && rest < 1 {
		bound = min(bound, within(rest))
	}
	return bounded(bound)
}

// Doubt returns the model's own relative uncertainty about the expected time, as a standard deviation, without the
// noise of a run. It is 0 where the function cannot run.
func (e Estimate) Doubt() float64 { return math.Sqrt(square(e.run.Doubt) + e.run.variance()) }

// Noise returns the standard deviation of the log of one usual run.
func (e Estimate) Noise() float64 { return e.run.Noise }
