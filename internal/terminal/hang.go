package terminal

import (
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

// Hang returns label followed by s, whose further lines are indented to start under its first.
func Hang(label, s string) string {
	indent := strings.Repeat(" ", text.StringWidth(label))
	return label + strings.TrimPrefix(Wrap(indent+strings.ReplaceAll(s, "\n", " ")), indent)
}
