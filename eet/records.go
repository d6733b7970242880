package eet

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/perfkit/perfkit/eet/internal/codec"
	"github.com/perfkit/perfkit/internal/table"
)

// records lays the matrix out with a row for each task type or, with distributions, for each time.
func (m *Matrix) records() (header []string, records []codec.Record) {
	if m.Distributions == nil {
		for i, row := range m.Seconds {
			name := markedAsTime(m.TaskTypes[i], isNotTask(table.NewLabel(0, m.TaskTypes[i])))
			records = append(records, codec.Record{Names: []string{name}, Numbers: row})
		}
		return append([]string{m.Metric.corner()}, machineTitles(m.MachineTypes)...), records
	}
	for i, row := range m.Distributions {
		for j, times := range row {
			names := []string{m.TaskTypes[i], m.MachineTypes[j]}
			if len(times) == 0 {
				records = append(records, codec.Record{Names: names, Numbers: []float64{math.Inf(1), math.Inf(1)}})
			}
			for _, seconds := range times {
				records = append(records, codec.Record{Names: names, Numbers: []float64{1 / float64(len(times)), seconds}})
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
		cells := slices.Clone(r.Names)
		for _, number := range r.Numbers {
			if CanRun(number) {
				cells = append(cells, table.Float(number))
			} else {
				cells = append(cells, "")
			}
		}
		w.Write(cells...)
	}
	return cmp.Or(w.Flush(), e.writeMix(e.TaskTypes))
}

var errParquetNotLinked = errors.New(`a matrix in Parquet needs import _ "github.com/perfkit/perfkit/eet/parquet"`)

func writeParquet(e *export) error {
	if codec.WriteParquet == nil {
		return errParquetNotLinked
	}
	header, records := e.records()
	return cmp.Or(codec.WriteParquet(e.file(e.path), header, records), e.writeMix(e.TaskTypes))
}

// readParquet reads the tables that CSV holds. A line in a message is a row counted from 2.
func readParquet(path string, data []byte, opts ReadOptions) (*Matrix, error) {
	if codec.ReadParquet == nil {
		return nil, errParquetNotLinked
	}
	header, cells, err := codec.ReadParquet(path, data, checkShape)
	if err != nil {
		return nil, err
	}
	t, err := opts.Guide.FromCells(path, header, cells)
	if err != nil {
		return nil, err
	}
	return readSheets([]*table.Table{t}, opts.Unit)
}
