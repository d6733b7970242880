// Package text writes results for people: as lines and tables for a terminal, or as Markdown.
package text

import (
	"fmt"
	"io"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/internal/words"
)

var (
	counted    = words.Count
	perMillion = words.PerMillion
	exactShare = words.ExactShare
	perHour    = words.PerHour
	onTime     = words.OnTime
)

// say writes a line that may hold users' text, wrapped to the terminal's width.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, terminal.Wrap(fmt.Sprintf(format, args...)))
}

// sayNotes writes each note with its topic in the margin.
func sayNotes(w io.Writer, notes []words.Note) {
	for _, note := range notes {
		fmt.Fprintln(w, terminal.Hang(fmt.Sprintf("%-11s", note.Topic), note.Text))
	}
}

// sizeSpan gives a range as a flag takes it, rounded inwards.
func sizeSpan(lowest, highest int64) string {
	from, to := units.RoundingLike(lowest, highest).Range(lowest, highest)
	if lowest == highest {
		return from
	}
	return from + ".." + to
}

// column is one of a table that has a row for each T.
type column[T any] struct {
	title string
	shown bool
	cell  func(T) string
}

func tableOf[T any](rows []T, columns []column[T]) *terminal.Table {
	columns = list.Where(columns, func(c column[T]) bool { return c.shown })
	t := terminal.NewTable(list.Map(columns, func(c column[T]) string { return c.title })...)
	for _, row := range rows {
		t.Add(list.Map(columns, func(c column[T]) string { return c.cell(row) })...)
	}
	return t
}
