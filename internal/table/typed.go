package table

import (
	"cmp"

	"github.com/perfkit/perfkit/input"
)

// Field is a column of a file that stores its type, as Parquet does.
type Field struct {
	Index     int // in the file
	Title     string
	Holds     Quantity // Names, Numbers, Dates or Times
	Fractions bool     // its numbers need not be whole
	Unit      string   // of Times; it goes before any in the title
}

// Describe returns a table with no rows, for giving roles to columns that are read in another way.
func (g *Guide) Describe(name string, fields []Field) *Table {
	t := &Table{Name: name, guide: g, next: noRecords}
	for _, field := range fields {
		c := NewColumn(field.Index, field.Title)
		c.cells = cellFacts{quantity: field.Holds, filled: true, text: field.Holds == Names, fractions: field.Fractions}
		c.Unit = cmp.Or(field.Unit, c.Unit)
		t.Columns = append(t.Columns, c)
	}
	t.describe()
	return t
}

// FromCells returns a table of rows that are already split, and whose numbers have a decimal point.
// A line in its messages is a row counted from 2, as it would be in CSV.
func (g *Guide) FromCells(name string, header []string, rows [][]string) (*Table, error) {
	if len(header) == 0 || len(header) > MaxColumns {
		return nil, input.At(name, 0, "%d columns are not from 1 to the limit of %d", len(header), MaxColumns)
	}
	t := &Table{
		Name: name, Line: 1, guide: g, header: header, headerless: true, whole: true, next: noRecords,
		numbers: notation{decimal: '.', shown: true},
	}
	for i, cells := range rows {
		t.head = append(t.head, record{line: i + 2, cells: cells})
	}
	return t, t.nameColumns()
}
