package units

import (
	"strings"

	"github.com/perfkit/perfkit/input"
)

// Point prints the values of several parameters as [ParsePoint] reads them: m=64,n=4Ki.
// With one name it prints "size 4Ki".
func Point(names []string, values []int64) string {
	if len(names) == 1 {
		return names[0] + " " + Size(values[0])
	}
	pairs := make([]string, len(names))
	for i, name := range names {
		pairs[i] = name + "=" + Size(values[i])
	}
	return strings.Join(pairs, ",")
}

// ParsePoint reads a value for each of the names, in any order, and returns them in the order of the names.
func ParsePoint(text string, names []string) ([]int64, error) {
	values := make([]int64, len(names))
	err := ParsePairs(text, "parameter", names, func(at int, value string) (err error) {
		values[at], err = ParseSize(value)
		return err
	})
	for i := 0; i < len(names) && err == nil; i++ {
		if values[i] == 0 {
			err = input.Errorf("%q has no value for %s: give one for each of %s", text, names[i], strings.Join(names, ", "))
		}
	}
	return values, err
}

// Box prints the range of each parameter that has a lowest value: m 1..8Ki, n 32..64Ki.
func Box(names []string, lowest, highest []int64) string {
	ranges := make([]string, len(lowest))
	for i := range lowest {
		ranges[i] = names[i] + " " + Size(lowest[i])
		if highest[i] > lowest[i] {
			ranges[i] += ".." + Size(highest[i])
		}
	}
	return strings.Join(ranges, ", ")
}
