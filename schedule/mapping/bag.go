package mapping

import (
	"strconv"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// Bag returns counts[i] independent tasks of each type i, type by type. One task
// has its type's name, and several are numbered: blur#1, blur#2.
func Bag(types []string, counts []int) ([]Task, error) {
	var tasks []Task
	for i, count := range counts {
		if count > MaxTasks-len(tasks) {
			return nil, input.Errorf("the tasks are above the limit of %d", MaxTasks)
		}
		for k := range count {
			name := types[i]
			if count > 1 {
				name += "#" + strconv.Itoa(k+1)
			}
			tasks = append(tasks, Task{Name: name, Kind: types[i], Type: i, Work: 1})
		}
	}
	return tasks, nil
}

// ParseCount reads a number of tasks, such as 10k.
func ParseCount(text string) (int, error) {
	count, err := units.ParseSize(text)
	if text != "0" && (err != nil || count > MaxTasks) {
		return 0, input.Errorf("%q is not a number of tasks up to %d", text, MaxTasks)
	}
	return int(count), nil
}

// ParseCounts reads the counts of [Bag] from text such as blur=100,fft=40.
func ParseCounts(text string, types []string) ([]int, error) {
	counts := make([]int, len(types))
	return counts, units.ParsePairs(text, "task type", types, func(at int, value string) (err error) {
		counts[at], err = ParseCount(value)
		return err
	})
}

// Fleet returns a cluster of counts[j] machines for each machine type j.
func Fleet(types []string, counts []int) []Cluster {
	return tabulate(len(types), func(j int) Cluster { return Cluster{Name: types[j], Type: j, Machines: counts[j]} })
}
