package table

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/perfkit/perfkit/input"
)

// Limits of an xlsx file.
const (
	MaxWorkbookBytes = 256 << 20 // once unzipped
	MaxWorkbookCells = 10_000_000
)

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
	sheets, err := readSheets(r)
	if err != nil {
		return nil, input.At(name, 0, "cannot read it as an xlsx workbook: %w", err)
	}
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
		t.Sheet, tables = s.name, append(tables, t)
		for _, other := range sheets {
			if other.name != s.name {
				t.UnreadSheets = append(t.UnreadSheets, other.name)
			}
		}
	}
	if fault != nil && !slices.ContainsFunc(tables, func(t *Table) bool { return t.Find(o.hints...) != nil }) {
		return nil, fault
	}
	return tables, nil
}

type sheet struct {
	name string
	rows [][]string
}

func (s sheet) source() source {
	line := 0
	return func() (record, error) {
		if line == len(s.rows) {
			return record{}, io.EOF
		}
		line++
		return record{line: line, cells: s.rows[line-1]}, nil
	}
}

func readSheets(r io.Reader) (sheets []sheet, err error) {
	defer func() {
		if fault := recover(); fault != nil { // the library indexes by what the file says
			err = fmt.Errorf("it is damaged (%v)", fault)
		}
	}()
	book, err := excelize.OpenReader(r, excelize.Options{UnzipSizeLimit: MaxWorkbookBytes, UnzipXMLSizeLimit: MaxWorkbookBytes})
	if err != nil {
		return nil, err
	}
	defer book.Close()
	cellsLeft := MaxWorkbookCells
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		rows, err := readRows(book, name, &cellsLeft)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(rows, func(cells []string) bool { return extent(cells) > 0 }) {
			continue
		}
		merged, err := book.GetMergeCells(name, true)
		if err != nil {
			return nil, err
		}
		showUnits(book, name, rows)
		fillMerged(rows, merged)
		showUncalculated(book, name, rows)
		sheets = append(sheets, sheet{name, rows})
	}
	return sheets, nil
}

func readRows(book *excelize.File, name string, cellsLeft *int) (rows [][]string, err error) {
	stream, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	for stream.Next() {
		cells, err := stream.Columns(excelize.Options{RawCellValue: true}) // a cell shown as 0.00 may hold 0.0012
		if err != nil {
			return nil, err
		}
		if *cellsLeft -= 1 + len(cells); *cellsLeft < 0 {
			return nil, fmt.Errorf("it has more cells than the limit of %d", MaxWorkbookCells)
		}
		rows = append(rows, cells)
	}
	return rows, stream.Error()
}

// showUncalculated puts a formula in its cell when a script saved it without a result, so that it is not taken for a blank.
// Scripts save all formulas so, which makes the first blanks enough to try.
func showUncalculated(book *excelize.File, name string, rows [][]string) {
	tries := 1000
	for y, cells := range rows {
		for x := 0; x < len(cells) && tries > 0; x++ {
			if cells[x] != "" {
				continue
			}
			tries--
			place, _ := excelize.CoordinatesToCellName(x+1, y+1)
			formula, _ := book.GetCellFormula(name, place)
			if kind, _ := book.GetCellType(name, place); formula != "" && kind != excelize.CellTypeFormula { // that kind gave ""
				cells[x] = "=" + formula
			}
		}
	}
}

// fillMerged repeats a cell that is merged downwards, such as a name beside its rows.
func fillMerged(rows [][]string, merged []excelize.MergeCell) {
	for _, area := range merged {
		column, top, _ := excelize.CellNameToCoordinates(area.GetStartAxis())
		_, bottom, _ := excelize.CellNameToCoordinates(area.GetEndAxis())
		for row := top; row < min(bottom, len(rows)); row++ {
			if column <= min(len(rows[top-1]), len(rows[row])) {
				rows[row][column-1] = rows[top-1][column-1]
			}
		}
	}
}
