package main

import (
	"io"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/model/compare"
)

func compareCommand() *cli.Command {
	return readsTables("size=Tokens", &cli.Command{
		Name:      "compare",
		Usage:     "find where time changed between two measurements, and whether the plan changes",
		ArgsUsage: "OLD NEW",
		Description: `OLD and NEW are measurements that import reads, models files, or folders made by run.
They need not have the same sizes. Exits 3 if some sizes are slower by more than the
threshold, or fail more often. The verdict names whatever is missing on the new side.

    perfkit compare main.parquet branch.parquet
    perfkit compare old.txt new.txt --threshold 10% --markdown > comment.md`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "threshold", Value: units.Percent(compare.DefaultThreshold), Usage: "report changes of more than `SHARE`"},
			&cli.BoolFlag{Name: "markdown", Usage: "print Markdown, as for a pull request", DisableDefaultText: true},
			&cli.StringFlag{Name: "objective", Usage: "compare the plans for the objective `TIME` (default: the spec's)"},
			percentileFlag(),
			&cli.StringFlag{Name: "prices", Usage: "make both plans with the prices in `FILE`", TakesFile: true},
		}, importFlags()...),
		Action: runCompare,
	})
}

// comparison is what compare prints.
type comparison struct {
	*compare.Result
	Plans []planComparison `json:"plans"` // of the functions that have an objective
}

func runCompare(c *cli.Context) error {
	paths := arguments(c)
	switch {
	case len(paths) != 2:
		return input.Errorf("compare takes two arguments, OLD and NEW, and got %d", len(paths))
	case paths[0] == "-" && paths[1] == "-":
		return input.Errorf("only one of OLD and NEW can be standard input")
	case c.Bool("markdown") && c.Bool("json"):
		return input.Errorf("--markdown and --json would both print: drop one")
	}
	threshold, err := parsed(c, "threshold", units.ParseFraction)
	if err != nil {
		return err
	}
	before, after, err := readSides(c, paths[0], paths[1])
	if err != nil {
		return err
	}
	var result comparison
	if result.Result, err = compare.Models(before, after, threshold); err != nil {
		return err
	}
	if result.Plans, err = comparePlans(c, before, after, result.Result); err != nil {
		return err
	}
	if err := checkColumns(c); err != nil {
		return err
	}
	warnOfWeakComparison(c, before, after, result.Result)
	err = printResult(c, result, func(w io.Writer) error {
		if c.Bool("markdown") {
			return result.print(markdownPage{w})
		}
		return result.print(terminalPage{w})
	})
	if err == nil && result.Regression {
		return errAnswerNo
	}
	return err
}

func readSides(c *cli.Context, oldPath, newPath string) (before, after []*model.Model, err error) {
	if before, err = readSide(c, oldPath); err != nil {
		return nil, nil, err
	}
	if after, err = readSide(c, newPath); err != nil {
		return nil, nil, err
	}
	// Tools name a curve after its command or its file, and those often differ between two versions.
	if a, b := before[0], after[0]; len(before) == 1 && len(after) == 1 && (a.Function != b.Function || a.Target != b.Target) {
		note(c, "Comparing %s on %s with %s on %s: each side has only that curve.", a.Function, a.Target, b.Function, b.Target)
		a.Function, a.Target = b.Function, b.Target
	}
	return before, after, nil
}

func readSide(c *cli.Context, path string) ([]*model.Model, error) {
	if _, err := os.Stat(filepath.Join(path, resultsFile)); err == nil {
		path = filepath.Join(path, resultsFile)
	}
	var set *model.Set
	var err error
	switch kind := kindOf(path); kind {
	case kindModels:
		set, err = model.Load(path)
	case kindResults:
		curves, readErr := readCurves(c, []string{path})
		if readErr != nil {
			return nil, readErr
		}
		set, err = model.Fit(curves, model.Options{})
	default:
		err = input.At(path, 0, "this is a %s file: compare reads measurements or models", kind)
	}
	if err != nil {
		return nil, err
	}
	return set.Models, nil
}

func warnOfWeakComparison(c *cli.Context, before, after []*model.Model, result *compare.Result) {
	for _, curve := range result.Curves {
		if curve.NoiseAssumed {
			warn(c, "%s on %s has too few runs to show its noise, so %s is assumed: measure each size a few times",
				curve.Function, curve.Target, units.Percent(compare.AssumedNoise))
			break
		}
	}
	for _, curve := range result.Curves {
		if curve.HardToCompare && !curve.Regressed() {
			warn(c, "%s on %s is ragged and the two sides share few sizes, so a change can hide: give profile the same list of --sizes for both",
				curve.Function, curve.Target)
			break
		}
	}
	machines := map[[2]string]string{}
	for _, m := range before {
		machines[[2]string{m.Function, m.Target}] = m.Setup.Provenance.Machine
	}
	for _, m := range after {
		if old, now := machines[[2]string{m.Function, m.Target}], m.Setup.Provenance.Machine; old != "" && now != "" && old != now {
			warn(c, "%s was measured on %s and then on %s, so a change may be the machine's: measure both on one", m.Target, old, now)
			break
		}
	}
}
