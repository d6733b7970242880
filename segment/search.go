package segment

import (
	"iter"
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/units"
)

// How densely a domain is probed. Bisection makes boundaries exact, so these only have to be
// fine enough that a curve turns at most once between two probes.
const (
	probesPerOctave   = 8
	probesBetweenKnot = 4
)

// span is the multiples of a step from min to max, which are both multiples.
type span struct{ min, max int64 }

func roundUp(size, step int64) int64 { return roundDown(size+step-1, step) }

func roundDown(size, step int64) int64 {
	if step == 1 { // the usual case, and division is slow
		return size
	}
	return size / step * step
}

// octaves is the span's share of sizes that are spread evenly on a log scale.
func (s span) octaves(step int64) float64 {
	return units.LogRatio(s.max+step, s.min) / math.Ln2
}

// evenly yields sizes of the span and the octaves that each stands for, by the midpoint rule in log size.
func (s span) evenly(step int64) iter.Seq2[int64, float64] {
	const pointsPerOctave = 16
	octaves := s.octaves(step)
	points := math.Ceil(octaves * pointsPerOctave)
	return func(yield func(int64, float64) bool) {
		for i := 0.5; i < points; i++ {
			if !yield(min(roundDown(int64(float64(s.min)*math.Exp2(octaves*i/points)), step), s.max), octaves/points) {
				return
			}
		}
	}
}

// around returns the span's ends and its sizes at and next to each knot, in order.
func (s span) around(knots []int64, step int64) []int64 {
	sizes := []int64{s.min, s.max}
	for _, knot := range knots {
		sizes = append(sizes, roundDown(knot-1, step), roundUp(knot, step), roundUp(knot+1, step))
	}
	return s.tidy(sizes)
}

// tidy sorts sizes and drops repeats and those outside the span.
func (s span) tidy(sizes []int64) []int64 {
	sizes = slices.DeleteFunc(sizes, func(size int64) bool { return size < s.min || size > s.max })
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// probes returns the sizes around the knots and a geometric series between them.
func (s span) probes(knots []int64, step int64) []int64 {
	edges := s.around(knots, step)
	sizes := slices.Clone(edges)
	for i, to := range edges[1:] {
		from := float64(edges[i])
		octaves := math.Log2(float64(to) / from)
		count := min(max(probesBetweenKnot, math.Ceil(octaves*probesPerOctave)), float64((to-edges[i])/step))
		for j := 1.0; j < count; j++ {
			sizes = append(sizes, roundDown(int64(from*math.Exp2(octaves*j/count)+0.5), step))
		}
	}
	return s.tidy(sizes)
}

// turningPoints finds the peaks and troughs of a curve that the probes hint at.
// Between them and the probes, the curve only rises or only falls.
func turningPoints(probes []int64, step int64, curve func(int64) float64) []int64 {
	var points []int64
	var before, here float64
	for i, size := range probes {
		after := curve(size)
		if i >= 2 && (here-before)*(after-here) < 0 {
			sign := math.Copysign(1, here-before)
			points = append(points, peak(span{probes[i-2], size}, step, func(n int64) float64 { return sign * curve(n) }))
		}
		before, here = here, after
	}
	return points
}

// peak returns the size at which a curve with one peak is highest, by ternary search.
func peak(s span, step int64, curve func(int64) float64) int64 {
	for s.min < s.max {
		third := roundDown((s.max-s.min)/3, step)
		if left, right := s.min+third, s.max-third; curve(left) < curve(right) {
			s.min = left + step
		} else {
			s.max = right - step
		}
	}
	return s.min
}

// run is a span on which a label does not change.
type run[L comparable] struct {
	span
	label L
}

// runs cuts the sizes from the first probe to the last wherever label changes.
// It bisects between probes that disagree, and trusts those that agree.
func runs[L comparable](probes []int64, step int64, label func(int64) L) []run[L] {
	found := []run[L]{{span{probes[0], probes[0]}, label(probes[0])}}
	var reach func(size int64, there L)
	reach = func(size int64, there L) {
		switch last := &found[len(found)-1]; {
		case last.label == there:
			last.max = size
		case last.max+step == size:
			found = append(found, run[L]{span{size, size}, there})
		default:
			middle := last.max + roundDown((size-last.max)/2, step)
			reach(middle, label(middle))
			reach(size, there)
		}
	}
	for _, size := range probes[1:] {
		reach(size, label(size))
	}
	return found
}

// joined merges neighbouring runs that have the same label.
func joined[L comparable](all []run[L]) []run[L] {
	var merged []run[L]
	for _, r := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].label == r.label {
			merged[last].max = r.max
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}
