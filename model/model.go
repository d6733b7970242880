// Package model predicts how long a function takes on a target at any size.
//
// [Fit] cleans each curve with package clean and makes a [Model] of it. A model
// is a short formula where one predicts unseen sizes as well as anything else,
// and otherwise a flexible curve in log-log space. Either way it is stored as a
// table of knots with the doubt and the run-to-run noise at each, so reading a
// model needs nothing of the method that made it.
//
// A function of several parameters has a [Surface] in place of the table. [Model.At] serves both kinds.
//
// Package segment makes plans from models, and package eet matrices.
package model

import (
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/model/concurrency"
)

// Set is the content of a models file.
type Set struct {
	Version int      `json:"version"`
	Models  []*Model `json:"models"` // in the order of their curves
}

// Family names the kind of curve that a model is.
type Family string

// The families. The paper's two give way to constant throughput where they saturate.
const (
	NeverWorked         Family = "none"
	Constant            Family = "constant"
	PowerLaw            Family = "power law"
	OverheadPowerLaw    Family = "overhead + power law"
	ConstantThroughput  Family = "constant throughput"
	SaturatingLog       Family = "saturating log"
	DecayingExponential Family = "decaying exponential"
	Exponential         Family = "exponential"
	LogLog              Family = "log-log curve"
	TrendAndProcess     Family = "trend + Gaussian process" // for several parameters
)

// Model is the time of one function on one target. It is safe for concurrent use.
type Model struct {
	Function string         `json:"function"`
	Target   string         `json:"target"`
	Setup    datasets.Setup `json:"setup,omitzero"`

	// MinSize and MaxSize bound the sizes that were measured, those in Limits included.
	MinSize  int64            `json:"min_size,omitempty"`
	MaxSize  int64            `json:"max_size,omitempty"`
	Limits   []clean.Limit    `json:"limits,omitempty"`
	Failures []clean.Failures `json:"failures,omitempty"` // at the sizes that work; see [Model.FailuresAt]

	Family     Family      `json:"family"`
	Formula    string      `json:"formula,omitempty"` // for people; empty for a log-log curve
	Growth     string      `json:"growth,omitempty"`  // completes the sentence "Time …"
	Saturation *Saturation `json:"saturation"`        // nil when throughput is still changing at the largest size
	Cliffs     []Cliff     `json:"cliffs,omitempty"`

	// Error is the mean relative error to expect of a prediction, each doubling of the measured sizes counting alike.
	Error     float64    `json:"error"`
	Quartiles []Quartile `json:"error_by_quartile,omitempty"`
	// Scatter is set where size does not explain time: the standard deviation of the log time of like-sized inputs.
	Scatter  float64  `json:"scatter,omitempty"`
	Noise    float64  `json:"noise"` // standard deviation of the log of one usual run; 0 with no repeats
	Warnings []string `json:"warnings,omitempty"`

	Points      Points       `json:"points"`
	Dropped     []clean.Drop `json:"dropped,omitempty"` // at most MaxDropped of them, evenly chosen
	DroppedRuns int          `json:"dropped_runs,omitempty"`
	Spikes      clean.Spikes `json:"spikes,omitzero"`
	FlakyRuns   int          `json:"flaky_runs,omitempty"` // the failed runs that Failures counts

	Disturbance clean.Disturbance `json:"disturbance,omitzero"` // by other work on the machine

	Table      []Knot      `json:"table"`
	Steps      []Cliff     `json:"steps,omitempty"`      // the gaps in which time may jump, by however little
	Alignments []Alignment `json:"alignments,omitempty"` // none when time is smooth in the size

	Load *concurrency.Model `json:"load,omitempty"` // nil unless it was measured with several calls in flight

	// Surface is set for a function of several parameters, which has no sizes, limits, points or table.
	// Only the methods that take a point serve it.
	Surface *Surface `json:"surface,omitempty"`

	Memory *Usage `json:"memory,omitempty"` // the peak, in bytes; nil unless runs told it
	Energy *Usage `json:"energy,omitempty"` // in joules
}

// Fitted reports whether any run gave a time.
func (m *Model) Fitted() bool {
	return len(m.Points) > 0 || m.Surface != nil && m.Surface.Seconds != nil
}

// Longest returns the time at the largest size that worked, or at the slowest point. The model must be fitted.
func (m *Model) Longest() float64 {
	if m.Surface != nil {
		return m.Surface.Bands[len(m.Surface.Bands)-1].Runs.Seconds
	}
	return m.Points[len(m.Points)-1].Seconds
}

// Key returns the name of the model's curve.
func (m *Model) Key() datasets.Key { return datasets.Key{Function: m.Function, Target: m.Target} }

// MaxDropped is the most dropped runs that a model lists.
const MaxDropped = 200

// Saturation is where throughput, the declared work a second, stops changing.
type Saturation struct {
	Size       int64   `json:"size"`
	Throughput float64 `json:"throughput"`
}

// Cliff is a sudden, lasting change of time between two neighbouring measured sizes.
type Cliff struct {
	From   int64   `json:"from"`
	To     int64   `json:"to"`
	Factor float64 `json:"factor"` // time over what the trend would give; below 1 for a speed-up
}

// Quartile is the cross-validated relative error over a quarter of the measured sizes.
type Quartile struct {
	Min   int64   `json:"min"`
	Max   int64   `json:"max"`
	Mean  float64 `json:"mean"`
	Worst float64 `json:"worst"`
}

// CheckFitted fails if no curve gave a model, and says why the first did not.
func (s *Set) CheckFitted() error {
	if slices.ContainsFunc(s.Models, (*Model).Fitted) {
		return nil
	}
	m := s.Models[0]
	return fmt.Errorf("nothing could be fitted: %s on %s: %s", m.Function, m.Target, m.whyNoTime())
}

func (m *Model) whyNoTime() string {
	if m.Surface != nil {
		return append(m.Surface.Border.Lines(), noTime)[0]
	}
	return m.reason(m.MinSize)
}

// Functions returns the functions' names, in order of first appearance.
func (s *Set) Functions() []string {
	var names []string
	seen := map[string]bool{}
	for _, m := range s.Models {
		if !seen[m.Function] {
			seen[m.Function], names = true, append(names, m.Function)
		}
	}
	return names
}

// Select returns the models of a function on a target, where an empty name stands for any. Its error suggests a
// known name.
func (s *Set) Select(function, target string) ([]*Model, error) {
	var models []*Model
	var otherTargets []string
	for _, m := range s.Models {
		switch {
		case function != "" && m.Function != function:
		case target == "" || m.Target == target:
			models = append(models, m)
		default:
			otherTargets = append(otherTargets, m.Target)
		}
	}
	switch {
	case len(models) > 0:
		return models, nil
	case len(otherTargets) == 0:
		return nil, input.Unknown("function", function, s.Functions())
	}
	slices.Sort(otherTargets)
	return nil, input.Unknown("target", target, slices.Compact(otherTargets))
}

// Of returns the models of a function, one a target.
func (s *Set) Of(function string) ([]*Model, error) { return s.Select(function, "") }

// Find returns the model of a function on a target.
func (s *Set) Find(function, target string) (*Model, error) {
	models, err := s.Select(function, target)
	if err != nil {
		return nil, err
	}
	return models[0], nil
}
