package eet

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// The shape of the classic files, which have no first line to give one.
const classicTasks, classicMachines = 512, 16

// isBraun reports whether the first line holds only numbers.
func isBraun(text []byte) bool {
	line, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
	words := strings.Fields(string(line))
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool {
		_, err := strconv.ParseFloat(word, 64)
		return err != nil
	})
}

// readBraun reads "TASKS MACHINES 0" and then the times, task by task. It names them t0, t1, … and m0, m1, ….
func readBraun(path, content string, unit float64) (_ *Matrix, err error) {
	var cells []float64
	tasks, machines, line := 0, 0, 0
	for text := range strings.Lines(content) {
		line++
		if tasks == 0 && cells == nil && len(strings.Fields(text)) > 1 {
			tasks, machines, err = braunShape(strings.Fields(text))
			if err != nil {
				return nil, input.At(path, line, "%w", err)
			}
			continue
		}
		for word := range strings.FieldsSeq(text) {
			value, err := strconv.ParseFloat(word, 64)
			if err != nil {
				return nil, input.At(path, line, "%.60q is not a number", word)
			}
			cells = append(cells, units.InSeconds(value, unit))
			if err := checkTime(cells[len(cells)-1]); err != nil {
				return nil, input.At(path, line, "%w", err)
			}
		}
	}
	switch {
	case tasks == 0 && len(cells) == classicTasks*classicMachines:
		tasks, machines = classicTasks, classicMachines
	case tasks == 0:
		return nil, input.Errorf("%d times of no known shape: start the file with the line TASKS MACHINES 0", len(cells))
	case len(cells) != tasks*machines:
		return nil, input.Errorf("%d times, but %d tasks on %d machines need %d", len(cells), tasks, machines, tasks*machines)
	}
	seconds := slices.Collect(slices.Chunk(cells, machines))
	return &Matrix{TaskTypes: numbered("t", tasks), MachineTypes: numbered("m", machines), Seconds: seconds}, nil
}

func braunShape(words []string) (tasks, machines int, err error) {
	tasks, taskErr := strconv.Atoi(words[0])
	machines, machineErr := strconv.Atoi(words[1])
	_, kindErr := strconv.Atoi(words[len(words)-1]) // a third number says how the matrix was generated
	if taskErr != nil || machineErr != nil || kindErr != nil || len(words) > 3 {
		return 0, 0, input.Errorf("the first line must be a header such as task_type,cpu,gpu, or Braun's TASKS MACHINES 0")
	}
	return tasks, machines, checkShape(tasks, machines)
}

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for at := range names {
		names[at] = prefix + strconv.Itoa(at)
	}
	return names
}

func writeBraun(e *export) error {
	m, err := e.single()
	if err != nil {
		return err
	}
	w := e.file(e.path)
	fmt.Fprintln(w, len(m.TaskTypes), len(m.MachineTypes), 0)
	for i, row := range m.Seconds {
		for j, seconds := range row {
			if !CanRun(seconds) {
				return input.Errorf("braun has no mark for a cell that cannot run, such as %q on %q: "+
					"leave out that target or size, or use another format", m.TaskTypes[i], m.MachineTypes[j])
			}
			fmt.Fprintln(w, e.number(seconds))
		}
	}
	e.remark("braun holds no names or unit: the machines are, in order, %s", e.FormatFleet(e.fleet()))
	if e.opts.Tasks > 0 { // the rows themselves are the mix
		return nil
	}
	return e.writeMix(numbered("t", len(m.TaskTypes)))
}
