package main

import (
	"cmp"
	"io"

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
		Usage:     "find where time changed between two measurements, and whether the plan changes",
		ArgsUsage: "OLD NEW",
		Description: `OLD and NEW are measurements that import reads, models, plans, or folders made by run.
They need not have the same sizes. Exits 3 if some sizes are slower by more than the
threshold, or fail more often. The verdict names whatever is missing on the new side.

    perfkit compare main.parquet branch.parquet
    perfkit compare old.txt new.txt --threshold 10% --markdown > comment.md`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "threshold", Value: units.Percent(compare.DefaultThreshold),
				Usage: "report changes of more than `SHARE`"},
			boolFlag("markdown", "print Markdown, as for a pull request"),
			textFlag("objective", "compare the plans for the objective `TIME` (default: the spec's)"),
			percentileFlag(),
			fileFlag("prices", "make both plans with the prices of the table, plan or models `FILE`"),
		}, importFlags()...),
		Action: runCompare,
	})
}

func runCompare(c *cli.Context) error {
	f, paths := &flagReader{Context: c}, arguments(c)
	f.refuse(len(paths) != 2, "compare takes two arguments, OLD and NEW, and got %d", len(paths))
	f.refuse(len(paths) == 2 && paths[0] == "-" && paths[1] == "-", "only one of OLD and NEW can be standard input")
	f.refuse(c.Bool("markdown") && c.Bool("json"), "--markdown and --json would both print: drop one")
	opts := perfkit.CompareOptions{
		Options:          f.options(perfkit.Unknown),
		Threshold:        read(f, "threshold", units.ParseFraction),
		ObjectiveSeconds: read(f, "objective", units.ParsePositiveSeconds),
		Percentile:       read(f, "percentile", segment.ParsePercentile),
	}
	if f.err != nil {
		return f.err
	}
	result, err := perfkit.Compare(paths[0], paths[1], opts)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	write := text.Comparison
	if c.Bool("markdown") {
		write = text.ComparisonMarkdown
	}
	return answer(printResult(c, result, func(w io.Writer) error { return write(w, result) }), !result.Regression)
}
