package formats

import (
	"bytes"
	"cmp"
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

// readJSON tells the JSON formats apart by the keys of the first value, reading no more of it than that takes.
func (r *reading) readJSON(data []byte) error {
	if err := r.checkUTF8(data); err != nil {
		return err
	}
	data = withoutBareWords(data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open == json.Delim('[') {
		return r.readJMH(data)
	}
	opens := map[string]byte{} // the first character of each key's value
	var skipped json.RawMessage
	for decoder.More() {
		token, _ := decoder.Token()
		key, ok := token.(string)
		value := bytes.TrimLeft(data[decoder.InputOffset():], ": \t\r\n")
		if !ok || len(value) == 0 {
			break
		}
		opens[strings.ToLower(key)] = value[0]
		if read := r.jsonImporter(opens); read != nil {
			return read(data)
		}
		if decoder.Decode(&skipped) != nil {
			break
		}
	}
	if end, _ := decoder.Token(); end != json.Delim('}') {
		return cmp.Or(store.DecodeJSON(r.Path, data, &skipped), r.unknownJSON()) // the same fault, with its line
	}
	return r.unknownJSON()
}

func (r *reading) jsonImporter(opens map[string]byte) func([]byte) error {
	has := func(a, b string) bool { return opens[a] != 0 && opens[b] != 0 }
	switch {
	case opens["results"] == '[':
		return r.readHyperfine
	case has("benchmarks", "machine_info"):
		return r.readPytest
	case has("benchmarks", "context"):
		return r.readGoogleBenchmark
	case has("parameters", "measurements") && opens["measurements"] == '[':
		return r.readExtraPWithIDs
	case has("parameters", "measurements"):
		return r.readExtraPJSON
	case has("params", "value"):
		return r.readExtraPLines
	case opens["reason"] != 0:
		return r.readCargoCriterion
	case opens["action"] != 0:
		return r.readGoTestEvents
	}
	return nil
}

func (r *reading) unknownJSON() error {
	return input.At(r.Path, 0, "this JSON is not the results of hyperfine, Google Benchmark, go test, JMH, pytest-benchmark,"+
		" cargo criterion or Extra-P (for Criterion's own files, name their folder)")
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
