package formats

import (
	"bytes"
	"errors"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perfkit/perfkit/input"
)

func numberedLines(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(data) {
			number++
			if !yield(number, bytes.TrimRight(line, "\r\n")) {
				return
			}
		}
	}
}

// contentLines yields each line that is not empty or a # comment, trimmed, with its number.
func contentLines(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for number, line := range numberedLines(data) {
			line = bytes.TrimSpace(line)
			if len(line) > 0 && line[0] != '#' && !yield(number, line) {
				return
			}
		}
	}
}

// linesDown corrects the line of an error in a part of a file, which has so many lines before it.
func linesDown(err error, lines int) error {
	if fault, ok := errors.AsType[*input.Error](err); ok && fault.Line > 0 {
		return input.At(fault.File, fault.Line+lines, "%w", fault.Err)
	}
	return err
}

// checkUTF8 keeps a name from being garbled, as a JSON decoder would without a word.
func (r *reading) checkUTF8(data []byte) error {
	if utf8.Valid(data) {
		return nil
	}
	for number, line := range contentLines(data) {
		if !utf8.Valid(line) {
			return r.errorf(number, "the line is not UTF-8: save the file with the UTF-8 encoding")
		}
	}
	return nil
}

// warnOfLine says, once for a file, that a line among the results could not be read.
func (r *reading) warnOfLine(number int) {
	const text = "this line is not a whole row of results, and was left out with any others like it"
	if !slices.ContainsFunc(r.warnings, func(warning string) bool { return strings.HasSuffix(warning, text) }) {
		r.warn("%s:%d: %s", r.Path, number, text)
	}
}
