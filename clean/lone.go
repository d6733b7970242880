package clean

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/tuning"
)

// dropLoneSizes drops a size whose only run towers over the sizes on both sides, when the rest
// of the curve does nothing like it. The largest size always stays: a rise there may be a cliff.
func (r *Result) dropLoneSizes(sizes []runs) (kept []runs, delays []float64) {
	const (
		fewestSizes  = 4
		overRipple   = 8  // times the curve's median distance from the line through a size's neighbours
		sawtooth     = 3  // so many peaks are the curve's shape
		overSawtooth = 10 // times their usual height
	)
	if len(sizes) < fewestSizes {
		return sizes, nil
	}
	height := func(i int) float64 { return sizes[i].base - fromNeighbours(sizes, i) }
	var peaks []int
	var heights []float64
	for i := range len(sizes) - 1 {
		if sizes[i].count() == 1 && isPeak(sizes, i) {
			peaks, heights = append(peaks, i), append(heights, height(i))
		}
	}
	if len(peaks) == 0 {
		return sizes, nil
	}
	least := overRipple * ripple(without(sizes, peaks))
	slices.Sort(heights)
	if len(peaks) >= sawtooth {
		least = max(least, heights[len(heights)/2]+math.Log(overSawtooth))
	}
	peaks = slices.DeleteFunc(peaks, func(i int) bool { return height(i) < least })
	for _, i := range peaks {
		r.drop(sizes[i].size, Spike, sizes[i].usual.sum)
		delays = append(delays, sizes[i].usual.sum-math.Exp(fromNeighbours(sizes, i)))
	}
	return without(sizes, peaks), delays
}

// without returns a copy of sizes without those at the given rising indexes.
func without(sizes []runs, indexes []int) []runs {
	kept := make([]runs, 0, len(sizes))
	for i := range sizes {
		if _, found := slices.BinarySearch(indexes, i); !found {
			kept = append(kept, sizes[i])
		}
	}
	return kept
}

// isPeak reports whether sizes[i] is far above the next size, and above where the smaller
// sizes were heading. The last size before a speed-up is only the first of these.
func isPeak(sizes []runs, i int) bool {
	over := sizes[i].base - fromNeighbours(sizes, i)
	switch {
	case sizes[i].base < sizes[i+1].base+math.Log(tuning.DropFactor):
		return false
	case i == 0:
		return over > math.Log(tuning.LoneFirst)
	}
	from := i - 2
	if from < 0 {
		from = i + 1
	}
	heading := sizes[i-1].base + max(0, slope(sizes, from, from+1))*(sizes[i].logSize-sizes[i-1].logSize)
	return min(over, sizes[i].base-heading) > math.Log(tuning.LonePeak)
}

// ripple returns the median distance of a size from the line through its neighbours.
func ripple(sizes []runs) float64 {
	if len(sizes) < 3 {
		return math.Inf(1)
	}
	distances := make([]float64, len(sizes)-2)
	for i := range distances {
		distances[i] = math.Abs(sizes[i+1].base - fromNeighbours(sizes, i+1))
	}
	slices.Sort(distances)
	return distances[len(distances)/2]
}
