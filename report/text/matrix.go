package text

import (
	"fmt"
	"io"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

// mostTaskTypes is the longest table of task types that is written for people.
const mostTaskTypes = 40

// Matrix writes the times, with a dash where a task type cannot run, and the mix if there is one.
func Matrix(w io.Writer, m *eet.Matrix) error {
	columns := m.MachineTypes
	if m.Mix != nil {
		columns = append(slices.Clone(columns), "share of tasks")
	}
	return matrixCorner(w, m.TaskTypes, columns, func(i, j int) string {
		switch {
		case j == len(m.MachineTypes):
			return units.Percent(m.Mix[i])
		case m.Extrapolated != nil && m.Extrapolated[i][j]:
			return "~" + units.Seconds(m.Seconds[i][j])
		}
		return units.Seconds(m.Seconds[i][j])
	})
}

// matrixCorner writes as much of a matrix as fits on a screen.
func matrixCorner(w io.Writer, taskTypes, columns []string, cell func(i, j int) string) error {
	const mostColumns = 6
	rows, shown := min(len(taskTypes), mostTaskTypes), min(len(columns), mostColumns)
	t := terminal.NewTable(append([]string{"task type"}, columns[:shown]...)...)
	for i, name := range taskTypes[:rows] {
		cells := []string{name}
		for j := range shown {
			cells = append(cells, cell(i, j))
		}
		t.Add(cells...)
	}
	err := t.Write(w)
	if rows < len(taskTypes) || shown < len(columns) {
		fmt.Fprintf(w, "%d of %d rows and %d of %d columns; the JSON has all\n", rows, len(taskTypes), shown, len(columns))
	}
	return err
}
