package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// flagsFirst moves a command's flags ahead of its arguments, because the CLI
// library stops reading flags at the first argument. A "--" and all after it
// stay at the end of the arguments. Unknown commands and flags are named here,
// with a suggestion.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	at := 1 + slices.IndexFunc(args[1:], func(word string) bool { return !isFlag(word) })
	if at == 0 {
		return args, nil
	}
	if args[at] == "help" {
		if at+1 == len(args) {
			return args, nil
		}
		return flagsFirst(app, []string{args[0], args[at+1], "--help"})
	}
	command := app.Command(args[at])
	if command == nil {
		return nil, input.Unknown("command", args[at], commandNames(app))
	}
	flags, positional := []string{args[0], args[at]}, []string{"--"}
	for words := slices.Concat(args[1:at], args[at+1:]); len(words) > 0; {
		if words[0] == "--" {
			return slices.Concat(flags, positional, words), nil
		}
		if !isFlag(words[0]) {
			positional, words = append(positional, words[0]), words[1:]
			continue
		}
		if words[0] == "--help" || words[0] == "-h" {
			return []string{args[0], args[at], "--help"}, nil
		}
		taken, rest, err := takeFlag(command, words)
		if err != nil {
			return nil, err
		}
		flags, words = append(flags, taken...), rest
	}
	return append(flags, positional...), nil
}

func commandNames(app *cli.App) (names []string) {
	for _, command := range app.Commands {
		names = append(names, command.Name)
	}
	return names
}

func flagNames(command *cli.Command) (names []string) {
	for _, flag := range command.VisibleFlags() {
		names = append(names, "--"+flag.Names()[0])
	}
	return names
}

func isSize(word string) bool {
	_, err := units.ParseSizeList(word)
	return err == nil
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// takeFlag splits off the flag that starts words, with its values, under the flag's first name.
func takeFlag(command *cli.Command, words []string) (taken, rest []string, err error) {
	name, value, hasValue := strings.Cut(strings.TrimLeft(words[0], "-"), "=")
	at := slices.IndexFunc(command.Flags, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) })
	if at < 0 {
		return nil, nil, input.Unknown("flag", "--"+name, flagNames(command))
	}
	flag, rest := "--"+command.Flags[at].Names()[0], words[1:]
	if !hasValue {
		if described, ok := command.Flags[at].(cli.DocGenerationFlag); !ok || !described.TakesValue() {
			return []string{flag}, rest, nil
		}
		if len(rest) == 0 {
			return nil, nil, input.Errorf("%s needs a value", words[0])
		}
		value, rest = rest[0], rest[1:]
	}
	taken = []string{flag + "=" + value}
	_, isList := command.Flags[at].(*cli.StringSliceFlag)
	for isList && (name == sizeFlagName || name == concurrencyFlagName) && len(rest) > 0 && isSize(rest[0]) {
		taken, rest = append(taken, flag+"="+rest[0]), rest[1:]
	}
	return taken, rest, nil
}

// oneArgument returns the command's only argument, or fallback when it has none.
func oneArgument(c *cli.Context, fallback string) (string, error) {
	args := arguments(c, fallback)
	if len(args) > 1 {
		return "", input.Errorf("%s takes one argument, and got %d: %s", c.Command.Name, len(args), strings.Join(args, " "))
	}
	return args[0], nil
}

// arguments returns the command's arguments, or fallback when it has none.
func arguments(c *cli.Context, fallback ...string) []string {
	args := slices.DeleteFunc(c.Args().Slice(), func(word string) bool { return word == "--" })
	if len(args) == 0 {
		return fallback
	}
	return args
}
