package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/text"
)

func eetCommand() *cli.Command {
	return readsTables("count=Hits", &cli.Command{
		Name:      "eet",
		Usage:     "write a table of expected times (an EET matrix) for a scheduler",
		ArgsUsage: "[MODELS | DIR | PLAN | EET | RESULTS...]",
		Description: `An EET (expected execution time) matrix has a column for each target, or machine type, and a row
for each kind of task, or task type. By default a function gets five rows, at sizes across its range. --size, --plan and
--workload choose other rows. Given a matrix, it converts that to another format.

    perfkit eet models.json --size 1Ki 64Ki 4Mi
    perfkit eet models.json --at m=64,n=4Ki --metric memory
    perfkit eet --plan plan.json --quantile 95%
    perfkit eet --workload requests.csv --format e2c --fleet cpu=8,gpu=2
    perfkit eet eet.csv --format gavel`,
		Flags: []cli.Flag{
			sizeFlag("a task type for each of these `SIZES`"),
			listFlag("at", "a task type for a `POINT` of several parameters, as in m=64,n=4Ki; may be repeated"),
			textFlag("metric", "`NAME`: time, or memory (peak bytes) or energy (joules) in its place"),
			fileFlag("plan", "a task type for each segment of the plan in `FILE`"),
			fileFlag("workload", "task types and mix from the function, size and count in `FILE`"),
			&cli.IntFlag{Name: "groups", Value: eet.DefaultGroups, Usage: "group request sizes into `N` task types"},
			&cli.StringSliceFlag{Name: "function", Usage: "only the function `NAME`; may be repeated"},
			&cli.StringSliceFlag{Name: "target", Usage: "only the target `NAME`; may be repeated"},
			textFlag("quantile", "the time that this `SHARE` of runs stay below, not the mean"),
			boolFlag("distribution", "each cell's whole distribution (csv, json, parquet)"),
			mostInFlightFlag("1"),
			boolFlag("extrapolate", "guess outside the measured sizes"),
			textFlag("format", "`NAME`: csv, json, parquet, e2c, gavel, braun or heft (default: by -o)"),
			outputFileFlag(perfkit.MatrixFile), unitFlag(), mixFlag(), fleetFlag(),
			textFlag("output-unit", "write times in `UNIT` (e2c, braun, heft)"),
			textFlag("tasks", "list `N` tasks in the shares of the mix (e2c, braun, heft)"),
			textFlag("rate", "tasks arrive at `RATE`, as in 20/s (e2c)"),
			textFlag("deadline", "each task is due `TIME` after it arrives (e2c; default: its objective)"),
			seedFlag(),
		},
		Action: runEET,
	})
}

func runEET(c *cli.Context) error {
	f := &flagReader{Context: c}
	opts := eet.SaveOptions{
		Format: eet.Format(strings.ToLower(c.String("format"))), Seed: c.Uint64("seed"),
		OutputUnit: read(f, "output-unit", units.ParseTimeUnit), Tasks: int(read(f, "tasks", units.ParseSize)),
		ArrivalRate: read(f, "rate", units.ParseRate), DeadlineSeconds: read(f, "deadline", aboveZero(units.ParseSeconds)),
	}
	m, err := matrixToWrite(f)
	if err == nil && c.IsSet("mix") {
		m.Mix, err = mixOf(c, m)
	}
	if err == nil && c.IsSet("fleet") {
		opts.Fleet, err = fleetOf(c, m)
	}
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	path := c.String("output")
	if !c.IsSet("output") {
		path = cmp.Or(string(m.Metric), "eet") + opts.Format.Suffix()
	}
	saved, err := m.Save(path, opts)
	if err != nil {
		return err
	}
	for at, remark := range saved.Remarks {
		saved.Remarks[at] = withFlags(remark)
		say(c.App.ErrWriter, "%s", saved.Remarks[at])
	}
	next := ""
	if saved.Remarks == nil && !c.IsSet("output-unit") && m.Metric == eet.Time {
		next = "perfkit heet " + shellWord(path)
	}
	defer wrote(c, strings.Join(saved.Files, ", "), next)
	return printResult(c, saved, func(w io.Writer) error { return text.Matrix(w, m) })
}

// matrixToWrite builds a matrix from models, a plan or measurements, or else reads one to convert.
func matrixToWrite(f *flagReader) (*eet.Matrix, error) {
	opts := eet.BuildOptions{
		Quantile: read(f, "quantile", aboveZero(units.ParseFraction)), Distribution: f.Bool("distribution"),
		Extrapolate: f.Bool("extrapolate"), Groups: f.Int("groups"), Concurrency: mostInFlight(f),
		Functions: f.StringSlice("function"), MachineTypes: f.StringSlice("target"),
		At: f.StringSlice("at"), Metric: read(f, "metric", eet.ParseMetric),
	}
	f.refuse(opts.Groups < 1, "--groups must be at least 1")
	files, err := f.open(perfkit.Matrix)
	if f.IsSet("plan") { // a plan carries its own models
		files, err = perfkit.Open(perfkit.Options{Assume: perfkit.Plan}, f.String("plan"))
	}
	sizes, sizesErr := sizesOf(f.Context)
	if err := cmp.Or(f.err, err, sizesErr); err != nil {
		return nil, err
	}
	fitted := files.Path(perfkit.Models, perfkit.Plan)
	if fitted == "" && files.Path(perfkit.Results) == "" {
		return matrixToConvert(f, files)
	}
	byPlan := f.IsSet("plan") || fitted != "" && files.Path(perfkit.Models) == ""
	f.refuse(byPlan && sizes != nil, "task types come from --size or from a plan, not both")
	f.refuse(byPlan && opts.At != nil, "task types come from --at or from a plan, not both")
	f.refuse(fitted != "" && f.IsSet("unit"), "--unit is for reading a table: --output-unit sets the unit that is written")
	if f.err != nil {
		return nil, f.err
	}
	m, err := buildMatrix(f, files, byPlan, sizes, opts)
	if err == nil {
		warnOfAll(f.Context, m.Caveats)
	}
	return m, err
}

func buildMatrix(
	f *flagReader, files *perfkit.Files, byPlan bool, sizes []int64, opts eet.BuildOptions,
) (*eet.Matrix, error) {
	set, err := files.Models()
	if err == nil && f.IsSet("workload") {
		opts.Workload, err = perfkit.ReadWorkload(f.String("workload"), guideOf(f.Context), set.Models, opts.Functions)
	}
	if err != nil {
		return nil, err
	}
	if !byPlan {
		return eet.FromModels(set.Models, sizes, opts)
	}
	plan, err := files.Plan()
	if err != nil {
		return nil, err
	}
	return eet.FromPlan(plan, opts)
}

func matrixToConvert(f *flagReader, files *perfkit.Files) (*eet.Matrix, error) {
	for _, name := range []string{
		"size", "at", "metric", "workload", "groups", "function", "quantile", "distribution", "extrapolate",
		concurrencyFlagName,
	} {
		f.refuse(f.IsSet(name), "--%s needs models or a plan, and %s is a matrix", name, files.Path(perfkit.Matrix))
	}
	m, err := files.Matrix()
	if err := cmp.Or(err, f.err); err != nil || !f.IsSet("target") {
		return m, err
	}
	return m.Only(f.StringSlice("target"))
}
