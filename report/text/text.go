// Package text writes results for people: as lines and tables for a terminal, or as Markdown.
package text

import (
	"fmt"
	"io"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
)

var (
	counted    = words.Count
	perMillion = words.PerMillion
)

// say writes a line that may hold users' text, wrapped to the terminal's width.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, terminal.Wrap(fmt.Sprintf(format, args...)))
}

func sizeSpan(lowest, highest int64) string {
	if lowest == highest {
		return units.Size(lowest)
	}
	return units.Size(lowest) + ".." + units.Size(highest)
}
