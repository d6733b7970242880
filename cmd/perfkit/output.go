package main

import (
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/internal/terminal"
)

// outputFlags are added to every command.
func outputFlags() []cli.Flag {
	return []cli.Flag{
		boolFlag("json", "print the result as one JSON document"),
		&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print no progress or hints"},
	}
}

// printResult writes document to stdout under --json, and calls forPeople otherwise.
func printResult(c *cli.Context, document any, forPeople func(io.Writer) error) error {
	if c.Bool("json") {
		return store.EncodeJSON(c.App.Writer, document)
	}
	return forPeople(c.App.Writer)
}

// say prints a line that may hold users' text, wrapped to the terminal's width.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, terminal.Wrap(fmt.Sprintf(format, args...)))
}

// warn prints what was seen, its likely cause and what to try, even under --quiet.
func warn(c *cli.Context, format string, args ...any) {
	say(c.App.ErrWriter, "warning: %s", withFlags(fmt.Sprintf(format, args...)))
}

// note prints a line of progress or advice, unless --quiet is set.
func note(c *cli.Context, format string, args ...any) {
	say(notes(c), "%s", withFlags(fmt.Sprintf(format, args...)))
}

func notes(c *cli.Context) io.Writer {
	if c.Bool("quiet") {
		return io.Discard
	}
	return c.App.ErrWriter
}

// wrote ends a command by naming its file, if it has one, and the natural next command.
func wrote(c *cli.Context, path, next string) {
	if path != "" {
		note(c, "Wrote %s", path)
	}
	if next != "" {
		fmt.Fprintln(notes(c), "Next:", terminal.Printable(next)) // unwrapped, to be pasted
	}
}

// shellWord quotes text for a command that the user may paste.
func shellWord(text string) string { return harness.JoinCommand([]string{text}) }
