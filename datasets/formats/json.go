package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfkit/perfkit/internal/input"
	"github.com/perfkit/perfkit/internal/store"
)

// present notes that a key is in a JSON object, and the first character of its value.
type present byte

func (p *present) UnmarshalJSON(value []byte) error {
	*p = present(value[0])
	return nil
}

// readJSON tells the JSON formats apart by the keys of the first value.
func (r *reading) readJSON(data []byte) error {
	if err := r.checkUTF8(data); err != nil {
		return err
	}
	data = withoutBareWords(data)
	if bytes.TrimSpace(data)[0] == '[' {
		return r.readJMH(data)
	}
	var has struct {
		Results, Context, Benchmarks, Parameters, Measurements, Params, Value, Reason present

		MachineInfo present `json:"machine_info"`
	}
	if err := json.NewDecoder(bytes.NewReader(data)).Decode(&has); err != nil {
		return store.DecodeJSON(r.Path, data, &has) // the same fault, with its line
	}
	switch {
	case has.Results != 0:
		return r.readHyperfine(data)
	case has.Benchmarks != 0 && has.MachineInfo != 0:
		return r.readPytest(data)
	case has.Benchmarks != 0 && has.Context != 0:
		return r.readGoogleBenchmark(data)
	case has.Parameters != 0 && has.Measurements == '[':
		return r.readExtraPWithIDs(data)
	case has.Parameters != 0 && has.Measurements != 0:
		return r.readExtraPJSON(data)
	case has.Params != 0 && has.Value != 0:
		return r.readExtraPLines(data)
	case has.Reason != 0:
		return r.readCargoCriterion(data)
	}
	return r.unknownJSON()
}

func (r *reading) unknownJSON() error {
	return input.At(r.Path, 0, "this JSON is not the results of hyperfine, Google Benchmark, JMH, pytest-benchmark, Criterion or Extra-P")
}

// eachJSONLine decodes every line as a T.
func eachJSONLine[T any](r *reading, data []byte, visit func(line int, value T) error) error {
	for number, line := range contentLines(data) {
		var value T
		if err := store.DecodeJSON(r.Path, line, &value); err != nil {
			return input.At(r.Path, number, "%w", errors.Unwrap(err))
		}
		if err := visit(number, value); err != nil {
			return err
		}
	}
	return nil
}

// withoutBareWords turns NaN and Infinity, which C++ and Python print but JSON lacks, into null.
func withoutBareWords(data []byte) []byte {
	if !bytes.Contains(data, []byte("NaN")) && !bytes.Contains(data, []byte("Infinity")) {
		return data
	}
	words := [][]byte{[]byte("NaN"), []byte("-NaN"), []byte("Infinity"), []byte("-Infinity")}
	out, quoted := make([]byte, 0, len(data)), false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case quoted && c == '\\' && i+1 < len(data):
			out, i = append(out, c), i+1
		case c == '"':
			quoted = !quoted
		case !quoted && (c == 'N' || c == 'I' || c == '-'):
			if at := slices.IndexFunc(words, func(word []byte) bool { return bytes.HasPrefix(data[i:], word) }); at >= 0 {
				out, i = append(out, "null"...), i+len(words[at])-1
				continue
			}
		}
		out = append(out, data[i])
	}
	return out
}

// looseNumber is a number that may be quoted. A null, or a word such as "NaN" or "+INF", is 0: no time.
type looseNumber float64

func (n *looseNumber) UnmarshalJSON(value []byte) error {
	if string(value) == "null" {
		return nil
	}
	number, err := strconv.ParseFloat(strings.Trim(string(value), `"`), 64)
	if err != nil {
		return input.Errorf("%.40s is not a number", value)
	}
	if !math.IsNaN(number) && !math.IsInf(number, 0) {
		*n = looseNumber(number)
	}
	return nil
}

// looseText is a parameter's value: a string's content, or else the JSON as written.
type looseText string

func (t *looseText) UnmarshalJSON(value []byte) error {
	if value[0] == '"' {
		return json.Unmarshal(value, (*string)(t))
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, value)
	*t = looseText(compact.String())
	return err
}

// namedParameters lists a JSON object's parameters in order of name.
func namedParameters[T ~string](values map[string]T) []parameter {
	var parameters []parameter
	for _, key := range slices.Sorted(maps.Keys(values)) {
		parameters = append(parameters, parameter{key: key, value: string(values[key])})
	}
	return parameters
}
