package main

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

const sizeFlagName = "size"

func outputFlag(fallback, usage string) cli.Flag {
	return &cli.StringFlag{Name: "output", Aliases: []string{"o"}, Value: fallback, Usage: usage, TakesFile: true}
}

func outputFileFlag(fallback string) cli.Flag { return outputFlag(fallback, "write to `FILE`") }

func percentileFlag() cli.Flag {
	return textFlag("percentile", "`P` percent of calls must meet the deadline (default: 95)")
}

func seedFlag() cli.Flag {
	return &cli.Uint64Flag{Name: "seed", Value: 1, Usage: "seed `N` for all that is random"}
}

// sizeFlag takes "--size 1k 2k", "--size 1k,2k" and "--size 1k --size 2k".
func sizeFlag(usage string) cli.Flag { return listFlag(sizeFlagName, usage) }

func sizesOf(c *cli.Context) ([]int64, error) {
	if !c.IsSet(sizeFlagName) {
		return nil, nil
	}
	sizes, err := units.ParseSizeList(strings.Join(c.StringSlice(sizeFlagName), " "))
	if err != nil {
		return nil, input.Errorf("--size: %w", err)
	}
	return sizes, nil
}

// flagReader reads a command's flags and keeps the first error, to be checked once after all of them.
type flagReader struct {
	*cli.Context
	err error
}

// read parses a string flag, and names the flag in the error. An empty flag gives the zero value.
func read[T any](f *flagReader, name string, parse func(string) (T, error)) T {
	value, err := parsed(f.Context, name, parse)
	f.err = cmp.Or(f.err, err)
	return value
}

// refuse makes a combination of flags an error.
func (f *flagReader) refuse(wrong bool, format string, args ...any) {
	if wrong {
		f.err = cmp.Or(f.err, input.Errorf(format, args...))
	}
}

// open opens the command's arguments. A file that does not say what it holds is taken for the given kind.
func (f *flagReader) open(assume perfkit.Kind) (*perfkit.Files, error) {
	opts := f.options(assume)
	if f.err != nil {
		return nil, f.err
	}
	return perfkit.Open(opts, arguments(f.Context)...)
}

func (f *flagReader) options(assume perfkit.Kind) perfkit.Options {
	return perfkit.Options{
		Options: importOptions(f), Assume: assume, Prices: f.String("prices"),
		Warn: func(text string) { warn(f.Context, "%s", text) },
		Note: func(text string) { note(f.Context, "%s", text) },
	}
}

func commaSeparated(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func listFlag(name, usage string) cli.Flag { return &cli.StringSliceFlag{Name: name, Usage: usage} }

func textFlag(name, usage string) cli.Flag { return &cli.StringFlag{Name: name, Usage: usage} }

func fileFlag(name, usage string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, TakesFile: true}
}

func boolFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

// parsed reads a string flag with parse and names the flag in the error. An empty flag gives the zero value.
func parsed[T any](c *cli.Context, name string, parse func(string) (T, error)) (value T, err error) {
	if c.String(name) == "" {
		return value, nil
	}
	value, err = parse(c.String(name))
	if err != nil {
		err = input.Errorf("--%s: %w", name, err)
	}
	return value, err
}
