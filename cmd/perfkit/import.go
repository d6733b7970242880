package main

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/text"
)

func importCommand() *cli.Command {
	return readsTables("size=Tokens", &cli.Command{
		Name:      "import",
		Usage:     "turn other tools' results and spreadsheets into one file of measurements",
		ArgsUsage: "FILE...",
		Description: `Reads hyperfine, Google Benchmark, Go benchmarks, JMH, pytest-benchmark, asv, Criterion (its
folder), BenchmarkDotNet, nvbench, OSU, nccl-tests, Extra-P, StarPU, Parquet, CSV and xlsx, and
merges them. Give - to read standard input. This step is optional: the other commands read the same files.

    hyperfine -N -L size 1000,10000,100000 'seq {size}' --export-json seq.json
    perfkit import seq.json --name seq --target laptop -o seq.parquet`,
		Flags: append(importFlags(),
			outputFlag(perfkit.ResultsFile, "write to `FILE`, .parquet or .csv; - prints CSV"),
			boolFlag("force", "replace the output if it exists")),
		Action: runImport,
	})
}

const importCategory = "For other tools' results and tables"

// importFlags are the flags that importOptions reads.
func importFlags() []cli.Flag {
	flag := func(name, usage string) cli.Flag {
		return &cli.StringFlag{Name: name, Usage: usage, Category: importCategory}
	}
	return []cli.Flag{
		flag("size-key", "take the size from the parameter, counter or column `NAME`; 'name' means the benchmark's name"),
		flag("params", "read the parameters `NAMES` in place of one size, as in m,n,k or m=arg1,n=arg2"),
		flag("size-base", "read the K of a size such as 64K as `BASE` 1000 or 1024"),
		flag("target-key", "take the target's name from the parameter or column `NAME`"),
		flag("target", "call the target `NAME`"),
		flag("targets", "one target for each file, with these `NAMES` in order"),
		flag("name", "call the function `NAME`"),
		flag("by", "model rows separately if they differ in these `COLUMNS`"),
		flag("metric", "take the time from the column or metric `NAME`, if there are several"),
		flag("unit", "the `UNIT` of times that state none: ns, us, ms or s"),
		flag("success-codes", "the exit statuses `CODES` count as success, as in 0,1 (default: 0)"),
	}
}

func importOptions(f *flagReader) formats.Options {
	value := func(name string) string { // a command's own --target, say, means something else
		if slices.ContainsFunc(f.Command.Flags, func(flag cli.Flag) bool {
			s, ok := flag.(*cli.StringFlag)
			return ok && s.Name == name && s.Category == importCategory
		}) {
			return f.String(name)
		}
		return ""
	}
	opts := formats.Options{
		SizeKeys: commaSeparated(value("size-key")), TargetKey: value("target-key"), By: commaSeparated(value("by")),
		Params: commaSeparated(value("params")), Metric: value("metric"), Function: value("name"), Target: value("target"),
		Unit: read(f, "unit", units.ParseTimeUnit), Stdin: f.App.Reader, Guide: guideOf(f.Context),
	}
	if names := value("targets"); names != "" {
		f.refuse(opts.Target != "" || f.Command.Name == "compare",
			"--targets is for merged files: it does not go with --target or compare")
		opts.Targets = strings.Split(names, ",")
	}
	base := value("size-base")
	f.refuse(base != "" && base != "1000" && base != "1024", "--size-base: %q is neither 1000 nor 1024", base)
	opts.SizeBase, _ = strconv.ParseInt(base, 10, 64)
	for _, word := range commaSeparated(value("success-codes")) {
		code, err := strconv.ParseUint(strings.TrimSpace(word), 10, 8)
		f.refuse(err != nil, "--success-codes: %q is not an exit status from 0 to 255", word)
		opts.SuccessCodes = append(opts.SuccessCodes, int(code))
	}
	return opts
}

func runImport(c *cli.Context) error {
	f, output := &flagReader{Context: c}, c.String("output")
	f.refuse(len(arguments(c)) == 0, "import needs a file to read, or - for standard input")
	f.refuse(output == "-" && c.Bool("json"), "-o - and --json would both print: drop one")
	if output != "-" {
		f.refuse(isFile(output) && !c.Bool("force"), "%s: the file exists: name another with -o, or replace it "+
			"with --force (to add to it, also list it among the files to read)", output)
		f.err = cmp.Or(f.err, formats.CheckExtension(output))
	}
	files, err := f.open(perfkit.Results)
	if err != nil {
		return err
	}
	result, err := files.Import(output)
	if err != nil {
		return err
	} else if output == "-" {
		return formats.WriteCSV(c.App.Writer, result.Curves)
	}
	result.Warnings = allWithFlags(result.Warnings)
	defer wrote(c, output, "perfkit fit "+shellWord(output))
	return printResult(c, result, func(w io.Writer) error { return text.Imported(w, result.Extents) })
}
