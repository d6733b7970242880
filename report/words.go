package report

import (
	"slices"
	"strconv"

	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
)

// count gives "1 run" or "12,500 runs".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

func grouped[T int | int64](n T) string {
	text := strconv.FormatInt(int64(n), 10)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

var listed = words.Listed

// sizeText prints a size as [units.Size] does, with commas in a long number.
func sizeText(size int64) string {
	if text := units.Size(size); len(text) < 5 || text != strconv.FormatInt(size, 10) {
		return text
	}
	return grouped(size)
}

func sizeRange(lowest, highest int64) string {
	if lowest == highest {
		return sizeText(lowest)
	}
	return sizeText(lowest) + " to " + sizeText(highest)
}

func times(ratio float64) string { return units.Amount(ratio) + "×" }

var perSecond = words.Rate

// unlessZero formats a value that is unknown when it is zero.
func unlessZero[T comparable](value T, format func(T) string) string {
	var zero T
	if value == zero {
		return ""
	}
	return format(value)
}

// fact is a headline figure.
type fact struct{ Value, Label string }

// table has a row for each target or segment, and leaves out the columns that no row fills.
type table struct {
	Header []cell
	Rows   []row
}

type row struct {
	Target *target // nil for a row that stays when targets are hidden
	Cells  []cell
}

type cell struct {
	Heading string
	Text    string
	Kind    cellKind
}

// cellKind is a class of the style sheet.
type cellKind string

const (
	prose      cellKind = "prose"
	number     cellKind = "number"
	code       cellKind = "code"
	targetName cellKind = "name"
)

// newTable takes rows that all have the same headings.
func newTable(rows []row) *table {
	if len(rows) == 0 {
		return nil
	}
	t := &table{Rows: make([]row, len(rows))}
	for column, first := range rows[0].Cells {
		if !slices.ContainsFunc(rows, func(r row) bool { return r.Cells[column].Text != "" }) {
			continue
		}
		t.Header = append(t.Header, first)
		for i, r := range rows {
			t.Rows[i] = row{r.Target, append(t.Rows[i].Cells, r.Cells[column])}
		}
	}
	return t
}
