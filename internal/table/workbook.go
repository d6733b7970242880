package table

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/perfkit/perfkit/input"
)

// MaxCells bounds a table that is held whole, as a workbook's are.
const MaxCells = 10_000_000

// Sheet is the cells of one sheet of a workbook, as text.
type Sheet struct {
	Name string
	Rows [][]string
}

// decodeWorkbook is nil unless the program links the package input/xlsx.
var decodeWorkbook func(io.Reader) ([]Sheet, error)

// RegisterWorkbook sets the decoder of workbooks. It is called from an init function.
func RegisterWorkbook(decode func(io.Reader) ([]Sheet, error)) { decodeWorkbook = decode }

const (
	zipSignature = "PK\x03\x04"
	inWorkbook   = rune(0) // in place of a separator
)

// IsWorkbook reports whether data starts like an xlsx file.
func IsWorkbook(data []byte) bool { return bytes.HasPrefix(data, []byte(zipSignature)) }

// openWorkbook reads the first visible sheet that has a hinted column, or else the first that holds anything.
func openWorkbook(name string, r io.Reader, o opening) (*Table, error) {
	tables, err := openSheets(name, r, o)
	if err != nil {
		return nil, err
	}
	return tables[max(0, slices.IndexFunc(tables, func(t *Table) bool { return t.Find(o.hints...) != nil }))], nil
}

// openSheets passes over a sheet whose header is at fault, unless that leaves none with a hinted column.
func openSheets(name string, r io.Reader, o opening) (tables []*Table, err error) {
	if decodeWorkbook == nil {
		return nil, input.At(name, 0, "it is an xlsx workbook, which this program was built without: "+
			`save it as CSV, or add import _ "github.com/perfkit/perfkit/input/xlsx" to the program`)
	}
	sheets, err := decodeWorkbook(r)
	if err != nil {
		return nil, input.At(name, 0, "cannot read it as an xlsx workbook: %w", err)
	}
	sheets = slices.DeleteFunc(sheets, func(s Sheet) bool {
		return !slices.ContainsFunc(s.Rows, func(cells []string) bool { return extent(cells) > 0 })
	})
	if len(sheets) == 0 {
		return nil, input.At(name, 0, "the workbook is empty")
	}
	var fault error
	for _, s := range sheets {
		t := &Table{Name: name, next: s.source()}
		if err := t.start(inWorkbook, o); err != nil {
			fault = cmp.Or(fault, err)
			continue
		}
		t.Sheet, tables = s.Name, append(tables, t)
		for _, other := range sheets {
			if other.Name != s.Name {
				t.UnreadSheets = append(t.UnreadSheets, other.Name)
			}
		}
	}
	if fault != nil && !slices.ContainsFunc(tables, func(t *Table) bool { return t.Find(o.hints...) != nil }) {
		return nil, fault
	}
	return tables, nil
}

func (s Sheet) source() source {
	line := 0
	return func() (record, error) {
		if line == len(s.Rows) {
			return record{}, io.EOF
		}
		line++
		return record{line: line, cells: s.Rows[line-1]}, nil
	}
}
