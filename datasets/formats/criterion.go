package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/units"
)

const criterion = "Criterion"

// readCriterionTree reads every new/sample.json under a folder. Folders of other names are saved baselines.
func (r *reading) readCriterionTree() error {
	r.Format = criterion
	r.warnOfBatches()
	root, err := filepath.Abs(r.Path)
	if err == nil {
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(filepath.Join(root, path), filepath.FromSlash("/new/sample.json")) {
				return err
			}
			return r.readCriterionBenchmark(filepath.Dir(path))
		})
	}
	switch {
	case input.Is(err):
		return err
	case err != nil:
		return input.Unreadable(r.Path, err)
	case len(r.series) == 0:
		return r.errorf(0, "it is a folder, and holds no Criterion results (new/sample.json): name the files in it")
	}
	return nil
}

type criterionID struct {
	Group      string `json:"group_id"`
	Function   string `json:"function_id"`
	Value      string `json:"value_str"`
	Throughput criterionThroughput
}

func (id criterionID) series() series {
	s := series{name: id.Group}
	for _, p := range []parameter{{"function_id", id.Function, bare}, {"value_str", id.Value, bare}} {
		if value := strings.TrimSpace(p.value); value != "" {
			s.parameters = append(s.parameters, parameter{p.key, value, bare})
		}
	}
	s.setCounters(id.Throughput)
	return s
}

// criterionThroughput is {"Bytes": 8}, or {"ElementsAndBytes": {"elements": 1, "bytes": 8}} with the elements first.
type criterionThroughput []parameter

func (t *criterionThroughput) UnmarshalJSON(data []byte) error {
	var kinds map[string]looseText
	if err := json.Unmarshal(data, &kinds); err != nil {
		return err
	}
	*t = namedParameters(kinds)
	var both struct{ Elements, Bytes looseText }
	if json.Unmarshal([]byte(kinds["ElementsAndBytes"]), &both) == nil {
		*t = criterionThroughput{{"Elements", string(both.Elements), named}, {"Bytes", string(both.Bytes), named}}
	} else if bytes, ok := kinds["BytesDecimal"]; ok {
		*t = criterionThroughput{{key: "Bytes", value: string(bytes)}}
	}
	return nil
}

// criterionSample is {"iters": [...], "times": [...]}, or in older versions just the two arrays.
type criterionSample struct{ Iters, Times []looseNumber }

func (c *criterionSample) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, &[]*[]looseNumber{&c.Iters, &c.Times})
	}
	type plain criterionSample
	return json.Unmarshal(data, (*plain)(c))
}

// readCriterionBenchmark reads a folder called new, given by its path in the tree.
func (r *reading) readCriterionBenchmark(inTree string) error {
	dir := filepath.Join(r.Path, inTree)
	var id criterionID
	path := filepath.Join(dir, "benchmark.json")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) { // the oldest versions have only the folders' names
		parts := append(strings.SplitN(filepath.ToSlash(filepath.Dir(inTree)), "/", 3), "", "")
		id = criterionID{Group: parts[0], Function: parts[1], Value: parts[2]}
	} else if err := store.ReadJSON(path, &id); err != nil {
		return err
	}
	unit, err := criterionUnit(filepath.Join(dir, "raw.csv"))
	if err != nil {
		return err
	}
	var sample criterionSample
	path = filepath.Join(dir, "sample.json")
	if err := store.ReadJSON(path, &sample); err != nil {
		return err
	}
	s := id.series()
	if !s.addBatches(sample.Times, sample.Iters, unit) {
		return input.At(path, 0, "times and iters are missing or differ in length")
	}
	r.series = append(r.series, s)
	return nil
}

// criterionUnit returns the unit of a benchmark's samples. Only raw.csv states it, and that is optional.
func criterionUnit(path string) (float64, error) {
	unit := 1e-9
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return unit, nil
	} else if err != nil {
		return 0, input.Unreadable(path, err)
	}
	raw := &reading{File: File{Path: path}}
	err = raw.eachToolRow(data, criterionCSVHeader, func(row toolRow) (err error) {
		unit, err = row.timeUnit("unit")
		return err
	})
	return unit, err
}

var criterionCSVHeader = header("iteration_count", "group", "function", "value")

// readCriterionCSV reads raw.csv, or several of them joined.
func (r *reading) readCriterionCSV(data []byte) error {
	r.warnOfBatches()
	return r.eachToolRow(data, criterionCSVHeader, func(row toolRow) error {
		id := criterionID{Group: row.text("group"), Function: row.text("function"), Value: row.text("value")}
		if count := row.text("throughput_num"); count != "" {
			id.Throughput = criterionThroughput{{key: row.text("throughput_type"), value: count}}
		}
		unit, unitErr := row.timeUnit("unit")
		total, totalErr := row.Number(cmp.Or(row.column("sample_measured_value"), row.column("sample_time_nanos")))
		count, countErr := row.Number(row.column("iteration_count"))
		s := id.series()
		s.addBatches([]looseNumber{looseNumber(total)}, []looseNumber{looseNumber(count)}, unit)
		r.series = append(r.series, s)
		return cmp.Or(unitErr, totalErr, countErr)
	})
}

// readCargoCriterion reads cargo criterion --message-format=json.
func (r *reading) readCargoCriterion(data []byte) error {
	r.warnOfBatches()
	type message struct {
		Reason, ID, Unit string
		Counts           []looseNumber `json:"iteration_count"`
		Totals           []looseNumber `json:"measured_values"`
		Throughput       []struct {
			Count looseText `json:"per_iteration"`
			Unit  string
		}
	}
	messages, err := decodeLines[message](r, data)
	for _, own := range messages {
		line, m := own.line, own.value
		if m.Reason != "benchmark-complete" {
			continue
		}
		unit, err := units.ParseTimeUnit(m.Unit)
		if err != nil {
			return r.errorf(line, "%w", err)
		}
		parts := strings.Split(m.ID, "/")
		s := series{name: parts[0], parameters: pathParameters(parts[1:], "="), line: line}
		if len(m.Throughput) > 0 {
			s.setCounters(criterionThroughput{{key: m.Throughput[0].Unit, value: string(m.Throughput[0].Count)}})
		}
		if !s.addBatches(m.Totals, m.Counts, unit) {
			return r.errorf(line, "measured_values and iteration_count are missing or differ in length")
		}
		r.series = append(r.series, s)
	}
	return err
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
