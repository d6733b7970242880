package formats

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
)

// These compare the values that a parameter takes, one for each member of a family.

// distinct counts the different values that are not empty, up to 3.
func distinct(values []string) int {
	seen := make([]string, 0, 3)
	for _, value := range values {
		if value != "" && len(seen) < cap(seen) && !slices.Contains(seen, value) {
			seen = append(seen, value)
		}
	}
	return len(seen)
}

// oneToOne reports whether each of a goes with only one of b, and the reverse. Empty values do not count.
func oneToOne(a, b []string) bool {
	to, from := map[string]string{}, map[string]string{}
	for i := range a {
		if a[i] == "" || b[i] == "" {
			continue
		}
		if cmp.Or(to[a[i]], b[i]) != b[i] || cmp.Or(from[b[i]], a[i]) != a[i] {
			return false
		}
		to[a[i]], from[b[i]] = b[i], a[i]
	}
	return true
}

func magnitudes(values []string) []float64 {
	return list.Map(values, func(value string) float64 { return magnitude(value, 1024) })
}

// proportional reports whether a varies and b is one multiple of it, within a share. Zeros do not count.
func proportional(a, b []float64, within float64) bool {
	var first, factor float64
	varies := false
	for i := range a {
		if a[i] == 0 || b[i] == 0 {
			continue
		}
		first, factor = cmp.Or(first, a[i]), cmp.Or(factor, b[i]/a[i])
		if !(math.Abs(b[i]/a[i]/factor-1) <= within) {
			return false
		}
		varies = varies || a[i] != first
	}
	return varies
}

// consecutive reports whether the values leave no gap, as those that number things do.
func consecutive(values []string) bool {
	numbers := slices.Compact(slices.Sorted(slices.Values(magnitudes(values))))
	return numbers[len(numbers)-1]-numbers[0] == float64(len(numbers)-1)
}
