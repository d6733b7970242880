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
		overRipple  = 8  // times the curve's median distance from the line through a size's neighbours
		onePerSizes = 16 // more peaks than this are a sawtooth
	)
	if len(sizes) < fewestSizes {
		return sizes
	}
	var peaks []int
	for i := range len(sizes) - 1 {
		if sizes[i].count() == 1 && isPeak(sizes, i) {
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

// isPeak reports whether sizes[i] is far above the next size, and above where the smaller
// sizes were heading. The last size before a speed-up is only the first of these.
func isPeak(sizes []runs, i int) bool {
	const overLine, overLineAtEnd = 4, 10
	over := sizes[i].base - fromNeighbours(sizes, i)
	switch {
	case sizes[i].base < sizes[i+1].base+math.Log(dropFactor):
		return false
	case i == 0:
		return over > math.Log(overLineAtEnd)
	}
	from := i - 2
	if from < 0 {
		from = i + 1
	}
	heading := sizes[i-1].base + max(0, slope(sizes, from, from+1))*(sizes[i].logSize-sizes[i-1].logSize)
	return min(over, sizes[i].base-heading) > math.Log(overLine)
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
