package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/input"
)

// This file holds --column, says how each table was read, and turns a doubt about one into flags.

const columnFlagName = "column"

type guideKey struct{}

// readsTables gives a command --column, with an example for its help.
func readsTables(example string, command *cli.Command) *cli.Command {
	command.Flags = append(command.Flags,
		listFlag(columnFlagName, "say what a table's column holds: `ROLE=TITLE`, as in "+example))
	action := command.Action
	command.Action = func(c *cli.Context) error {
		guide, err := newGuide(c)
		if err != nil {
			return err
		}
		c.Context = context.WithValue(c.Context, guideKey{}, guide)
		if err := action(c); err != nil {
			return withAdvice(err)
		}
		return checkColumns(c)
	}
	return command
}

// guideOf returns nil in a command that does not take --column.
func guideOf(c *cli.Context) *perfkit.Guide {
	guide, _ := c.Context.Value(guideKey{}).(*perfkit.Guide)
	return guide
}

// checkColumns refuses a --column that fitted no table. A command calls it once it has read them all.
func checkColumns(c *cli.Context) error {
	if err := guideOf(c).Unmet(); err != nil {
		return input.Errorf("--column %w", err)
	}
	return nil
}

func newGuide(c *cli.Context) (*perfkit.Guide, error) {
	guide, told := &perfkit.Guide{Several: c.IsSet(columnFlagName) && tablesToRead(c) > 1}, map[string]bool{}
	for _, text := range c.StringSlice(columnFlagName) {
		role, title, _ := strings.Cut(text, "=")
		choice := perfkit.Choice{Role: strings.TrimSpace(role), Title: strings.TrimSpace(title)}
		if choice.Role == "" || choice.Title == "" {
			return nil, input.Errorf("--column: %q is not ROLE=TITLE, as in size=Tokens or size=2", text)
		}
		guide.Choices = append(guide.Choices, choice)
	}
	guide.Tell = func(reading perfkit.Reading) {
		line := fmt.Sprintf("Read %s with %s.", reading.File, reading)
		if told[line] { // a trace is read once for each policy
			return
		}
		told[line] = true
		if !reading.Plain {
			note(c, "%s", line)
		}
		for _, warning := range reading.Warnings {
			warn(c, "%s: %s", reading.File, warning)
		}
	}
	return guide, nil
}

// tablesToRead counts the tables that the command line may lead to.
func tablesToRead(c *cli.Context) int {
	count := len(slices.DeleteFunc(arguments(c), func(path string) bool {
		kind := perfkit.KindOf(path)
		return kind == perfkit.Models || kind == perfkit.Plan
	}))
	switch name := c.Command.Name; {
	case name == "fleet" || name == "report": // they find further files by themselves
		return count + 2
	case len(arguments(c)) == 0 && slices.Contains([]string{"heet", "schedule", "simulate"}, name):
		count++
	}
	for _, name := range []string{
		"trace", "prices", "calibrate", "runs", "clusters", "stddev", "workload", "input", "mix",
	} {
		if isFile(c.String(name)) {
			count++
		}
	}
	return count
}

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// withAdvice adds to a doubt about a table the flags for each way to read it.
func withAdvice(err error) error {
	doubt, ok := errors.AsType[*perfkit.Doubt](err)
	if !ok || len(doubt.Alternatives) == 0 {
		return err
	}
	advice := "\nAdd one of these:"
	if len(doubt.Alternatives) == 1 {
		advice = "\nAdd:"
	}
	for _, alternative := range doubt.Alternatives {
		var words []string
		for _, choice := range alternative.Choices {
			words = append(words, "--"+columnFlagName, shellWord(choice.String()))
		}
		if alternative.Unit != "" {
			words = append(words, "--unit", alternative.Unit)
		}
		if alternative.Params != nil {
			words = append(words, "--params", shellWord(strings.Join(alternative.Params, ",")))
		}
		advice += "\n  " + strings.Join(words, " ") + "   # " + alternative.Meaning
	}
	return fmt.Errorf("%w%s", err, advice)
}
