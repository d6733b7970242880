package terminal

import (
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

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
