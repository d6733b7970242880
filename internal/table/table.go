// Package table reads a table as people save it, and writes CSV that is safe to open in a spreadsheet.
//
// The start of a file settles its layout: the separator, the decimal mark and which row is the header. It also
// settles each column's [Quantity], from its title and its cells. The rest is streamed. A reader then gives the
// columns the [Role]s that it has a use for, led by the user's [Guide], and asks each [Row] for text, numbers,
// sizes or times. Every error is bad input that names the file, the line and the column. What could be read two
// ways is refused with a [Doubt] that lists them.
//
//	t, err := guide.ReadFile("prices.csv", "machine")
//	err = t.Assign(table.Machine.Required(), table.MaxCount)
//	t.Tell()
//	machine := t.Column(table.Machine)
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

	"github.com/perfkit/perfkit/input"
)

// Limits, all far above real use.
const (
	MaxColumns   = 16384 // a spreadsheet's own limit
	MaxLineBytes = 4 << 20
	headRows     = 1000 // rows that settle the header, the decimal mark and the quantities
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

	// A reader sets these. Labelled says that the titles of times are the user's own names, as in a matrix,
	// so that "east_us" states no unit. Divides says that it divides times by [Column.Calls].
	// Remarks go into its [Reading].
	Labelled bool
	Divides  bool
	Remarks  []string

	guide      *Guide
	work       *Column // which may have another role too
	header     []string
	headerless bool
	headed     bool                   // its last column holds headings
	heading    string                 // the line above the header
	head       []record               // read ahead, and not yet handed out
	whole      bool                   // head reaches the end of the file
	next       source                 // the rest of the block that head ends in
	blocks     func() (source, error) // the later blocks; nil if there is only one
	numbers    notation
	lines      []int // of each column, in a transposed table
}

// record is one row as stored. Its cells are valid until the source is called again.
type record struct {
	line  int
	cells []string
	valid bool // known to be UTF-8
}

// source returns the next record, or io.EOF.
type source func() (record, error)

func noRecords() (record, error) { return record{}, io.EOF }

// records returns the first records, and then the rest.
func records(first []record, rest source) source {
	return func() (record, error) {
		if len(first) == 0 {
			return rest()
		}
		rec := first[0]
		first = first[1:]
		return rec, nil
	}
}

// Read is [Guide.Open] with no guide, for a table held in memory.
func Read(name string, data []byte, hints ...string) (*Table, error) {
	return (*Guide)(nil).Open(name, bytes.NewReader(data), hints...)
}

// Open reads the header of delimited text, Markdown or an xlsx workbook. Hints are optional names of expected
// columns; they tell the header from a title that is as wide, and choose among a workbook's sheets.
func (g *Guide) Open(name string, r io.Reader, hints ...string) (*Table, error) {
	buffered, o := bufio.NewReader(r), g.opening(hints)
	if start, _ := buffered.Peek(len(zipSignature)); !IsWorkbook(start) {
		return openText(name, buffered, o)
	}
	tables, err := openSheets(name, buffered, o)
	if err != nil {
		return nil, err
	}
	return tables[max(0, slices.IndexFunc(tables, o.expects))], nil
}

// start reads ahead to find the header, the notation of numbers and the quantities.
func (t *Table) start(separator rune, o opening) error {
	t.guide = o.guide
	if err := t.readAhead(headRows); err != nil {
		return err
	}
	if len(t.head) == 0 {
		return input.At(t.Name, 0, "the file is empty")
	}
	at := findHeader(t.head, o.hints)
	header := t.head[at]
	for _, above := range t.head[:at] {
		t.Caption += strings.Join(above.cells, " ") + "\n"
		t.heading = headingOf(above.cells)
	}
	if separator == ' ' && header.cells[0] == "#" {
		header.cells = header.cells[1:]
	}
	if err := t.checkText(header); err != nil {
		return err
	}
	if extent(header.cells) > MaxColumns {
		return input.At(t.Name, header.line, "%d columns are above the limit of %d", extent(header.cells), MaxColumns)
	}
	t.Line, t.header, t.head = header.line, header.cells[:extent(header.cells)], t.head[at+1:]
	if !hasHint(t.header, o.hints) && t.MayLackHeader() && (o.numbered || repeatsACell(t.header)) {
		t.numberColumns(header)
	} else if err := t.joinHeaded(); err != nil {
		return err
	}
	t.numbers = findNotation(t.head, separator)
	return t.nameColumns()
}

