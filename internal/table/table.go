// Package table reads a table as people save it, and writes CSV that is safe to
// open in a spreadsheet.
//
// The start of a file settles its layout: the separator, the decimal mark and
// which row is the header. The rest is streamed. Callers find columns by name and
// ask each [Row] for text, numbers, sizes or times; every error is bad input that
// names the file, the line and the column. What could be read two ways is refused.
//
//	t, err := table.ReadFile("prices.csv", "machine", "target")
//	machine, err := t.Require("machine", "target")
//	err = t.Each(func(row table.Row) error { fmt.Println(row.Text(machine)); return nil })
package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/perfkit/perfkit/internal/input"
)

// Limits, all far above real use.
const (
	MaxColumns   = 16384 // a spreadsheet's own limit
	MaxLineBytes = 4 << 20
	headRows     = 1000 // rows that settle the header and the decimal mark
)

// Table is a header and a stream of rows, which can be read once.
type Table struct {
	Name    string    // the file, for messages
	Line    int       // the header's line
	Columns []*Column // up to the last that has a title
	Caption string    // the text above the header
	Sheet   string    // in a workbook
	// UnreadSheets names a workbook's other sheets that hold something.
	UnreadSheets []string

	header  []string
	head    []record // read ahead, and not yet handed out
	next    source
	numbers notation
	lines   []int // of each column, in a transposed table
}

// record is one row as stored. Its cells are valid until the source is called again.
type record struct {
	line  int
	cells []string
}

// source returns the next record, or io.EOF.
type source func() (record, error)

// ReadFile opens the table at path. See [Open] for hints.
func ReadFile(path string, hints ...string) (*Table, error) {
	data, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Read(path, data, hints...)
}

// Read opens a table held in memory. See [Open] for hints.
func Read(name string, data []byte, hints ...string) (*Table, error) {
	return Open(name, bytes.NewReader(data), hints...)
}

// ReadAll is [Read] for every sheet of a workbook that holds a table. Text has one table.
func ReadAll(name string, data []byte, hints ...string) ([]*Table, error) {
	if IsWorkbook(data) {
		return openSheets(name, bytes.NewReader(data), hints)
	}
	t, err := Read(name, data, hints...)
	return []*Table{t}, err
}

// Open reads the header of delimited text or an xlsx workbook. Hints are optional
// names of expected columns; they tell the header from a title that is as wide,
// and choose among a workbook's sheets.
func Open(name string, r io.Reader, hints ...string) (*Table, error) {
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(len(zipSignature)); IsWorkbook(start) {
		return openWorkbook(name, buffered, hints)
	}
	return openText(name, buffered, hints)
}

// start reads ahead to find the header and the notation of numbers.
func start(name string, next source, separator rune, hints []string) (*Table, error) {
	t := &Table{Name: name, next: next}
	for len(t.head) < headRows {
		rec, err := next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if extent(rec.cells) > 0 {
			t.head = append(t.head, record{rec.line, slices.Clone(rec.cells)})
		}
	}
	if len(t.head) == 0 {
		return nil, input.At(name, 0, "the file is empty")
	}
	at := findHeader(t.head, hints)
	header := t.head[at]
	for _, above := range t.head[:at] {
		t.Caption += strings.Join(above.cells, " ") + "\n"
	}
	if separator == ' ' && header.cells[0] == "#" {
		header.cells = header.cells[1:]
	}
	t.Line, t.header, t.head = header.line, header.cells[:extent(header.cells)], t.head[at+1:]
	t.numbers = findNotation(t.head, separator)
	if err := t.checkText(header); err != nil {
		return nil, err
	}
	return t, t.nameColumns()
}

// Each calls visit for every row that holds data, and stops at the first error.
// A Row is valid only during the call; the strings it returns may be kept.
func (t *Table) Each(visit func(Row) error) error {
	for {
		rec, err := t.read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		filled := extent(rec.cells)
		if filled == 0 || isComment(rec.cells) || slices.Equal(rec.cells[:filled], t.header) {
			continue
		}
		if filled > len(t.Columns) {
			return input.At(t.Name, rec.line, "%d cells, but the header on line %d has %d: "+
				"give every column a title, and quote a cell that holds the separator", filled, t.Line, len(t.Columns))
		}
		if err := t.checkText(rec); err != nil {
			return err
		}
		if err := visit(Row{Line: rec.line, cells: rec.cells, table: t}); err != nil {
			return err
		}
	}
}

// Rows returns all the rows, for a table that is small or must be read twice.
func (t *Table) Rows() ([]Row, error) {
	var rows []Row
	err := t.Each(func(row Row) error {
		row.cells = slices.Clone(row.cells)
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// Errorf reports a fault in the header.
func (t *Table) Errorf(format string, args ...any) error {
	return input.At(t.Name, t.Line, format, args...)
}

func (t *Table) read() (record, error) {
	if len(t.head) == 0 {
		return t.next()
	}
	rec := t.head[0]
	t.head = t.head[1:]
	return rec, nil
}

func (t *Table) checkText(rec record) error {
	for _, cell := range rec.cells {
		if cell != "" && !utf8.ValidString(cell) {
			return input.At(t.Name, rec.line, "%.60q is not UTF-8: save the file with the UTF-8 encoding", cell)
		}
	}
	return nil
}

// extent is the number of cells up to the last that holds something.
func extent(cells []string) int {
	n := len(cells)
	for n > 0 && strings.TrimSpace(cells[n-1]) == "" {
		n--
	}
	return n
}

// isComment accepts "# text" and a lone "#text", but not a row named "#1". The fence of a table pasted from a page is one too.
func isComment(cells []string) bool {
	first := cells[0]
	return strings.HasPrefix(first, "```") && extent(cells) == 1 || strings.HasPrefix(first, "#") && (first == "#" || first[1] == ' ' || extent(cells) == 1)
}
