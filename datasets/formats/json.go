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

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/store"
)

// readJSON reads one document, or several that were appended to one file.
func (r *reading) readJSON(data []byte) error {
	data = quoteBareWords(data)
	err := r.readDocument(data)
	if _, broken := errors.AsType[*json.SyntaxError](err); !broken || len(r.series) > 0 {
		return err
	}
	decoder, lines := json.NewDecoder(bytes.NewReader(data)), 0
	for from := int64(0); len(bytes.TrimSpace(data[from:])) > 0; {
		var skipped json.RawMessage
		to := int64(len(data)) // what is broken runs to the end, and its reader says where
		if decoder.Decode(&skipped) == nil {
			to = decoder.InputOffset()
		}
		if err := r.readDocument(data[from:to]); err != nil {
			return linesDown(err, lines)
		}
		lines, from = lines+bytes.Count(data[from:to], []byte("\n")), to
	}
	return nil
}

// readDocument tells the tools apart by the keys of the first value, reading no more of it than that takes.
func (r *reading) readDocument(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	open, _ := decoder.Token()
	o := opening{keys: map[string]bool{topLevelArray: open == json.Delim('[')}}
	tool, found := findImporter(o)
	var skipped json.RawMessage
	for !found && decoder.More() && len(o.keys) < mostKeys {
		token, _ := decoder.Token()
		key, ok := token.(string)
		value := bytes.TrimLeft(data[decoder.InputOffset():], ": \t\r\n")
		if !ok || len(value) == 0 {
			break
		}
		key = strings.ToLower(key)
		o.keys[key], o.keys[key+string(value[:1])] = true, true
		tool, found = findImporter(o)
		if !found && decoder.Decode(&skipped) != nil {
			break
		}
	}
	if !found {
		return cmp.Or(r.decode(data, &skipped), r.unknownJSON())
	}
	r.Format = tool.name
	return tool.read(r, data)
}

// mostKeys ends the search in an object that is plainly no tool's.
const mostKeys = 200

func (r *reading) unknownJSON() error {
	tools := list.Distinct(importers(), func(i importer) string { return i.name })
	return r.errorf(0, "this JSON is not the results of a tool that perfkit reads: %s "+
		"(for Criterion's own files, name their folder)", strings.Join(tools, ", "))
}

func (r *reading) decode(data []byte, value any) error { return store.DecodeJSON(r.Path, data, value) }

type onLine[T any] struct {
	line  int
	value T
}

func decodeLines[T any](r *reading, data []byte) (values []onLine[T], err error) {
	for number, line := range contentLines(data) {
		values = append(values, onLine[T]{line: number})
		if err := r.decode(line, &values[len(values)-1].value); err != nil {
			return nil, r.errorf(number, "%w", errors.Unwrap(err))
		}
	}
	return values, nil
}

// bareWord matches what C, C++ and Python print for a number that JSON lacks.
var bareWord = lazy.Regexp(`^(?i:nan(\(\w*\))?|inf(inity)?)`)

// quoteBareWords turns each such word into the string "NaN".
func quoteBareWords(data []byte) []byte {
	var out []byte
	copied, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c|' ' == 'n' || c|' ' == 'i'):
			if word := bareWord().Find(data[i:min(len(data), i+len("infinity(snan)"))]); word != nil {
				out = append(append(out, bytes.TrimRight(data[copied:i], "+-")...), `"NaN"`...)
				copied = i + len(word)
				i = copied - 1
			}
		}
	}
	if out == nil {
		return data
	}
	return append(out, data[copied:]...)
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
	*n = looseNumber(finiteOrZero(number))
	return nil
}

func finiteOrZero(number float64) float64 {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return 0
	}
	return number
}

// looseText is a parameter's value: a string's content, or else the JSON as written.
type looseText string

func (t *looseText) UnmarshalJSON(value []byte) error {
	switch {
	case !bytes.ContainsAny(value, `\[{`):
		*t = looseText(bytes.Trim(value, `"`))
		return nil
	case value[0] == '"':
		return json.Unmarshal(value, (*string)(t))
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, value)
	*t = looseText(compact.String())
	return err
}

// namedParameters lists a JSON object's parameters in order of name.
func namedParameters[T ~string](values map[string]T) []parameter {
	return list.Map(slices.Sorted(maps.Keys(values)), func(key string) parameter {
		return parameter{key: key, value: string(values[key])}
	})
}
