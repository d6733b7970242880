// Package text writes results for people: as lines and tables for a terminal, or as Markdown.
package text

import (
	"fmt"
	"io"
	"strconv"

	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

// say writes a line that may hold users' text, wrapped to the terminal's width.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, terminal.Wrap(fmt.Sprintf(format, args...)))
}

// counted returns "1 size" or "3 sizes".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// perMillion gives the cost of one call as that of a million, which has fewer zeros.
func perMillion(usd float64) string { return units.Dollars(usd * 1e6) }
