package formats

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/table"
	"github.com/perfkit/perfkit/internal/units"
)

const toolSeparators = ",;\t|"

// toolRow is a row of a table whose titles a tool has fixed.
type toolRow struct {
	table.Row
	columns []*table.Column
}

// column returns the column with this whole title, or nil.
func (r toolRow) column(title string) *table.Column {
	for _, column := range r.columns {
		if strings.EqualFold(column.Title, title) {
			return column
		}
	}
	return nil
}

func (r toolRow) text(title string) string { return r.Text(r.column(title)) }

// figure reads a number, or 0 from a cell that holds none.
func (r toolRow) figure(column *table.Column) (float64, error) {
	if column != nil && r.Blank(column) {
		return 0, nil
	}
	return r.Number(column)
}

// timeUnit reads a column of units. The tools that have one wrote nanoseconds before they had it.
func (r toolRow) timeUnit(title string) (float64, error) {
	if r.column(title) == nil {
		return 1e-9, nil
	}
	unit, err := units.ParseTimeUnit(r.text(title))
	if err != nil {
		return 0, r.Errorf("%w", err)
	}
	return unit, nil
}

// eachToolRow visits the rows under every line that is a header with these titles, as CSV or Markdown.
// Tools print other things around their tables, and people append one run to another.
func (r *reading) eachToolRow(data []byte, titles lineSign, visit func(toolRow) error) error {
	if !bytes.Contains(data, []byte("\n")) { // Excel's "CSV (Macintosh)"
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	var section, separator []byte
	var start, width int
	flush := func() error {
		if section == nil {
			return nil
		}
		known := len(r.series)
		t, err := table.Read(r.Path, section)
		if err == nil {
			err = t.Each(func(row table.Row) error { return visit(toolRow{row, t.Columns}) })
		}
		for i := range r.series[known:] {
			r.series[known+i].line += start - 1
		}
		return linesDown(err, start-1)
	}
	for number, line := range numberedLines(data) {
		switch cells := plainRow(line); {
		case titles.matches(line):
			if err := flush(); err != nil {
				return err
			}
			at := max(0, bytes.IndexAny(cells, toolSeparators))
			section, start, separator = slices.Clone(cells), number, cells[at:at+1]
			width = bytes.Count(cells, separator)
		case section == nil:
			continue
		case len(bytes.Trim(cells, "-:|,;\t ")) == 0:
		case separator[0] == '|' && bytes.Count(line, separator) < width:
		case 2*bytes.Count(cells, separator) < width:
			r.warnOfLine(number)
		default:
			section = append(section, cells...)
		}
		section = append(section, '\n')
	}
	return flush()
}

// plainRow drops the borders and the emphasis of a row of Markdown, which may be quoted or in a comment.
func plainRow(line []byte) []byte {
	if row := bytes.TrimSpace(line); bytes.HasSuffix(row, []byte("|")) {
		row = bytes.TrimPrefix(bytes.TrimLeft(row[:len(row)-1], "/> "), []byte("|"))
		return bytes.ReplaceAll(bytes.ReplaceAll(row, []byte("**"), nil), []byte(`"`), []byte("'"))
	}
	return line
}

// chooseMetric returns the one of a tool's times that Options.Metric names, or else the first.
// A tool's other figures, such as its rates, are never among them.
func (r *reading) chooseMetric(times ...string) (string, error) {
	asked := cmp.Or(r.opts.Metric, times[0])
	if at := slices.IndexFunc(times, func(name string) bool { return strings.EqualFold(name, asked) }); at >= 0 {
		return times[at], nil
	}
	if r.merging { // it may be meant for another file
		return times[0], nil
	}
	return "", r.errorf(0, `Options.Metric=%s is not a time that %s reports here: leave it out, or name one of "%s"`,
		asked, r.Format, strings.Join(times, `", "`))
}
