package formats

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/store"
)

// asvResult has an entry in Result and Samples for each combination of Params, with the last varying fastest.
type asvResult struct {
	Result  []*looseNumber // null for a failure, NaN for a skip
	Params  [][]string     // as Python prints them
	Samples [][]looseNumber
}

// asvTimed matches the benchmarks that measure time. Those called mem_, peakmem_ and track_ do not.
var asvTimed = lazy.Regexp(`(^|\.)(time_|timeraw_|Time(raw)?[A-Z_])[^.]*$`)

// readASV reads a file of results/MACHINE, of version 1 or 2.
func (r *reading) readASV(data []byte) error {
	var file struct {
		Commit  string `json:"commit_hash"`
		Env     string `json:"env_name"`
		Params  struct{ Machine string }
		Columns []string `json:"result_columns"`
		Results map[string]json.RawMessage
	}
	if err := r.decode(data, &file); err != nil {
		return err
	}
	r.warnOfBatches()
	settings := []parameter{{"commit", file.Commit[:min(len(file.Commit), 8)], setting}, {"env", file.Env, setting}}
	keys := asvParameterNames(r.Path)
	for _, name := range slices.Sorted(maps.Keys(file.Results)) {
		if !asvTimed().MatchString(name) {
			r.warnOfFile("only benchmarks called time_ or timeraw_ are read, as the others do not measure time")
			continue
		}
		result, err := decodeASV(file.Results[name], file.Columns)
		if err != nil {
			return r.errorf(0, "the results of %q: %w", name, err)
		}
		for i, seconds := range result.Result {
			s := series{name: name, machine: file.Params.Machine}
			s.parameters = append(result.combination(i, keys[name]), settings...)
			switch {
			case seconds == nil:
				s.addFailure("asv has no result")
			case i < len(result.Samples) && len(result.Samples[i]) > 0:
				s.addTimes(result.Samples[i], 1)
			default:
				s.addTime(float64(*seconds), 1)
				r.warnOfSummaries("median", "--record-samples")
			}
			r.series = append(r.series, s)
		}
	}
	return nil
}

// decodeASV reads a row of version 2, or the object or lone number of version 1.
func decodeASV(data []byte, columns []string) (result asvResult, err error) {
	switch data[0] {
	case '[':
		fields := map[string]any{"result": &result.Result, "params": &result.Params, "samples": &result.Samples}
		row := make([]any, len(columns))
		for i, column := range columns {
			row[i] = fields[column]
		}
		err = json.Unmarshal(data, &row)
	case '{':
		err = json.Unmarshal(data, &result)
	default:
		result.Result = make([]*looseNumber, 1)
		err = json.Unmarshal(data, &result.Result[0])
	}
	const mostCombinations = 100_000
	count := 1
	for _, values := range result.Params {
		count = min(count*len(values), mostCombinations+1)
	}
	switch {
	case err != nil:
		return result, err
	case count > mostCombinations || len(result.Params) > MaxParameters:
		return result, input.Errorf("there are more than %d parameters or %d combinations",
			MaxParameters, mostCombinations)
	case result.Result == nil: // every combination failed
		result.Result = make([]*looseNumber, count)
	case len(result.Result) != count:
		return result, input.Errorf("%d values for %d combinations of parameters", len(result.Result), count)
	}
	return result, nil
}

// combination returns the parameters of the result at an index. Their keys stay out of
// the function's name, which is then the same for a file that was copied away from them.
func (a asvResult) combination(index int, keys []string) []parameter {
	parameters := make([]parameter, len(a.Params))
	for i, values := range slices.Backward(a.Params) {
		value := address().ReplaceAllString(strings.Trim(values[index%len(values)], `'"`), "")
		parameters[i], index = parameter{"arg" + strconv.Itoa(i+1), value, bare}, index/len(values)
		if len(keys) == len(a.Params) {
			parameters[i].key = cmp.Or(keys[i], parameters[i].key)
		}
	}
	return parameters
}

// asvParameterNames reads results/benchmarks.json, if it is where asv keeps it.
func asvParameterNames(resultsPath string) map[string][]string {
	var listed map[string]json.RawMessage // its "version" is a number
	if store.ReadJSON(filepath.Join(filepath.Dir(resultsPath), "..", "benchmarks.json"), &listed) != nil {
		return nil
	}
	names := map[string][]string{}
	for name, data := range listed {
		var benchmark struct {
			Names []string `json:"param_names"`
		}
		if json.Unmarshal(data, &benchmark) == nil {
			names[name] = benchmark.Names
		}
	}
	return names
}
