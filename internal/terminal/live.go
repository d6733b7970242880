package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
)

// Live is a block of lines at the bottom of a terminal that is redrawn in place. It draws
// only when asked, where a progress library's own ticker would draw during a timed run.
type Live struct {
	terminal *os.File
	height   int
}

// NewLive returns nil if w is not a terminal that can move its cursor.
func NewLive(w io.Writer) *Live {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &Live{terminal: file}
}

// Draw replaces the block. With no lines it erases it.
func (l *Live) Draw(lines ...string) {
	columns, rows, err := term.GetSize(int(l.terminal.Fd()))
	if err != nil || columns < 2 || rows < 2 {
		columns, rows = Width, len(lines)+1
	}
	var out strings.Builder
	if l.height > 0 {
		fmt.Fprintf(&out, "\r\x1b[%dA\x1b[J", l.height)
	}
	// A line that wraps or scrolls off could not be erased again.
	l.height = min(len(lines), rows-1)
	for _, line := range lines[:l.height] {
		out.WriteString(text.Trim(Printable(line), columns-1) + "\n")
	}
	fmt.Fprint(l.terminal, out.String())
}
