package eet

import (
	"cmp"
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
	return m.readMix(path, guide, false)
}

// readMix insists on a share for every task type if complete is set.
func (m *Matrix) readMix(path string, guide *table.Guide, complete bool) (Mix, error) {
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
	weights, lines := make([]float64, len(index)), make([]int, len(index))
	err = t.Each(func(row table.Row) (err error) {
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
	if missing := slices.Index(lines, 0); err == nil && complete && missing >= 0 {
		err = input.Errorf("task type %q has no share", m.TaskTypes[missing])
	}
	mix, mixErr := NewMix(weights)
	if err := cmp.Or(err, mixErr); err != nil {
		return nil, inFile(path, err)
	}
	return mix, nil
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
