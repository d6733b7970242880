package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model/compare"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/segment"
)

func compareCommand() *cli.Command {
	return readsTables("size=Tokens", &cli.Command{
		Name:      "compare",
		Usage:     "say where one version, or one target, is slower or faster than another",
		ArgsUsage: "[OLD NEW]",
		Description: `Given two commands, or two folders with a perfkit.yaml, it runs the old and the new in turn until
the answer is sure. Use this to gate a change: it works on a busy machine too.

OLD and NEW may also be earlier measurements: any file that import reads, models, plans, or folders made by run. They
need not have the same sizes.

It exits with 3 if some inputs got slower by more than the threshold, or fail more often.

    perfkit compare --sizes 1k..1M --old './old {size}' --new './new {size}'
    perfkit compare --params 'm=1..1k n=1..1k' --old './old {m} {n}' --new './new {m} {n}'
    perfkit compare ../main/myfunction myfunction --strict --markdown > comment.md
    perfkit compare main.parquet branch.parquet --threshold 10%
    perfkit compare results.parquet --baseline cpu`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "threshold", Value: units.Percent(compare.DefaultThreshold),
				Usage: "report changes of more than `SHARE`"},
			textFlag("baseline", "compare the other targets of one measurement or function with `TARGET`"),
			boolFlag("strict", "also exit 3 if the answer is unclear or incomplete"),
			boolFlag("markdown", "print Markdown, as for a pull request"),
		}, pairFlags(), comparePlanFlags(), importFlags()),
		Action: runCompare,
	})
}

func comparePlanFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("objective", "compare the plans for the objective `TIME` (default: the spec's)"),
		percentileFlag(),
		fileFlag("prices", "make both plans with the prices of the table, plan or models `FILE`"),
	}
}

func runCompare(c *cli.Context) error {
	f, paths := &flagReader{Context: c}, arguments(c)
	commands := c.IsSet("old") || c.IsSet("new")
	switch {
	case commands:
		f.refuse(c.String("old") == "" || c.String("new") == "", "--old and --new go together, each with a command")
		f.refuse(len(paths) > 0, "with --old and --new, compare takes no arguments, and got %s: quote each command",
			units.Few(paths))
		f.refuse(c.IsSet("baseline"), "--baseline is for the targets of one function: it does not go with --old and --new")
		paths = []string{c.String("old"), c.String("new")}
	case c.IsSet("baseline"):
		f.refuse(len(paths) != 1, "with --baseline, compare takes one argument, and got %d", len(paths))
	default:
		f.refuse(len(paths) != 2, "compare takes two arguments, OLD and NEW, or --old and --new, and got %d", len(paths))
	}
	f.refuse(c.Bool("markdown") && c.Bool("json"), "--markdown and --json would both print: drop one")
	if f.err != nil {
		return f.err
	}
	how := compareFiles
	if commands || slices.ContainsFunc(paths, perfkit.IsFunction) {
		how = compareInPairs
	}
	result, err := how(f, paths, read(f, "threshold", units.ParseFraction))
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	write := text.Comparison
	if c.Bool("markdown") {
		write = text.ComparisonMarkdown
	}
	passes := !result.Regression && (!c.Bool("strict") || result.Cleared())
	return answer(printResult(c, result, func(w io.Writer) error { return write(w, result) }), passes)
}

func compareFiles(f *flagReader, paths []string, threshold float64) (*segment.Comparison, error) {
	f.refuse(len(paths) == 2 && paths[0] == "-" && paths[1] == "-", "only one of OLD and NEW can be standard input")
	f.refuseAny(pairFlags(), "is for commands and functions, and %s is measured already", paths[0])
	if len(paths) == 1 {
		f.refuseAny(comparePlanFlags(), "is for the plans of two measurements: it does not go with --baseline")
	}
	opts := perfkit.CompareOptions{
		Options:          f.options(perfkit.Unknown),
		Threshold:        threshold,
		ObjectiveSeconds: read(f, "objective", units.ParsePositiveSeconds),
		Percentile:       read(f, "percentile", segment.ParsePercentile),
	}
	switch {
	case f.err != nil:
		return nil, f.err
	case len(paths) == 1:
		return perfkit.CompareTargets(paths[0], f.String("baseline"), opts)
	}
	return perfkit.Compare(paths[0], paths[1], opts)
}

// refuseAny makes each of some flags an error, whose message starts with its name.
func (f *flagReader) refuseAny(flags []cli.Flag, format string, args ...any) {
	for _, flag := range flags {
		name := flag.Names()[0]
		f.refuse(f.IsSet(name), "--"+name+" "+format, args...)
	}
}
