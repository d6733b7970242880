package eet

import (
	"cmp"
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/table"
)

// record is a row of the table that CSV and Parquet hold: names, then numbers, of which +Inf is left empty.
type record struct {
	names   []string
	numbers []float64
}

// records lays the matrix out with a row for each task type or, with distributions, for each time.
func (m *Matrix) records() (header []string, records []record) {
	if m.Distributions == nil {
		header = append([]string{"task_type"}, machineTitles(m.MachineTypes)...)
		for i, row := range m.Seconds {
			name := markedAsTime(m.TaskTypes[i], isNotTask(table.NewLabel(0, m.TaskTypes[i])))
			records = append(records, record{[]string{name}, row})
		}
		return header, records
	}
	for i, row := range m.Distributions {
		for j, times := range row {
			names := []string{m.TaskTypes[i], m.MachineTypes[j]}
			if len(times) == 0 {
				records = append(records, record{names, []float64{math.Inf(1), math.Inf(1)}})
			}
			for _, seconds := range times {
				records = append(records, record{names, []float64{1 / float64(len(times)), seconds}})
			}
		}
	}
	return []string{"task_type", "machine_type", "probability", "seconds"}, records
}

// markedAsTime adds a unit to a name that would otherwise be read as stating one, or be left out.
func markedAsTime(name string, aside bool) string {
	if title := table.NewLabel(0, name); title.TimeUnit() != 0 || title.IsRate() || aside {
		return name + " (s)"
	}
	return name
}

func writeCSV(e *export) error {
	w := table.NewWriter(e.file(e.path))
	header, records := e.records()
	w.Write(header...)
	for _, r := range records {
		cells := slices.Clone(r.names)
		for _, number := range r.numbers {
			if cells = append(cells, ""); CanRun(number) {
				cells[len(cells)-1] = table.Float(number)
			}
		}
		w.Write(cells...)
	}
	return cmp.Or(w.Flush(), e.writeMix(e.TaskTypes))
}
