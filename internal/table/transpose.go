package table

import (
	"io"
	"slices"
)

// RowTitles reads the first column that holds anything as titles, for a table that may run sideways.
// It sees only the first thousand rows, and must be called before they are read.
func (t *Table) RowTitles() (first *Column, titles []*Column) {
	for _, first = range t.Columns {
		for i, rec := range t.head {
			if title := (Row{cells: rec.cells}).Text(first); title != "" {
				titles = append(titles, NewColumn(i+1, title))
			}
		}
		if titles != nil {
			break
		}
	}
	return first, titles
}

// Transpose reads the whole table and returns it with rows for columns. Its header is the given column,
// and columns with no title are left out. A fault in a cell still names the cell's own line.
func (t *Table) Transpose(header *Column) (*Table, error) {
	kept := slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return c.Index == header.Index || c.Title == "" })
	turned := &Table{
		Name: t.Name, Line: t.Line, Caption: t.Caption, numbers: t.numbers, header: []string{t.header[header.Index]}, lines: []int{t.Line},
		next: func() (record, error) { return record{}, io.EOF },
	}
	for _, c := range kept {
		turned.head = append(turned.head, record{t.Line, []string{t.header[c.Index]}})
	}
	err := t.Each(func(row Row) error {
		if len(turned.header) == MaxColumns {
			return row.Errorf("a table that runs sideways has at most %d rows", MaxColumns)
		}
		if at := slices.Index(turned.header, row.cell(header)); at >= 0 && row.Text(header) != "" {
			return row.Errorf("%q is already on line %d", row.Text(header), turned.lines[at])
		}
		turned.header, turned.lines = append(turned.header, row.cell(header)), append(turned.lines, row.Line)
		for i, c := range kept {
			turned.head[i].cells = append(turned.head[i].cells, row.cell(c))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return turned, turned.nameColumns()
}
