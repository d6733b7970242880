package table

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
)

// markdownRule is the line of dashes below a Markdown table's header.
var markdownRule = lazy.Regexp(`(?m)^[ \t]*\|?(?: *:?-+:? *[|+])+ *:?-+:? *\|?[ \t]*\r?$`)

// isMarkdown looks for that line, but not inside a quoted cell of CSV, which may hold a program's output.
func isMarkdown(sample []byte) bool {
	at := markdownRule().FindIndex(sample[:min(len(sample), 16<<10)])
	return at != nil && bytes.Count(sample[:at[0]], []byte{'"'})%2 == 0 && bytes.Contains(sample[:at[0]], []byte{'|'})
}

// markdownSource reads the rows of a page's tables. Every other line of the page is a comment.
func markdownSource(name string, r io.Reader) source {
	lines, number := bufio.NewScanner(r), 0
	lines.Buffer(nil, MaxLineBytes)
	return func() (record, error) {
		for lines.Scan() {
			number++
			switch line := strings.TrimSpace(lines.Text()); {
			case line == "" || markdownRule().MatchString(line):
			case !strings.Contains(line, "|"):
				return record{line: number, cells: []string{"# " + strings.Trim(line, "#*: ")}}, nil
			default:
				return record{line: number, cells: markdownCells(line)}, nil
			}
		}
		if err := lines.Err(); err != nil {
			return record{}, input.At(name, number+1, "%w", err)
		}
		return record{}, io.EOF
	}
}

func markdownCells(line string) []string {
	const escapedBar = "\x00"
	cells := strings.Split(strings.TrimPrefix(strings.ReplaceAll(line, `\|`, escapedBar), "|"), "|")
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		for _, mark := range []string{"**", "*", "`"} {
			if len(cell) > 2*len(mark) && strings.HasPrefix(cell, mark) && strings.HasSuffix(cell, mark) {
				cell = cell[len(mark) : len(cell)-len(mark)]
			}
		}
		cells[i] = strings.ReplaceAll(cell, escapedBar, "|")
	}
	return cells
}
