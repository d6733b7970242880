package table

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
)

// Writer writes CSV in which names stay text. A cell that a spreadsheet would take for a formula,
// or this package for a comment, padding or a decimal comma, gets an apostrophe in front, which [Row.Text] takes off.
type Writer struct {
	csv *csv.Writer
	row []string
}

// NewWriter returns a Writer on w. Call [Writer.Flush] at the end.
func NewWriter(w io.Writer) *Writer { return &Writer{csv: csv.NewWriter(w)} }

// Write adds a row. A failure to write is reported by [Writer.Flush].
func (w *Writer) Write(cells ...string) {
	w.row = w.row[:0]
	for _, cell := range cells {
		w.row = append(w.row, Exact(cell))
	}
	_ = w.csv.Write(w.row)
}

// Flush writes what is buffered and returns the first error met.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

// Float prints a number with the fewest digits that read back exactly.
func Float(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }

// Exact returns the cell that [Row.Text] reads as exactly the given text.
func Exact(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

func needsGuard(cell string) bool {
	cell = strings.TrimLeft(cell, "'") // a name that looks guarded is guarded again
	if cell == "" {
		return false
	}
	switch cell[0] {
	case '=', '@', '#':
		return true
	case '+', '-':
		_, err := strconv.ParseFloat(cell, 64)
		return err != nil || strings.Trim(cell, "0123456789.e+-") != ""
	}
	if strings.Contains(cell, ",") || strings.Count(cell, ".") > 1 {
		if _, comma := cellReadings(cell); comma != "" {
			return true // a name such as 0,1 would put the file's decimal mark in doubt
		}
	}
	return len(strings.TrimSpace(cell)) != len(cell)
}

func cellText(cell string) string {
	if guarded := strings.TrimLeft(cell, " "); strings.HasPrefix(guarded, "'") && needsGuard(guarded) {
		return guarded[1:]
	}
	return strings.TrimSpace(cell)
}
