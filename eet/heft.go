package eet

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/perfkit/perfkit/input"
)

// maxHEFTTasks bounds the file of edges, which has a cell for every pair of tasks.
const maxHEFTTasks = 4096

// writeHEFT writes the times, the edges and the bandwidths that the heft scheduler by
// mackncheesiest reads. It needs a graph with one first and one last task, and takes a 0 for
// "no edge", so the tasks lie between a start and an end whose times and data are negligible.
func writeHEFT(e *export) error {
	m, err := e.single()
	if err != nil {
		return err
	}
	if len(m.MachineTypes) == 1 {
		return input.Errorf("heft fails on a single machine: give it two or more, as with SaveOptions.Fleet=%s=2",
			m.MachineTypes[0])
	}
	if len(m.TaskTypes) > maxHEFTTasks {
		return input.Errorf("heft lists every pair of tasks, and %d tasks are above the limit of %d",
			len(m.TaskTypes), maxHEFTTasks)
	}
	shortest := math.Inf(1)
	for i, row := range m.Seconds {
		if !slices.ContainsFunc(row, CanRun) {
			return input.Errorf("heft must place every task, and no machine can run %q", m.TaskTypes[i])
		}
		shortest = min(shortest, floats.Min(row))
	}
	tasks, tasksErr := e.plainNames("task type", m.TaskTypes, `,"`)
	machines, machinesErr := e.plainNames("machine type", m.MachineTypes, `,"`)
	if err := cmp.Or(tasksErr, machinesErr); err != nil {
		return err
	}
	negligible := "1e" + strconv.Itoa(int(math.Floor(math.Log10(e.inUnit(shortest))))-6)
	tasks = slices.Concat([]string{"start"}, tasks, []string{"end"})
	end := len(tasks) - 1
	writeUnquoted(e.file(e.path), "TP", tasks, machines, func(i, j int) string {
		switch {
		case i == 0 || i == end:
			return negligible
		case !CanRun(m.Seconds[i-1][j]):
			return "inf"
		}
		return e.number(m.Seconds[i-1][j])
	})
	writeUnquoted(e.beside(".edges.csv"), "T", tasks, tasks, func(from, to int) string {
		if (from == 0) != (to == end) && from != end && to != 0 {
			return negligible
		}
		return "0"
	})
	writeUnquoted(e.beside(".bandwidth.csv"), "P", machines, machines, func(from, to int) string {
		if from == to {
			return "0"
		}
		return "1"
	})
	e.remark("heft needs one first and one last task, so the independent tasks lie between a start and an end "+
		"that take %s", negligible)
	return nil
}
