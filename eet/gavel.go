package eet

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/eet/internal/balance"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/store"
)

// gavelWorkers are the only worker types that Gavel's scheduler knows, fastest first.
var gavelWorkers = []string{"v100", "p100", "k80"}

// gavelFile holds steps a second by worker type and job.
type gavelFile map[string]gavelJobs

type gavelJobs map[string]gavelJob

// gavelJob leaves out the throughputs of a job that shares a GPU with another.
type gavelJob struct {
	Alone *float64 `json:"null"`
}

func gavelKey(name string) string { return "('" + name + "', 1)" }

// readGavel takes the jobs that run alone on one GPU, sorted by name.
// Worker types that can run none of them are dropped.
func readGavel(path string, text []byte) (*Matrix, error) {
	var file gavelFile
	if err := store.DecodeJSON(path, text, &file); err != nil {
		return nil, fmt.Errorf("%w; a JSON matrix is either perfkit's, with task_types, or Gavel's throughputs", err)
	}
	maps.DeleteFunc(file, func(worker string, _ gavelJobs) bool { return strings.HasSuffix(worker, "_unconsolidated") })
	m, left := &Matrix{}, map[string]bool{}
	for _, worker := range slices.Sorted(maps.Keys(file)) {
		for _, key := range slices.Sorted(maps.Keys(file[worker])) {
			name, opened := strings.CutPrefix(key, "('")
			name, single := strings.CutSuffix(name, "', 1)")
			switch job := file[worker][key]; {
			case !opened || job.Alone == nil || *job.Alone < 0:
				return nil, input.Errorf(`%q on %q: Gavel's entries look like "('name', 1)": {"null": 2.5}, `+
					"in steps a second from 0", key, worker)
			case !single:
				left[key] = true
			case *job.Alone > 0:
				m.MachineTypes = append(m.MachineTypes, worker)
				fallthrough
			default:
				m.TaskTypes = append(m.TaskTypes, name)
			}
		}
	}
	m.TaskTypes, _ = distinct(m.TaskTypes)
	m.MachineTypes, _ = distinct(m.MachineTypes)
	if err := checkShape(len(m.TaskTypes), len(m.MachineTypes)); err != nil {
		return nil, err
	}
	m.Seconds = grid(len(m.TaskTypes), len(m.MachineTypes))
	for i, name := range m.TaskTypes {
		for j, worker := range m.MachineTypes {
			job, ok := file[worker][gavelKey(name)]
			if !ok {
				return nil, input.Errorf("%q is missing on %q: Gavel marks a job that cannot run with 0.0", name, worker)
			}
			m.Seconds[i][j] = 1 / math.Abs(*job.Alone)
		}
	}
	if len(left) > 0 {
		m.caveat("%d jobs that take several GPUs are left out: a task runs on one machine", len(left))
	}
	return m, nil
}

func writeGavel(e *export) error {
	workers, err := e.gavelNames()
	if err != nil {
		return err
	}
	names, err := e.plainNames("task type", e.TaskTypes, `'\`)
	if err != nil {
		return err
	}
	file := gavelFile{}
	for _, worker := range gavelWorkers { // a missing one is an error to Gavel
		file[worker] = gavelJobs{}
		j := slices.Index(workers, worker)
		for i, name := range names {
			steps := 0.0
			if j >= 0 {
				steps = 1 / e.Seconds[i][j]
			}
			file[worker][gavelKey(name)] = gavelJob{&steps}
		}
	}
	return cmp.Or(store.EncodeJSON(e.file(e.path), file), e.writeMix(names))
}

// gavelNames gives each machine type a worker type: its own name if it is one, and otherwise by speed.
func (e *export) gavelNames() ([]string, error) {
	if len(e.MachineTypes) > len(gavelWorkers) {
		return nil, input.Errorf("gavel knows only three worker types, and the matrix has %d machine types: "+
			"choose three with BuildOptions.MachineTypes", len(e.MachineTypes))
	}
	workers, speeds := slices.Clone(e.MachineTypes), balance.TypicalSpeeds(e.Seconds)
	free := list.Where(gavelWorkers, func(name string) bool { return !slices.Contains(workers, name) })
	order := positive(e.OneOfEach())
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(speeds[b], speeds[a]) })
	var changes []string
	for _, j := range order {
		if !slices.Contains(gavelWorkers, workers[j]) {
			workers[j], free = free[0], free[1:]
			changes = append(changes, fmt.Sprintf("%q is written as %s", e.MachineTypes[j], workers[j]))
		}
	}
	for _, worker := range free {
		changes = append(changes, worker+" can run nothing")
	}
	if changes != nil {
		e.remark("gavel knows only its own worker types: %s", strings.Join(changes, ", "))
	}
	return workers, nil
}
