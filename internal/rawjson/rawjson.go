// Package rawjson checks JSON and takes it apart without decoding it, for large values that are only passed on or are
// decoded in pieces. It accepts what encoding/json does, in a fraction of the time, and leaves it to explain a fault.
//
// The timer uses it, so it imports only the standard library.
package rawjson

import (
	"bytes"
	"embed"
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
	return cut(data, key, func(start int) int { return value(data, start, 1) })
}

// Split is [Cut] for an array, whose elements it appends to list. It appends none where it leaves data whole.
func Split(data []byte, key string, list [][]byte) (rest []byte, elements [][]byte) {
	rest, found := cut(data, key, func(start int) int {
		if at(data, start) != '[' {
			return invalid
		}
		elements = list
		return array(data, start, 2, &elements)
	})
	if found == nil || len(elements) == len(list) {
		return data, list
	}
	return rest, elements
}

func cut(data []byte, key string, scan func(start int) int) (rest, found []byte) {
	var from, to int
	member := func(name []byte, start int) int {
		if string(name) != key {
			return value(data, start, 1)
		}
		from, to = start, scan(start)
		return to
	}
	if start := space(data, 0); at(data, start) != '{' || !ends(data, object(data, start, 1, member)) || to == 0 {
		return data, nil
	}
	return slices.Concat(data[:from], []byte("null"), data[to:]), data[from:to:to]
}

// Compact returns a valid value with no space outside its strings, and nothing that a reader of lines could take for
// the end of one. It makes a copy only if there is something to change.
func Compact(value []byte) []byte {
	if slices.ContainsFunc([]byte(" \t\r\n"), func(c byte) bool { return bytes.IndexByte(value, c) >= 0 }) {
		value = withoutSpace(value)
	}
	for _, separator := range [][2]string{{"\u2028", `\u2028`}, {"\u2029", `\u2029`}} { // Node.js ends lines there
		if bytes.Contains(value, []byte(separator[0])) {
			value = bytes.ReplaceAll(value, []byte(separator[0]), []byte(separator[1]))
		}
	}
	return value
}

func withoutSpace(value []byte) []byte {
	var compact []byte
	start := 0 // of what is not yet copied
	for i := 0; i != invalid && i < len(value); {
		switch c := value[i]; {
		case c == '"':
			i = text(value, i)
		case c > ' ':
			i++
		default:
			if compact == nil {
				compact = make([]byte, 0, len(value))
			}
			compact = append(compact, value[start:i]...)
			i = space(value, i+1)
			start = i
		}
	}
	if compact == nil {
		return value
	}
	return append(compact, value[start:]...)
}
