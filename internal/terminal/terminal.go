// Package terminal lays out text for a person: tables, and progress that redraws in place.
package terminal

import (
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"github.com/perfkit/perfkit/internal/list"
)

// Width is the most columns that a line of output takes. See [FitTo].
var Width = 100

// FitTo lowers [Width] to that of a narrower terminal. A program calls it once, before it prints.
func FitTo(output *os.File) {
	const narrowest = 50 // below this, wrapping would leave a word on each line
	if columns, _, err := term.GetSize(int(output.Fd())); err == nil && columns > 0 {
		Width = min(Width, max(columns, narrowest))
	}
}

const columnGap = "  "

// Table is a header and rows of text. Columns of numbers align right, and the
// widest columns wrap until the table fits in [Width].
type Table struct {
	rows [][]string
}

// NewTable starts a table with the given header.
func NewTable(header ...string) *Table {
	return &Table{rows: [][]string{list.Map(header, Printable)}}
}

// Add appends a row of at most as many cells as the header has.
func (t *Table) Add(cells ...string) { t.rows = append(t.rows, list.Map(cells, Printable)) }

// Write prints the table.
func (t *Table) Write(w io.Writer) error {
	widths, aligns := t.layout()
	var out strings.Builder
	for _, row := range t.rows {
		lines, height := make([][]string, len(widths)), 1
		for i, cell := range row {
			if text.StringWidth(cell) > widths[i] {
				cell = text.WrapSoft(cell, widths[i])
			}
			lines[i] = strings.Split(cell, "\n")
			height = max(height, len(lines[i]))
		}
		for line := range height {
			cells := make([]string, len(widths))
			for i := range cells {
				if line < len(lines[i]) {
					cells[i] = strings.TrimRight(lines[i][line], " ")
				}
				cells[i] = aligns[i].Apply(cells[i], widths[i])
			}
			out.WriteString(strings.TrimRight(strings.Join(cells, columnGap), " ") + "\n")
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (t *Table) layout() ([]int, []text.Align) {
	widths := make([]int, len(t.rows[0]))
	aligns := slices.Repeat([]text.Align{text.AlignRight}, len(widths))
	total := len(columnGap) * (len(widths) - 1)
	for r, row := range t.rows {
		for i, cell := range row {
			grow := max(0, min(text.StringWidth(cell), Width)-widths[i])
			widths[i], total = widths[i]+grow, total+grow
			if r > 0 && !isNumber(cell) {
				aligns[i] = text.AlignLeft
			}
		}
	}
	const narrowest = 12 // wrapping below this would split numbers
	for ; total > Width && slices.Max(widths) > narrowest; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths, aligns
}

// isNumber accepts a figure with a sign or unit, such as "+2.5 ms", and a blank.
func isNumber(cell string) bool {
	cell = strings.TrimLeft(cell, "+-±$~<>")
	return cell == "" || unicode.IsDigit(rune(cell[0])) && strings.Count(cell, " ") <= 1
}

// Printable replaces control characters, so that text from a file cannot drive the terminal.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
			return r
		case r == '\t':
			return ' '
		case unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Wrap makes s [Printable] and breaks its long lines between words, keeping each line's indent.
// A word longer than [Width], such as a path, stays whole.
func Wrap(s string) string {
	var lines []string
	for line := range strings.SplitSeq(Printable(s), "\n") {
		if text.StringWidth(line) <= Width {
			lines = append(lines, line)
			continue
		}
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
		current := indent
		for word := range strings.FieldsSeq(line) {
			switch {
			case current == indent:
				current += word
			case text.StringWidth(current)+1+text.StringWidth(word) > Width:
				lines, current = append(lines, current), indent+word
			default:
				current += " " + word
			}
		}
		lines = append(lines, current)
	}
	return strings.Join(lines, "\n")
}

// Hang returns label followed by s, whose further lines are indented to start under its first.
func Hang(label, s string) string {
	indent := strings.Repeat(" ", text.StringWidth(label))
	return label + strings.TrimPrefix(Wrap(indent+strings.ReplaceAll(s, "\n", " ")), indent)
}
