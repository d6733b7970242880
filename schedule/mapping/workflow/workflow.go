// Package workflow reads a workflow in WfFormat 1.4 or 1.5, and a table of
// clusters, and turns them into a problem for package mapping.
//
// A WfFormat file records one run time a task. That time is divided by a
// cluster's speed, or it is replaced by the row of an EET matrix that has the
// name of the task's program.
package workflow

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/schedule/mapping"
)

// Workflow is tasks in file order, and the data that they hand on.
type Workflow struct {
	File  string // for messages
	Tasks []Task
	Edges []mapping.Edge
}

// Task is one run of a program.
type Task struct {
	ID, Program string
	Seconds     float64 // as recorded; NaN if the file has none
}

// Problem gives each task the times of a row of m: the row named as the task, or else as its program, or else the
// only one named program@size. If m is nil it takes its recorded time, and the clusters' Type must be 0.
func (w *Workflow) Problem(m *eet.Matrix, on []mapping.Cluster, network mapping.Network) (*mapping.Problem, error) {
	p := &mapping.Problem{Seconds: [][]float64{{1}}, Clusters: on, Edges: w.Edges, Network: network}
	if m != nil {
		return w.withMatrix(p, m)
	}
	for _, task := range w.Tasks {
		if math.IsNaN(task.Seconds) {
			return nil, input.At(w.File, 0,
				"task %q has no runtimeInSeconds: add it, or take the times from an EET matrix", task.ID)
		}
		if task.Seconds < 0 {
			return nil, input.At(w.File, 0, "task %q has a negative runtimeInSeconds, %g", task.ID, task.Seconds)
		}
		p.Tasks = append(p.Tasks, mapping.Task{Name: task.ID, Kind: task.Program, Work: task.Seconds})
	}
	return p, nil
}

func (w *Workflow) withMatrix(p *mapping.Problem, m *eet.Matrix) (*mapping.Problem, error) {
	rowOf, sized := map[string]int{}, map[string][]int{}
	for row, name := range m.TaskTypes {
		rowOf[name] = row
		if at := strings.LastIndexByte(name, '@'); at > 0 {
			sized[name[:at]] = append(sized[name[:at]], row)
		}
	}
	p.Seconds = m.Seconds
	unknown := map[string]bool{}
	for _, task := range w.Tasks {
		row, ok := rowOf[task.ID]
		if !ok {
			row, ok = rowOf[task.Program]
		}
		switch rows := sized[task.Program]; {
		case ok:
		case len(rows) == 1:
			row = rows[0]
		case len(rows) > 1:
			return nil, input.At(w.File, 0,
				"program %q has %d rows in the matrix, such as %q and %q: keep one size, or name the program as its row",
				task.Program, len(rows), m.TaskTypes[rows[0]], m.TaskTypes[rows[1]])
		default:
			unknown[task.Program] = true
		}
		p.Tasks = append(p.Tasks, mapping.Task{Name: task.ID, Kind: task.Program, Type: row, Work: 1})
	}
	if len(unknown) > 0 {
		return nil, w.unknownPrograms(slices.Sorted(maps.Keys(unknown)), m.TaskTypes)
	}
	return p, nil
}

func (w *Workflow) unknownPrograms(programs, taskTypes []string) error {
	const mostNamed = 20
	named := strings.Join(programs[:min(len(programs), mostNamed)], ", ")
	if len(programs) > mostNamed {
		named += fmt.Sprintf(" and %d more", len(programs)-mostNamed)
	}
	hint := input.Unknown("program", programs[0], taskTypes)
	return input.At(w.File, 0, "the matrix has no row for %s (%w)", named, hint)
}

// checkCycles finds a cycle while the file's name is at hand for the message.
func (w *Workflow) checkCycles() error {
	p := mapping.Problem{Seconds: [][]float64{{1}}, Clusters: []mapping.Cluster{{Machines: 1}}, Edges: w.Edges}
	p.Tasks = list.Map(w.Tasks, func(task Task) mapping.Task { return mapping.Task{Name: task.ID} })
	_, err := p.Levels()
	return err
}
