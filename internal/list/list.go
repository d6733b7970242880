// Package list has the operations on slices that the standard library lacks. None changes its argument.
package list

import (
	"cmp"
	"slices"
)

// Map returns what f gives for each item.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// Where returns the items that pass the test, or nil.
func Where[T any](items []T, test func(T) bool) (passed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// GroupBy puts together the items that share a key. Groups and their items stay in the order first met.
func GroupBy[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		at, seen := places[key]
		if !seen {
			at, places[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// Distinct returns the different keys of the items, in the order first met.
func Distinct[T any, K comparable](items []T, keyOf func(T) K) []K {
	return Map(GroupBy(items, keyOf), func(group []T) K { return keyOf(group[0]) })
}

// LowMedian returns the middle value, or the lower of the middle two.
func LowMedian[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

// Median returns the middle value, or the mean of the middle two. Gonum's quantiles would give the lower of the two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
