// Package xlsx lets every reader of tables in perfkit read Excel workbooks too. Import it for that effect alone:
//
//	import _ "github.com/perfkit/perfkit/input/xlsx"
//
// It stands apart so that a program which reads no workbooks does not link their decoder.
// The packages perfkit and datasets/formats import it already.
package xlsx

import (
	"fmt"
	"io"

	"github.com/xuri/excelize/v2"

	"github.com/perfkit/perfkit/internal/table"
)

// maxBytes bounds a workbook once it is unzipped.
const maxBytes = 256 << 20

func init() { table.RegisterWorkbook(decode) }

// decode returns the visible sheets.
func decode(r io.Reader) (sheets []table.Sheet, err error) {
	defer func() {
		if fault := recover(); fault != nil { // the library indexes by what the file says
			err = fmt.Errorf("it is damaged (%v)", fault)
		}
	}()
	book, err := excelize.OpenReader(r, excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: maxBytes})
	if err != nil {
		return nil, err
	}
	defer book.Close()
	cellsLeft := table.MaxCells
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		rows, err := readRows(book, name, &cellsLeft)
		if err != nil {
			return nil, err
		}
		merged, err := book.GetMergeCells(name, true)
		if err != nil {
			return nil, err
		}
		showUnits(book, name, rows)
		fillMerged(rows, merged)
		showUncalculated(book, name, rows)
		sheets = append(sheets, table.Sheet{Name: name, Rows: rows})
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
		*cellsLeft -= 1 + len(cells)
		if *cellsLeft < 0 {
			return nil, fmt.Errorf("it has more cells than the limit of %d", table.MaxCells)
		}
		rows = append(rows, cells)
	}
	return rows, stream.Error()
}

// showUncalculated puts a formula in its cell when a script saved it without a result, so that it is not taken
// for a blank. Scripts save all formulas so, which makes the first blanks enough to try.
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
			kind, _ := book.GetCellType(name, place)
			if formula != "" && kind != excelize.CellTypeFormula { // a formula of that kind has the result ""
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
