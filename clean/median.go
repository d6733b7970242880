package clean

import "slices"

// Median returns the middle value, or the mean of the middle two, and leaves values as they are.
// Gonum's quantiles would give the lower of the two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
