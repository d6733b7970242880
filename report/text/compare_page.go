package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/terminal"
)

type terminalPage struct{ w io.Writer }

func (p terminalPage) headline(text string)    { say(p.w, "%s", text) }
func (p terminalPage) line(text string)        { say(p.w, "\n%s", text) }
func (p terminalPage) name(text string) string { return text }

func (p terminalPage) table(rows [][]string) error {
	t := terminal.NewTable(rows[0]...)
	for _, row := range rows[1:] {
		t.Add(row...)
	}
	fmt.Fprintln(p.w)
	return t.Write(p.w)
}

type markdownPage struct{ w io.Writer }

func (p markdownPage) headline(text string) { fmt.Fprintf(p.w, "**%s**\n", text) }
func (p markdownPage) line(text string)     { fmt.Fprintf(p.w, "\n%s\n", text) }

// name returns a code span, the one place where Markdown makes no link, mention, emoji or HTML.
func (p markdownPage) name(text string) string {
	text = cmp.Or(strings.ReplaceAll(terminal.Printable(text), "\n", " "), " ")
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func (p markdownPage) table(rows [][]string) error {
	// Parsers disagree on whether a backslash before an escaped bar undoes the escape, so a space parts them.
	bars := strings.NewReplacer(`\|`, `\ \|`, `|`, `\|`)
	var out strings.Builder
	for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		for _, cell := range row {
			out.WriteString("| " + bars.Replace(cell) + " ")
		}
		out.WriteString("|\n")
	}
	_, err := fmt.Fprint(p.w, "\n", out.String())
	return err
}
