// Package rawjson checks JSON and takes it apart without decoding it, for large values that are only passed on or are
// decoded in pieces. It accepts what encoding/json does, in a fraction of the time, and leaves it to explain a fault.
//
// The timer uses it, so it imports only the standard library.
package rawjson

import (
	"bytes"
	"embed"
	"encoding/json"
	"slices"
)

// Source is this package's code, which the harness compiles into its timer.
//
//go:embed rawjson.go scan.go
var Source embed.FS

// Valid reports whether data is one JSON value.
func Valid(data []byte) bool { return ends(data, value(data, space(data, 0), 0)) }

func ends(data []byte, at int) bool { return at != invalid && space(data, at) == len(data) }

// Cut takes the value of a key out of an object, and puts null in its place. The value shares the object's memory.
// If data is not a valid object, or lacks the key in just that spelling, it is returned whole with a nil value.
func Cut(data []byte, key string) (rest, found []byte) {
	var from, to int
	start := space(data, 0)
	if at(data, start) != '{' || !ends(data, object(data, start, 1, func(name []byte, start, end int) {
		if string(name) == key {
			from, to = start, end
		}
	})) || to == 0 {
		return data, nil
	}
	return slices.Concat(data[:from], []byte("null"), data[to:]), data[from:to:to]
}

// OneLine returns a valid value with nothing in it that a reader of lines could take for the end of one.
func OneLine(value []byte) []byte {
	value = bytes.TrimSpace(value)
	if bytes.IndexByte(value, '\n') >= 0 || bytes.IndexByte(value, '\r') >= 0 {
		var compact bytes.Buffer
		_ = json.Compact(&compact, value) // it is valid
		value = compact.Bytes()
	}
	for _, separator := range [][2]string{{"\u2028", `\u2028`}, {"\u2029", `\u2029`}} { // Node.js ends lines there
		if bytes.Contains(value, []byte(separator[0])) {
			value = bytes.ReplaceAll(value, []byte(separator[0]), []byte(separator[1]))
		}
	}
	return value
}
