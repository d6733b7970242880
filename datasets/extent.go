package datasets

import (
	"cmp"
	"math"
)

// Extent counts a curve's calls, and bounds the sizes and times of those that are [OK].
type Extent struct {
	Function   string  `json:"function"`
	Target     string  `json:"target"`
	Runs       int     `json:"runs"`
	Failed     int     `json:"failed"`
	Sizes      int     `json:"sizes"`
	MinSize    int64   `json:"min_size"`
	MaxSize    int64   `json:"max_size"`
	MinSeconds float64 `json:"min_seconds"`
	MaxSeconds float64 `json:"max_seconds"`

	// Params has the least and the greatest value of each of several parameters. Sizes then counts points.
	Params Params `json:"params,omitempty"`
}

// Extent returns zeros for the bounds of a curve that has no such call.
func (c Curve) Extent() Extent {
	e := Extent{Function: c.Function, Target: c.Target, MinSize: math.MaxInt64, MinSeconds: math.MaxFloat64}
	sizes, points := map[int64]struct{}{}, map[Point]struct{}{}
	for _, p := range c.Setup.Params {
		e.Params = append(e.Params, Param{Name: p.Name})
	}
	for _, sample := range c.Samples {
		if sample.Status.Failed() {
			e.Failed++
		} else if sample.Status == OK {
			e.Runs++
			if sample.At == nil {
				sizes[sample.Size] = struct{}{}
			} else {
				points[*sample.At] = struct{}{}
			}
			e.MinSize, e.MaxSize = min(e.MinSize, sample.Size), max(e.MaxSize, sample.Size)
			e.MinSeconds, e.MaxSeconds = min(e.MinSeconds, sample.Seconds), max(e.MaxSeconds, sample.Seconds)
		}
	}
	for point := range points {
		for i := range e.Params {
			p := &e.Params[i]
			p.Min, p.Max = min(cmp.Or(p.Min, point[i]), point[i]), max(p.Max, point[i])
		}
	}
	e.Sizes, e.MinSize, e.MinSeconds = len(sizes)+len(points), min(e.MinSize, e.MaxSize), min(e.MinSeconds, e.MaxSeconds)
	return e
}
