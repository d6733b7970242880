package table

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"io"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perfkit/perfkit/input"
)

const blockBytes = 256 << 10

// blockReader cuts delimited text into blocks of whole rows, which can be parsed side by side.
type blockReader struct {
	name      string
	in        io.Reader
	separator byte
	held      []byte // read, and not yet in a block
	lines     int    // in the blocks so far
	ended     bool
}

// next returns the rows of the next block, or io.EOF.
func (r *blockReader) next() (source, error) {
	end := 0
	for end == 0 && !r.ended {
		from := len(r.held)
		r.held = slices.Grow(r.held, blockBytes)[:from+blockBytes]
		n, err := io.ReadFull(r.in, r.held[from:])
		r.held, r.ended = r.held[:from+n], errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !r.ended {
			return nil, input.Unreadable(r.name, err)
		}
		if len(r.held) > MaxLineBytes {
			if bytes.IndexByte(r.held[:MaxLineBytes], '\n') < 0 {
				return nil, input.At(r.name, r.lines+1, "a line is longer than the limit of %d MiB", MaxLineBytes>>20)
			}
			end = 1 + bytes.LastIndexByte(r.held, '\n') // the parser will find the quote that is not closed
		} else {
			end = endOfRows(r.held)
		}
	}
	if r.ended {
		end = len(r.held)
	}
	if end == 0 {
		return nil, io.EOF
	}
	b := &block{name: r.name, text: string(r.held[:end]), separator: r.separator, line: r.lines}
	r.lines += bytes.Count(r.held[:end], []byte{'\n'})
	r.held = append(r.held[:0], r.held[end:]...)
	return b.next, nil
}

// endOfRows returns the length of text up to its last line break outside quotes.
func endOfRows(text []byte) int {
	quotes := bytes.Count(text, []byte{'"'})
	for end := len(text); ; {
		at := bytes.LastIndexByte(text[:end], '\n')
		quotes -= bytes.Count(text[at+1:end], []byte{'"'})
		if at < 0 || quotes%2 == 0 {
			return at + 1
		}
		end = at
	}
}

// block is some whole rows of text. It splits those with no quote or only plain ones, which is most of the
// work of reading a large file, and leaves the others to encoding/csv.
type block struct {
	name      string
	text      string // what is not yet read
	separator byte
	line      int // the last that was read
	cells     []string

	looked, valid, quoted bool // whether text is UTF-8, and whether it has quotes

	csv     *csv.Reader
	pending string // of the line that csv is being given
}

func (b *block) next() (record, error) {
	if !b.looked {
		b.looked, b.valid, b.quoted = true, utf8.ValidString(b.text), strings.Contains(b.text, `"`)
	}
	for b.text != "" {
		line, rest, _ := strings.Cut(b.text, "\n")
		line = strings.TrimSuffix(line, "\r")
		if line != "" && (b.separator == ' ' || !b.split(line)) {
			return b.parse()
		}
		b.text, b.line = rest, b.line+1
		if line != "" {
			return record{b.line, b.cells, b.valid}, nil
		}
	}
	return record{}, io.EOF
}

// split puts the line's cells in b.cells, and reports false if that takes a full parser.
func (b *block) split(line string) bool {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	cells, from, at, separators := b.cells[:0], 0, 0, ones*uint64(b.separator)
	for ; at+8 <= len(line); at += 8 { // eight bytes at a time: one that is the separator leaves its high bit in found
		word := binary.LittleEndian.Uint64([]byte(line[at:at+8])) ^ separators
		for found := ^(word&low + low | word | low); found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)/8
			cells, from = append(cells, line[from:end]), end+1
		}
	}
	for ; at < len(line); at++ {
		if line[at] == b.separator {
			cells, from = append(cells, line[from:at]), at+1
		}
	}
	cells = append(cells, line[from:])
	b.cells = cells
	for i := 0; b.quoted && i < len(b.cells); i++ {
		cell := b.cells[i]
		if last := len(cell) - 1; last > 0 && cell[0] == '"' && cell[last] == '"' {
			cell = cell[1:last]
		}
		if strings.IndexByte(cell, '"') >= 0 {
			return false
		}
		b.cells[i] = cell
	}
	return true
}

func (b *block) parse() (record, error) {
	if b.csv == nil {
		b.csv = newCSVReader(b, rune(b.separator))
	}
	line := b.line + 1
	cells, err := b.csv.Read()
	if err != nil && !errors.Is(err, io.EOF) {
		return record{}, input.At(b.name, line,
			"a quote is not closed or is out of place: put the whole cell in quotes, and double each quote inside it")
	}
	return record{line, cells, b.valid}, err
}

// Read gives b.csv a line at a time, so that it takes no more than its row.
func (b *block) Read(p []byte) (int, error) {
	if b.pending == "" {
		if b.text == "" {
			return 0, io.EOF
		}
		end := cmp.Or(strings.IndexByte(b.text, '\n')+1, len(b.text))
		b.pending, b.text, b.line = b.text[:end], b.text[end:], b.line+1
	}
	n := copy(p, b.pending)
	b.pending = b.pending[n:]
	return n, nil
}
