package model

import (
	"math"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/input"
)

// Method is a way to clean and fit.
type Method string

// The methods.
const (
	Auto  Method = "auto"
	Slate Method = "slate"
)

// Options tune [Fit]. The zero value is the default.
type Options struct {
	Method Method
}

// Fit makes a model of each curve that has samples.
func Fit(curves []datasets.Curve, _ Options) (*Set, error) {
	set := &Set{Version: Version}
	for _, curve := range curves {
		if len(curve.Samples) > 0 {
			set.Models = append(set.Models, interpolate(curve))
		}
	}
	if len(set.Models) == 0 {
		return nil, input.Errorf("there are no measurements to fit")
	}
	return set, nil
}

func interpolate(curve datasets.Curve) *Model {
	c := clean.Curve(curve.Samples)
	m := &Model{Function: curve.Function, Target: curve.Target, Setup: curve.Setup, Family: NeverWorked,
		MinSize: curve.Samples[0].Size, MaxSize: curve.Samples[0].Size,
		Limits: c.Limits, Noise: c.Noise, Points: c.Points, Dropped: c.Dropped, DroppedRuns: len(c.Dropped), FlakyRuns: c.Flaky}
	for _, s := range curve.Samples {
		m.MinSize, m.MaxSize = min(m.MinSize, s.Size), max(m.MaxSize, s.Size)
	}
	for _, p := range c.Points {
		m.Family = LogLog
		m.Table = append(m.Table, Knot{p.Size, rounded(p.Seconds, 6), p.Noise / math.Sqrt(float64(p.Runs)), p.Noise, p.Slow})
	}
	for i := 1; i+1 < len(m.Table); i++ {
		k := m.Table[i]
		m.Error += math.Abs(between(m.Table[i-1], m.Table[i+1], k.Size).Seconds/k.Seconds-1) / float64(len(m.Table)-2)
	}
	for i := range m.Table {
		m.Table[i].Doubt = math.Hypot(m.Table[i].Doubt, m.Error/2)
	}
	return m
}