// readAhead fills head up to a number of rows that are not empty.
func (t *Table) readAhead(rows int) error {
	for len(t.head) < rows && !t.whole {
		rec, err := t.next()
		if errors.Is(err, io.EOF) {
			t.next, err = t.nextBlock()
			t.whole = errors.Is(err, io.EOF)
		}
		switch {
		case t.whole:
			t.next = noRecords
		case err != nil:
			return err
		case extent(rec.cells) > 0:
			rec.cells = slices.Clone(rec.cells)
			t.head = append(t.head, rec)
		}
	}
	return nil
}

func (t *Table) nextBlock() (source, error) {
	if t.blocks == nil {
		return nil, io.EOF
	}
	return t.blocks()
}

// ahead returns the rows that were read ahead, and the rest of their block.
func (t *Table) ahead() source {
	head := t.head
	t.head = nil
	return records(head, t.next)
}

// Head returns the first rows of data, about a thousand at most, without using them up.
func (t *Table) Head() []Row {
	var rows []Row
	for _, rec := range t.head {
		if !t.holdsNoData(rec.cells) {
			rows = append(rows, Row{Line: rec.line, cells: &rec.cells, table: t})
		}
	}
	return rows
}

// IsSmall reports whether [Table.Head] is all the rows.
func (t *Table) IsSmall() bool { return t.whole }

// Each calls visit for every row that holds data, and stops at the first error. A Row is valid only during the
// call. The strings it returns may be kept, but each holds on to its part of the file unless it is cloned.
func (t *Table) Each(visit func(Row) error) error {
	rows, err := t.ahead(), error(nil)
	for ; err == nil; rows, err = t.nextBlock() {
		if err := t.visit(rows, visit); err != nil {
			return err
		}
	}
	return unlessEOF(err)
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (t *Table) visit(rows source, visit func(Row) error) error {
	var heading string
	var cells []string // of the row that is visited
	for {
		rec, err := rows()
		if err != nil {
			return unlessEOF(err)
		}
		if t.holdsNoData(rec.cells) {
			if t.isHeader(rec.cells) && heading != "" && heading != t.heading {
				return input.At(t.Name, rec.line, "another table starts here, under the heading %.60q: "+
					"save it as a file of its own, or delete the heading if its rows belong with those above", heading)
			}
			if extent(rec.cells) > 0 {
				heading = headingOf(rec.cells)
			}
			continue
		}
		heading = ""
		if len(rec.cells) > len(t.Columns) {
			err = t.checkWidth(rec, len(t.Columns))
		}
		if err == nil && !rec.valid {
			err = t.checkText(rec)
		}
		if err == nil {
			cells = rec.cells
			err = visit(Row{Line: rec.line, cells: &cells, table: t})
		}
		if err != nil {
			return err
		}
	}
}

// holdsNoData reports whether a row is empty, a comment, or the header again.
func (t *Table) holdsNoData(cells []string) bool {
	if len(cells) > 0 && cells[0] != "" && isWordByte(cells[0][0]) { // as nearly all rows start
		return len(t.header) > 0 && cells[0] == t.header[0] && t.isHeader(cells)
	}
	return extent(cells) == 0 || isComment(cells) || t.isHeader(cells)
}

func isWordByte(b byte) bool { return b >= '0' && b <= 'z' && b != '`' }

func (t *Table) isHeader(cells []string) bool {
	return !t.headerless && slices.Equal(cells[:extent(cells)], t.header)
}

// Errorf reports a fault in the header.
func (t *Table) Errorf(format string, args ...any) error {
	return input.At(t.Name, t.Line, format, args...)
}

func (t *Table) checkWidth(rec record, width int) error {
	if filled := extent(rec.cells); filled > width {
		return input.At(t.Name, rec.line, "%d cells, but the header on line %d has %d: "+
			"give every column a title, and quote a cell that holds the separator", filled, t.Line, width)
	}
	return nil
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

// isComment accepts "# text" and a lone "#text", but not a row named "#1".
// The fence of a table pasted from a page is one too.
func isComment(cells []string) bool {
	first := strings.TrimLeft(cells[0], " ")
	return strings.HasPrefix(first, "```") && extent(cells) == 1 ||
		strings.HasPrefix(first, "#") && (first == "#" || first[1] == ' ' || extent(cells) == 1)
}
