package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/perfkit/perfkit/input"
)

// Decode returns r as UTF-8: it follows and drops a byte-order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func openText(name string, r io.Reader, o opening) (*Table, error) {
	const sampleBytes = 256 << 10
	text := bufio.NewReaderSize(Decode(r), sampleBytes)
	sample, err := text.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, input.Unreadable(name, err)
	}
	if bytes.IndexByte(sample, 0) >= 0 {
		return nil, input.At(name, 0, "not UTF-8 text, UTF-16 with a byte-order mark, or xlsx: save it as CSV in UTF-8")
	}
	var lines io.Reader = text
	if bytes.IndexByte(sample, '\n') < 0 && bytes.IndexByte(sample, '\r') >= 0 { // Excel's "CSV (Macintosh)"
		sample = bytes.ReplaceAll(sample, []byte{'\r'}, []byte{'\n'})
		lines = returnsAsNewlines{text}
	}
	t, separator := &Table{Name: name, next: noRecords}, '|'
	if isMarkdown(sample) {
		t.next = markdownSource(name, lines)
	} else {
		separator = findSeparator(sample)
		t.blocks = (&blockReader{name: name, in: lines, separator: byte(separator)}).next
	}
	return t, t.start(separator, o)
}

type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte{'\r'}, []byte{'\n'}))
	return n, err
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t' // a quote may follow a space
	return reader
}

// findSeparator picks the separator under which the most rows have one width. A comma comes
// late because it may be a decimal mark, and spaces count only when nothing else splits the rows.
func findSeparator(sample []byte) rune {
	best, most := ',', 0
	for _, separator := range "\t;|," {
		if rows, _ := evenRows(sample, separator); rows > most {
			best, most = separator, rows
		}
	}
	if rows, all := evenRows(sample, ' '); 2*most < rows && rows == all {
		return ' '
	}
	return best
}

// evenRows counts the first rows that are no comments, and the most of them that share a width of two or more.
func evenRows(sample []byte, separator rune) (even, all int) {
	const enough = 50
	reader := newCSVReader(bytes.NewReader(sample), separator)
	widths := map[int]int{}
	for all < enough {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil { // quotes are out of place under the wrong separator
			all++
			continue
		}
		if extent(cells) == 0 || isComment(cells) {
			continue
		}
		all++
		if len(cells) > 1 {
			widths[len(cells)]++
			even = max(even, widths[len(cells)])
		}
	}
	return even, all
}
