package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/datasets/recorded"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
)

func importCommand() *cli.Command {
	return readsTables("size=Tokens", &cli.Command{
		Name:      "import",
		Usage:     "turn other tools' results and spreadsheets into one file of measurements",
		ArgsUsage: "FILE...",
		Description: `Reads hyperfine, Google Benchmark, Go benchmarks, JMH, pytest-benchmark, Criterion (its folder),
Extra-P, StarPU models, Parquet, CSV and xlsx, and merges them. The file - is standard input.
fit, compare and report read the same files directly.

   hyperfine -N -L size 1000,10000,100000 'seq {size}' --export-json seq.json
   perfkit import seq.json --name seq --target laptop -o seq.parquet`,
		Flags: append(importFlags(),
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Value: resultsFile, TakesFile: true,
				Usage: "write to `FILE`, .parquet or .csv; - prints CSV"},
			&cli.BoolFlag{Name: "force", Usage: "replace the output if it exists", DisableDefaultText: true}),
		Action: runImport,
	})
}

// importFlags are the flags that readCurves reads.
func importFlags() []cli.Flag {
	flag := func(name, usage string) cli.Flag {
		return &cli.StringFlag{Name: name, Usage: usage, Category: "Reading measurements:"}
	}
	return []cli.Flag{
		flag("size-key", "the parameter or column `NAME` holds the size"),
		flag("size-base", "a size such as 64K counts in `BASE` 1000 or 1024"),
		flag("target-key", "the parameter or column `NAME` names the target"),
		flag("target", "call the target `NAME`"),
		flag("targets", "call the targets of the files `NAMES`, in their order"),
		flag("name", "call the function `NAME`"),
		flag("by", "keep a table's curves apart by these `COLUMNS` too"),
		flag("metric", "the column or Extra-P metric `NAME` holds the time"),
		flag("unit", "the `UNIT` of times that state none: ns, us, ms or s"),
		flag("success-codes", "the exit statuses `CODES` count as success, as in 0,1 (default: 0)"),
	}
}

// readCurves reads and merges measurements as importFlags say, and warns of what it leaves out.
// Every curve that it returns has samples.
func readCurves(c *cli.Context, paths []string) ([]datasets.Curve, error) {
	opts, err := importOptions(c)
	if err != nil {
		return nil, err
	}
	opts.MaxDetails = 1_000_000
	if c.Command.Name == "compare" {
		opts.Unnamed = "function" // old.csv and new.csv are one function, not two
	}
	curves, _, err := readAndWarn(c, paths, opts)
	return slices.DeleteFunc(curves, func(curve datasets.Curve) bool { return len(curve.Samples) == 0 }), err
}

func readAndWarn(c *cli.Context, paths []string, opts formats.Options) ([]datasets.Curve, formats.Summary, error) {
	curves, summary, err := formats.Read(paths, opts)
	if err != nil {
		return nil, summary, err
	}
	if c.Command.Name == "import" || c.Command.Name == "fit" { // the others have more to read
		if err := checkColumns(c); err != nil {
			return nil, summary, err
		}
	}
	for _, warning := range summary.Warnings {
		warn(c, "%s", warning)
	}
	if !slices.ContainsFunc(curves, func(curve datasets.Curve) bool { return len(curve.Samples) > 0 }) {
		return nil, summary, input.At(strings.Join(paths, ", "), 0, "no run has both a size and a time")
	}
	return curves, summary, nil
}

func importOptions(c *cli.Context) (opts formats.Options, err error) {
	list := func(name string) []string {
		return strings.FieldsFunc(c.String(name), func(r rune) bool { return r == ',' })
	}
	opts = formats.Options{
		SizeKeys: list("size-key"), TargetKey: c.String("target-key"), By: list("by"), Metric: c.String("metric"),
		Function: c.String("name"), Target: c.String("target"), Stdin: c.App.Reader, Recorded: recorded.Curves,
		Guide: guideOf(c),
	}
	if c.IsSet("targets") {
		if c.IsSet("target") || c.Command.Name == "compare" {
			return opts, input.Errorf("--targets is for merged files: it does not go with --target or compare")
		}
		opts.Targets = strings.Split(c.String("targets"), ",")
	}
	if opts.Unit, err = parsed(c, "unit", units.ParseTimeUnit); err != nil {
		return opts, err
	}
	if opts.SuccessCodes, err = parsed(c, "success-codes", parseExitStatuses); err != nil {
		return opts, err
	}
	opts.SizeBase, err = parsed(c, "size-base", func(text string) (int64, error) {
		if text != "1000" && text != "1024" {
			return 0, fmt.Errorf("%q is neither 1000 nor 1024", text)
		}
		return strconv.ParseInt(text, 10, 64)
	})
	return opts, err
}

