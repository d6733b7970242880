package eet

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/store"
)

// version is that of the JSON matrices written.
const version = 1

// document is a matrix as JSON holds it.
type document struct {
	Version      int          `json:"version"`
	TaskTypes    []string     `json:"task_types"`
	MachineTypes []string     `json:"machine_types"`
	Seconds      [][]*float64 `json:"seconds,omitempty"` // null cannot run
	Values       [][]*float64 `json:"values,omitempty"`  // in their place, with a metric
	Matrix
}

// document returns the matrix in its JSON form, sharing its memory.
func (m *Matrix) document() document {
	d := document{Version: version, TaskTypes: m.TaskTypes, MachineTypes: m.MachineTypes, Matrix: *m}
	for _, row := range m.Seconds {
		cells := make([]*float64, len(row))
		for j := range row {
			if CanRun(row[j]) {
				cells[j] = &row[j]
			}
		}
		d.Seconds = append(d.Seconds, cells)
	}
	if m.Metric != Time {
		d.Seconds, d.Values = nil, d.Seconds
	}
	return d
}

func writeJSON(e *export) error { return store.EncodeJSON(e.file(e.path), e.document()) }

// readJSON reads perfkit's document, or else Gavel's.
func readJSON(path string, text []byte) (*Matrix, error) {
	var keys map[string]json.RawMessage
	if err := store.DecodeJSON(path, text, &keys); err != nil {
		return nil, err
	}
	switch {
	case keys["models"] != nil || keys["functions"] != nil:
		return nil, input.Errorf("this is a models file or a plan, not a matrix: make one from it with perfkit eet")
	case keys["version"] == nil && keys["task_types"] == nil:
		return readGavel(path, text)
	}
	// A later version may have another layout, so its number is looked at first.
	head := struct{ Version int }{Version: version}
	headErr := store.DecodeJSON(path, text, &head)
	var d document
	err := cmp.Or(headErr, store.CheckVersion(path, "matrix", head.Version, version), store.DecodeJSON(path, text, &d))
	if err != nil {
		return nil, err
	}
	return d.matrix()
}

func (d document) matrix() (m *Matrix, err error) {
	if d.Metric != Time {
		return nil, d.Metric.notTimes()
	}
	m, never := &d.Matrix, math.Inf(1)
	m.TaskTypes, m.MachineTypes = d.TaskTypes, d.MachineTypes
	for _, cells := range d.Seconds {
		m.Seconds = append(m.Seconds, list.Map(cells, func(seconds *float64) float64 { return *cmp.Or(seconds, &never) }))
	}
	if d.Mix != nil {
		m.Mix, err = NewMix(d.Mix)
	}
	return m, err
}
