package table

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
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
	names := list.Map(sheets, func(s Sheet) string { return s.Name })
	for _, s := range sheets {
		rows := make([]record, len(s.Rows))
		for i, cells := range s.Rows {
			rows[i] = record{line: i + 1, cells: cells}
		}
		t := &Table{Name: name, Sheet: s.Name, next: records(rows, noRecords)}
		if err := t.start(inWorkbook, o); err != nil {
			fault = cmp.Or(fault, err)
			continue
		}
		t.UnreadSheets = list.Where(names, func(other string) bool { return other != s.Name })
		tables = append(tables, t)
	}
	if fault != nil && !slices.ContainsFunc(tables, o.expects) {
		return nil, fault
	}
	return tables, nil
}
