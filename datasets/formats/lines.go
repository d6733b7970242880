package formats

import (
	"bytes"
	"iter"
	"unicode/utf8"

	"github.com/perfkit/perfkit/internal/input"
)

// contentLines yields each line that is not empty or a # comment, trimmed, with its number.
func contentLines(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(data) {
			number++
			if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' && !yield(number, line) {
				return
			}
		}
	}
}

// checkUTF8 keeps a name from being garbled, as a JSON decoder would without a word.
func (r *reading) checkUTF8(data []byte) error {
	for number, line := range contentLines(data) {
		if !utf8.Valid(line) {
			return input.At(r.Path, number, "the line is not UTF-8: save the file with the UTF-8 encoding")
		}
	}
	return nil
}
