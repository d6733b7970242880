package table

import (
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
)

// repeatHeading matches what stands above the same table of another run.
var repeatHeading = lazy.Regexp(
	`(?i)^(run|rep|repeat|repetition|trial|round|attempt)\W*\d|\d{4}-\d\d-\d\d|\d:\d\d`)

// Headings returns the column that a table gets when it is several, each under its own heading, or nil.
func (t *Table) Headings() *Column {
	if !t.headed {
		return nil
	}
	return t.Columns[len(t.Columns)-1]
}

// headingOf returns the text of a comment or a lone cell, if it may name the table below it.
func headingOf(cells []string) string {
	if extent(cells) != 1 && !isComment(cells) {
		return ""
	}
	text := strings.Trim(strings.Join(cells, " "), "#`: \t")
	if repeatHeading().MatchString(text) {
		return ""
	}
	return text
}

// joinHeaded looks for the header again under another heading. If it is there, it reads the whole
// table and adds a column that holds each row's heading.
func (t *Table) joinHeaded() error {
	headingAt := func(i int) string {
		if i+1 < len(t.head) && len(t.header) > 1 && t.isHeader(t.head[i+1].cells) {
			return headingOf(t.head[i].cells)
		}
		return ""
	}
	differ := false
	for i := range t.head {
		differ = differ || headingAt(i) != "" && headingAt(i) != t.heading
	}
	if !differ || t.heading == "" {
		return nil
	}
	if err := t.readAhead(MaxCells / len(t.header)); err != nil {
		return err
	}
	if !t.whole {
		return t.Errorf("too many rows for a file of several tables: save each table as a file of its own")
	}
	heading, width := t.heading, len(t.header)
	var rows []record
	for i, rec := range t.head {
		if next := headingAt(i); next != "" {
			heading = next
		} else if !t.holdsNoData(rec.cells) {
			if err := t.checkWidth(rec, width); err != nil {
				return err
			}
			cells := make([]string, width+1)
			copy(cells, rec.cells)
			cells[width], rec.cells = heading, cells
			rows = append(rows, rec)
		}
	}
	t.head, t.header = rows, append(slices.Clone(t.header), "heading")
	t.headed = true
	return nil
}
