package workflow

import (
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/schedule/mapping"
)

// document holds both versions: 1.4 has its tasks directly in the workflow, and 1.5 splits them in two lists.
type document struct {
	SchemaVersion string
	Workflow      struct {
		Tasks         []record
		Specification struct {
			Tasks []record
			Files []file
		}
		Execution struct{ Tasks []record }
	}
}

type record struct {
	ID, Name, Category      string
	Parents, Children       []string
	RuntimeInSeconds        *float64
	Command                 struct{ Program string }
	Files                   []file   // 1.4
	InputFiles, OutputFiles []string // 1.5
}

type file struct {
	ID, Name, Link string
	SizeInBytes    *float64
}

// ReadFile reads the WfFormat file at path.
func ReadFile(path string) (*Workflow, error) {
	f, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(path, f)
}

// Read reads WfFormat 1.4 or 1.5. name is for messages.
func Read(name string, r io.Reader) (*Workflow, error) {
	data, err := io.ReadAll(io.LimitReader(table.Decode(r), input.MaxFileBytes+1))
	if err != nil {
		return nil, input.Unreadable(name, err)
	}
	if len(data) > input.MaxFileBytes {
		return nil, input.At(name, 0, "the file is above the limit of %d bytes", input.MaxFileBytes)
	}
	var doc document
	if err := store.DecodeJSON(name, data, &doc); err != nil {
		return nil, err
	}
	w, err := doc.workflow()
	if err != nil {
		return nil, input.At(name, 0, "%w", err)
	}
	w.File = name
	return w, nil
}

func (d *document) workflow() (w *Workflow, err error) {
	var records []record
	sizes := map[string]*float64{}
	switch d.SchemaVersion {
	case "1.4":
		records, err = d.records14(sizes)
	case "1.5":
		records, err = d.records15(sizes)
	case "":
		err = input.Errorf("not a WfFormat file: it has no schemaVersion")
	default:
		err = input.Errorf("WfFormat %s cannot be read: convert it to 1.4 or 1.5", d.SchemaVersion)
	}
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return nil, input.Errorf("there are no tasks where WfFormat %s keeps them", d.SchemaVersion)
	}
	w = &Workflow{}
	for _, r := range records {
		program := cmp.Or(r.Command.Program, r.Category, r.Name, r.ID)
		w.Tasks = append(w.Tasks, Task{r.ID, program, *cmp.Or(r.RuntimeInSeconds, new(math.NaN()))})
	}
	w.Edges, err = edges(records, sizes)
	if err != nil {
		return nil, err
	}
	return w, w.checkCycles()
}

// records14 rewrites the tasks as 1.5 has them, where a task is known by its ID and a file is listed once.
func (d *document) records14(sizes map[string]*float64) ([]record, error) {
	records := d.Workflow.Tasks
	for i := range records {
		r := &records[i]
		r.ID, r.Command.Program = cmp.Or(r.Name, r.ID), cmp.Or(r.Category, r.Command.Program)
		for _, f := range r.Files {
			switch f.Link {
			case "input":
				r.InputFiles, sizes[f.Name] = append(r.InputFiles, f.Name), cmp.Or(sizes[f.Name], f.SizeInBytes)
			case "output":
				r.OutputFiles, sizes[f.Name] = append(r.OutputFiles, f.Name), cmp.Or(f.SizeInBytes, sizes[f.Name])
			default:
				return nil, input.Errorf(`file %q of task %q has the link %q: it must be "input" or "output"`, f.Name, r.ID, f.Link)
			}
		}
	}
	return records, nil
}

// records15 joins each task's specification with its execution.
func (d *document) records15(sizes map[string]*float64) ([]record, error) {
	for _, f := range d.Workflow.Specification.Files {
		sizes[f.ID] = f.SizeInBytes
	}
	records := d.Workflow.Specification.Tasks
	index, err := indexByID(records)
	if err != nil {
		return nil, err
	}
	if _, err := indexByID(d.Workflow.Execution.Tasks); err != nil {
		return nil, err
	}
	for _, run := range d.Workflow.Execution.Tasks {
		at, ok := index[run.ID]
		if !ok {
			return nil, input.Errorf("task %q is in the execution and not in the specification", run.ID)
		}
		records[at].RuntimeInSeconds, records[at].Command = run.RuntimeInSeconds, run.Command
	}
	return records, nil
}

func indexByID(records []record) (map[string]int, error) {
	index := make(map[string]int, len(records))
	for at, r := range records {
		if r.ID == "" {
			return nil, input.Errorf("task number %d has no id", at+1)
		}
		if _, twice := index[r.ID]; twice {
			return nil, input.Errorf("task %q is listed twice", r.ID)
		}
		index[r.ID] = at
	}
	return index, nil
}

// edges joins the tasks that either end names as parent or child.
// An edge's bytes are those of the files that the parent writes and the child reads.
func edges(records []record, sizes map[string]*float64) ([]mapping.Edge, error) {
	parents, err := parentsOf(records)
	if err != nil {
		return nil, err
	}
	writers := map[string][]int{}
	for t, r := range records {
		for _, name := range distinct(r.OutputFiles) {
			writers[name] = append(writers[name], t)
		}
	}
	var all []mapping.Edge
	for t, r := range records {
		own, from := len(all), distinct(parents[t])
		for _, parent := range from {
			all = append(all, mapping.Edge{From: parent, To: t})
		}
		for _, name := range distinct(r.InputFiles) {
			for _, at := range common(from, writers[name]) {
				if sizes[name] == nil || *sizes[name] < 0 {
					return nil, input.Errorf("file %q, which task %q reads, needs a sizeInBytes of 0 or more", name, r.ID)
				}
				all[own+at].Bytes += *sizes[name]
			}
		}
	}
	return all, nil
}

func parentsOf(records []record) ([][]int, error) {
	index, err := indexByID(records)
	if err != nil {
		return nil, err
	}
	parents := make([][]int, len(records))
	for t, r := range records {
		for i, id := range slices.Concat(r.Parents, r.Children) {
			other, ok := index[id]
			switch {
			case !ok:
				return nil, input.Errorf("task %q is linked to %q, which is not a task", r.ID, id)
			case i < len(r.Parents):
				parents[t] = append(parents[t], other)
			default:
				parents[other] = append(parents[other], t)
			}
		}
	}
	return parents, nil
}

// distinct sorts values in place and drops repeats.
func distinct[T cmp.Ordered](values []T) []T {
	slices.Sort(values)
	return slices.Compact(values)
}

// common returns the places in a of the values that b has too. Both are sorted, and either may be long.
func common(a, b []int) (places []int) {
	shorter := b
	if len(a) < len(b) {
		shorter = a
	}
	for _, value := range shorter {
		at, inA := slices.BinarySearch(a, value)
		if _, inB := slices.BinarySearch(b, value); inA && inB {
			places = append(places, at)
		}
	}
	return places
}
