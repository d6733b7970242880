package clean

import (
	"math"
	"slices"
)

// dropLoneSizes drops a size whose only run towers over the sizes on both sides, when the rest
// of the curve does nothing like it. The largest size always stays: a rise there may be a cliff.
func (r *Result) dropLoneSizes(sizes []runs) []runs {
	const (
		fewestSizes = 4
		overLine    = 4  // times the line through the neighbours
		overFirst   = 10 // the same for the smallest size, where that line is extended
		overRipple  = 8  // times the curve's median distance from such lines
		onePerSizes = 16 // more peaks than this are a sawtooth
	)
	if len(sizes) < fewestSizes {
		return sizes
	}
	var peaks []int
	for i := range len(sizes) - 1 {
		neighbour, over := sizes[i+1].base, math.Log(overFirst)
		if i > 0 {
			neighbour, over = max(neighbour, sizes[i-1].base), math.Log(overLine)
		}
		if sizes[i].count() == 1 && sizes[i].base > neighbour+math.Log(dropFactor) && sizes[i].base > fromNeighbours(sizes, i)+over {
			peaks = append(peaks, i)
		}
	}
	if len(peaks) == 0 || len(peaks) > 1+len(sizes)/onePerSizes {
		return sizes
	}
	var others []runs
	for i := range sizes {
		if !slices.Contains(peaks, i) {
			others = append(others, sizes[i])
		}
	}
	least := overRipple * ripple(others)
	peaks = slices.DeleteFunc(peaks, func(i int) bool { return sizes[i].base-fromNeighbours(sizes, i) < least })
	for _, i := range slices.Backward(peaks) {
		r.drop(sizes[i].size, Spike, sizes[i].usual.sum)
		sizes = slices.Delete(sizes, i, i+1)
	}
	return sizes
}

// ripple returns the median distance of a size from the line through its neighbours.
func ripple(sizes []runs) float64 {
	distances := make([]float64, len(sizes)-2)
	for i := range distances {
		distances[i] = math.Abs(sizes[i+1].base - fromNeighbours(sizes, i+1))
	}
	slices.Sort(distances)
	return distances[len(distances)/2]
}