func parseExitStatuses(text string) ([]int, error) {
	var codes []int
	for word := range strings.SplitSeq(text, ",") {
		code, err := strconv.ParseUint(strings.TrimSpace(word), 10, 8)
		if err != nil {
			return nil, fmt.Errorf("%q is not an exit status from 0 to 255", word)
		}
		codes = append(codes, int(code))
	}
	return codes, nil
}

func runImport(c *cli.Context) error {
	paths, output := arguments(c), c.String("output")
	if len(paths) == 0 {
		return input.Errorf("import needs a file to read, or - for standard input")
	}
	if err := checkImportOutput(c, output); err != nil {
		return err
	}
	opts, err := importOptions(c)
	if err != nil {
		return err
	}
	curves, summary, err := readAndWarn(c, paths, opts)
	if err != nil {
		return err
	}
	if lost := formats.LostInCSV(curves); lost != "" && (output == "-" || formats.IsCSV(output)) {
		warn(c, "%s", lost)
	}
	if output == "-" {
		return formats.WriteCSV(c.App.Writer, curves)
	}
	if err := formats.Write(output, curves); err != nil {
		return err
	}
	result := importResult{Output: output, Files: summary.Files, Warnings: append([]string{}, summary.Warnings...)}
	for _, curve := range curves {
		result.Curves = append(result.Curves, describeImported(curve))
	}
	if err := printResult(c, result, result.print); err != nil {
		return err
	}
	wrote(c, output, "perfkit fit "+shellWord(output))
	return nil
}

func checkImportOutput(c *cli.Context, output string) error {
	if output == "-" {
		if c.Bool("json") {
			return input.Errorf("-o - and --json would both print: drop one")
		}
		return nil
	}
	if _, err := os.Stat(output); err == nil && !c.Bool("force") {
		return input.At(output, 0, "the file exists: name another with -o, or replace it with --force "+
			"(to add to it, also list it among the files to read)")
	}
	return formats.CheckExtension(output)
}

type importResult struct {
	Output   string          `json:"output"`
	Files    []formats.File  `json:"files"`
	Curves   []importedCurve `json:"curves"`
	Warnings []string        `json:"warnings"`
}

type importedCurve struct {
	Function   string  `json:"function"`
	Target     string  `json:"target"`
	Runs       int     `json:"runs"`
	Failed     int     `json:"failed"`
	Sizes      int     `json:"sizes"`
	MinSize    int64   `json:"min_size"`
	MaxSize    int64   `json:"max_size"`
	MinSeconds float64 `json:"min_seconds"`
	MaxSeconds float64 `json:"max_seconds"`
}

func describeImported(curve datasets.Curve) importedCurve {
	d := importedCurve{Function: curve.Function, Target: curve.Target, MinSize: math.MaxInt64, MinSeconds: math.MaxFloat64}
	sizes := map[int64]struct{}{}
	for _, sample := range curve.Samples {
		if sample.Status.Failed() {
			d.Failed++
		} else if sample.Status == datasets.OK {
			d.Runs++
			sizes[sample.Size] = struct{}{}
			d.MinSize, d.MaxSize = min(d.MinSize, sample.Size), max(d.MaxSize, sample.Size)
			d.MinSeconds, d.MaxSeconds = min(d.MinSeconds, sample.Seconds), max(d.MaxSeconds, sample.Seconds)
		}
	}
	d.Sizes, d.MinSize, d.MinSeconds = len(sizes), min(d.MinSize, d.MaxSize), min(d.MinSeconds, d.MaxSeconds)
	return d
}

func (r importResult) print(w io.Writer) error {
	const mostListed = 40
	t := terminal.NewTable("function", "target", "runs", "failed", "sizes", "from", "to", "fastest", "slowest")
	for _, d := range r.Curves[:min(len(r.Curves), mostListed)] {
		cells := []string{d.Function, d.Target, strconv.Itoa(d.Runs), strconv.Itoa(d.Failed), strconv.Itoa(d.Sizes)}
		if d.Runs > 0 {
			cells = append(cells, units.Size(d.MinSize), units.Size(d.MaxSize), units.Seconds(d.MinSeconds), units.Seconds(d.MaxSeconds))
		}
		t.Add(cells...)
	}
	if err := t.Write(w); err != nil {
		return err
	}
	if len(r.Curves) > mostListed {
		say(w, "and %d more curves, which --json lists", len(r.Curves)-mostListed)
	}
	return nil
}
