package eet

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/table"
)

// mixPath is where a matrix's mix is kept when its format has no place for one.
// A column of shares would be taken for a machine type by every other tool.
func mixPath(matrixPath string) string { return matrixPath + ".mix" }

// ReadMix reads a table with the columns task_type and share, or count. A type that is left out has no share.
// The guide may be nil.
func (m *Matrix) ReadMix(path string, guide *table.Guide) (Mix, error) {
	weights, err := m.readWeights(path, guide, 0)
	if err != nil {
		return nil, err
	}
	mix, err := NewMix(weights)
	if err != nil {
		return nil, inFile(path, err)
	}
	return mix, nil
}

// readOwnMix is stricter than ReadMix: nobody asked for this file, so it must fit the matrix exactly.
func (m *Matrix) readOwnMix(path string) error {
	weights, err := m.readWeights(path, nil, math.NaN())
	if missing := slices.IndexFunc(weights, math.IsNaN); err == nil && missing >= 0 {
		err = input.Errorf("task type %q has no share", m.TaskTypes[missing])
	}
	if err == nil {
		m.Mix, err = NewMix(weights)
	}
	if err != nil {
		return input.Errorf("%w; if the matrix has changed since this mix was written, correct or delete the mix",
			inFile(path, err))
	}
	return nil
}

func (m *Matrix) readWeights(path string, guide *table.Guide, absent float64) ([]float64, error) {
	t, err := guide.ReadFile(path, table.Task.Titles()...)
	if err != nil {
		return nil, err
	}
	if err := t.Assign(table.Task.Required(), table.Share.Required()); err != nil {
		return nil, err
	}
	t.Tell()
	names, shares := t.Column(table.Task), t.Column(table.Share)
	_, index := distinct(m.TaskTypes)
	weights, lines := slices.Repeat([]float64{absent}, len(index)), map[int]int{}
	return weights, t.Each(func(row table.Row) (err error) {
		i, known := index[row.Text(names)]
		if !known {
			return row.Errorf("%w", input.Unknown("task type", row.Text(names), m.TaskTypes))
		}
		if lines[i] != 0 {
			return row.Errorf("task type %q is already on line %d", m.TaskTypes[i], lines[i])
		}
		lines[i] = row.Line
		weights[i], err = row.Share(shares)
		return err
	})
}

// writeMix adds the mix file of a matrix whose task types are stored under the given names.
func (e *export) writeMix(names []string) error {
	if e.Mix == nil {
		return nil
	}
	w := table.NewWriter(e.file(mixPath(e.path)))
	w.Write("task_type", "share")
	for i, name := range names {
		w.Write(name, table.Float(e.Mix[i]))
	}
	return w.Flush()
}
