package saturation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// Concurrency is the numbers of calls in flight to measure: a List, as given, or else Min to Max, to sample.
// The zero value asks for none.
type Concurrency struct {
	List     []int
	Min, Max int
}

// ParseConcurrency reads a range such as "1..32" or a list such as "1, 4, 16", of numbers up to most.
func ParseConcurrency(text string, most int) (Concurrency, error) {
	var c Concurrency
	var numbers []int64
	var err error
	isRange := strings.Contains(text, "..")
	if isRange {
		numbers = make([]int64, 2)
		numbers[0], numbers[1], err = units.ParseSizeRange(text)
	} else { // here 1,100 is two numbers
		numbers, err = units.ParseSizeList(strings.ReplaceAll(text, ",", " "))
	}
	if err != nil || len(numbers) == 0 || slices.Max(numbers) > int64(most) {
		return c, input.Errorf("%q is not a range such as 1..32, or a list such as [1, 4, 16], of whole numbers "+
			"from 1 to %d", text, most)
	}
	if isRange {
		return Concurrency{Min: int(numbers[0]), Max: int(numbers[1])}, nil
	}
	for _, n := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		c.List = append(c.List, int(n))
	}
	return c, nil
}

// Top is the most calls in flight that are asked for, or 0.
func (c Concurrency) Top() int {
	if len(c.List) > 0 {
		return slices.Max(c.List)
	}
	return c.Max
}

func (c Concurrency) String() string {
	if len(c.List) > 0 {
		return fmt.Sprint(c.List)
	}
	return strconv.Itoa(c.Min) + ".." + strconv.Itoa(c.Max)
}

// rungs lists what a ladder climbs through. It starts at 1, which the others are judged against.
func (c Concurrency) rungs() []int {
	rungs := append([]int{1, c.Top()}, c.List...)
	for n := max(c.Min, 1); len(c.List) == 0 && n < c.Max; n *= 2 {
		rungs = append(rungs, n)
	}
	slices.Sort(rungs)
	return slices.Compact(rungs)
}
