package clean

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/list"
)

// driftOf returns the standard deviation of the log of the machine's speed between the parts of a profile, beyond
// what noise explains. It is 0 unless the runs are dated, and many.
func (r *Result) driftOf(samples []datasets.Sample) float64 {
	const (
		parts, fewestRuns = 6, 4
		most              = 4096
		medianError       = math.Pi / 2 // the variance of a median over that of a mean
		normalMAD         = 1.4826
	)
	var offsets []float64 // of undisturbed runs from their points, in the order made
	for i := 0; i < len(samples); i += 1 + len(samples)/most {
		s := &samples[i]
		if s.Detail == nil || s.Detail.Start.IsZero() || !isTimed(s) || Wait(*s) > 0 {
			continue
		}
		if at, found := r.find(s.Size); found && r.Points[at].Runs > 2 {
			offsets = append(offsets, math.Log(s.Seconds*r.Points[at].Slow.Lift()/r.Points[at].Seconds))
		}
	}
	if len(offsets) < parts*fewestRuns {
		return 0
	}
	var levels, deviations []float64
	for part := range slices.Chunk(offsets, (len(offsets)+parts-1)/parts) {
		level := list.Median(part)
		levels = append(levels, level)
		deviations = append(deviations, list.Map(part, func(offset float64) float64 { return math.Abs(offset - level) })...)
	}
	noise := normalMAD * list.Median(deviations)
	return math.Sqrt(max(0, stat.Variance(levels, nil)-medianError*noise*noise*parts/float64(len(offsets))))
}
