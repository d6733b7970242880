package formats

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/units"
)

// readCriterionTree reads every new/benchmark.json under a folder. Folders of other names are saved baselines.
func (r *reading) readCriterionTree() error {
	r.Format = "Criterion"
	r.warnOfBatches()
	root, err := filepath.Abs(r.Path)
	if err == nil {
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() != "benchmark.json" || filepath.Base(filepath.Dir(filepath.Join(root, path))) != "new" {
				return err
			}
			return r.readCriterionBenchmark(filepath.Dir(filepath.Join(r.Path, path)))
		})
	}
	switch {
	case input.Is(err):
		return err
	case err != nil:
		return input.Unreadable(r.Path, err)
	case len(r.series) == 0:
		return input.At(r.Path, 0, "it is a folder, and holds no Criterion results (new/benchmark.json): name the files in it")
	}
	return nil
}

func (r *reading) readCriterionBenchmark(dir string) error {
	var benchmark struct {
		Group      string `json:"group_id"`
		Function   string `json:"function_id"`
		Value      string `json:"value_str"`
		Throughput map[string]looseText
	}
	var sample struct{ Iters, Times []looseNumber }
	if err := store.ReadJSON(filepath.Join(dir, "benchmark.json"), &benchmark); err != nil {
		return err
	}
	path := filepath.Join(dir, "sample.json")
	if err := store.ReadJSON(path, &sample); err != nil {
		return err
	}
	s := series{name: benchmark.Group}
	for _, p := range []parameter{{"function_id", benchmark.Function, bare}, {"value_str", benchmark.Value, bare}} {
		if p.value != "" {
			s.parameters = append(s.parameters, p)
		}
	}
	if benchmark.Value == "" && !isNumeric(benchmark.Function) {
		s.parameters = append(s.parameters, namedParameters(benchmark.Throughput)...)
	}
	if !s.addBatches(sample.Times, sample.Iters, 1e-9) {
		return input.At(path, 0, "times and iters are missing or differ in length")
	}
	r.series = append(r.series, s)
	return nil
}

// readCargoCriterion reads cargo criterion --message-format=json.
func (r *reading) readCargoCriterion(data []byte) error {
	r.Format = "Criterion"
	r.warnOfBatches()
	type message struct {
		Reason, ID, Unit string
		Counts           []looseNumber `json:"iteration_count"`
		Totals           []looseNumber `json:"measured_values"`
	}
	return eachJSONLine(r, data, func(line int, m message) error {
		if m.Reason != "benchmark-complete" {
			return nil
		}
		unit, err := units.ParseTimeUnit(m.Unit)
		if err != nil {
			return input.At(r.Path, line, "%w", err)
		}
		parts := strings.Split(m.ID, "/")
		s := series{name: parts[0], parameters: pathParameters(parts[1:], "="), line: line}
		if !s.addBatches(m.Totals, m.Counts, unit) {
			return input.At(r.Path, line, "measured_values and iteration_count are missing or differ in length")
		}
		r.series = append(r.series, s)
		return nil
	})
}

// addBatches adds the mean of each batch, and reports whether totals and counts pair up.
func (s *series) addBatches(totals, counts []looseNumber, unit float64) bool {
	if len(totals) == 0 || len(totals) != len(counts) {
		return false
	}
	for i, total := range totals {
		if counts[i] == 0 {
			s.addTime(0, unit)
		} else {
			s.addTime(float64(total/counts[i]), unit)
		}
	}
	return true
}
