package table

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/perfkit/perfkit/internal/input"
)

// MaxWorkbookBytes limits an xlsx file once unzipped.
const MaxWorkbookBytes = 256 << 20

const zipSignature = "PK\x03\x04"

// IsWorkbook reports whether data starts like an xlsx file.
func IsWorkbook(data []byte) bool { return bytes.HasPrefix(data, []byte(zipSignature)) }

// openWorkbook reads the first visible sheet that has a hinted column, or else the first that holds anything.
func openWorkbook(name string, r io.Reader, hints []string) (*Table, error) {
	sheets, err := readSheets(r)
	if err != nil {
		return nil, input.At(name, 0, "cannot read it as an xlsx workbook: %w", err)
	}
	if len(sheets) == 0 {
		return nil, input.At(name, 0, "the workbook is empty")
	}
	chosen := max(0, slices.IndexFunc(sheets, func(s sheet) bool {
		t, err := start(name, s.source(), decimalPoint, hints)
		return err == nil && t.Find(hints...) != nil
	}))
	t, err := start(name, sheets[chosen].source(), decimalPoint, hints)
	if err != nil {
		return nil, err
	}
	for _, other := range slices.Delete(sheets, chosen, chosen+1) {
		t.UnreadSheets = append(t.UnreadSheets, other.name)
	}
	if t.mark == decimalComma {
		t.mark = decimalUnknown // text cells have commas, but number cells are stored with a point
	}
	return t, nil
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
		return record{line, s.rows[line-1]}, nil
	}
}

func readSheets(r io.Reader) (sheets []sheet, err error) {
	defer func() {
		if fault := recover(); fault != nil { // the library indexes by what the file says
			err = fmt.Errorf("it is damaged (%v)", fault)
		}
	}()
	// Raw values, because a cell shown as 0.00 may hold 0.0012.
	book, err := excelize.OpenReader(r, excelize.Options{
		RawCellValue: true, UnzipSizeLimit: MaxWorkbookBytes, UnzipXMLSizeLimit: MaxWorkbookBytes,
	})
	if err != nil {
		return nil, err
	}
	defer book.Close()
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		rows, err := book.GetRows(name)
		if err != nil {
			return nil, err
		}
		if len(rows) == 0 {
			continue
		}
		merged, err := book.GetMergeCells(name, true)
		if err != nil {
			return nil, err
		}
		fillMerged(rows, merged)
		sheets = append(sheets, sheet{name, rows})
	}
	return sheets, nil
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
