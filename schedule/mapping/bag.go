package mapping

import (
	"strconv"

	"github.com/perfkit/perfkit/input"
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
			tasks = append(tasks, Task{Name: name, Type: i, Work: 1})
		}
	}
	return tasks, nil
}

// Fleet returns a cluster of counts[j] machines for each machine type j.
func Fleet(types []string, counts []int) []Cluster {
	return tabulate(len(types), func(j int) Cluster { return Cluster{Name: types[j], Type: j, Machines: counts[j]} })
}
