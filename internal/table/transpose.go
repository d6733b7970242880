package table

import "slices"

// RowTitles reads the first column that holds anything as titles, for a table that may run sideways.
// It sees only the first thousand rows, and must be called before they are read.
func (t *Table) RowTitles() (first *Column, titles []*Column) {
	for _, first = range t.Columns {
		for i, rec := range t.head[:min(len(t.head), headRows)] {
			if title := (Row{cells: &rec.cells}).Text(first); title != "" {
				titles = append(titles, NewColumn(i+1, title))
			}
		}
		if titles != nil {
			break
		}
	}
	return first, titles
}

// Transpose reads the whole table and returns it with rows for columns. Its header is the given column, and its
// rows are the kept ones. A fault in a cell still names the cell's own line.
func (t *Table) Transpose(header *Column, kept []*Column) (*Table, error) {
	turned := &Table{
		Name: t.Name, Line: t.Line, Caption: t.Caption, guide: t.guide, numbers: t.numbers, whole: true,
		header: []string{t.header[header.Index]}, lines: []int{t.Line}, Labelled: t.Labelled,
		next: noRecords,
	}
	for _, c := range kept {
		title := t.header[c.Index]
		if c.stated != "" {
			title += " (" + c.stated + ")"
		}
		turned.head = append(turned.head, record{line: t.Line, cells: []string{title}})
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
