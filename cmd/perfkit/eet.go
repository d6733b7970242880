package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/terminal"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/segment"
)

func eetCommand() *cli.Command {
	return readsTables("count=Hits", &cli.Command{
		Name:      "eet",
		Usage:     "write the expected time of each task type on each machine type, for schedulers",
		ArgsUsage: "[MODELS | PLAN | EET]",
		Description: `Each target is a machine type. Task types come from --size, from a plan's segments or
from a workload of real request sizes; by default they are five sizes a function.
Given a matrix, it converts it to another format.

    perfkit eet models.json --size 1Ki 64Ki 4Mi
    perfkit eet --plan plan.json --quantile 95%
    perfkit eet --workload requests.csv --format e2c --fleet cpu=8,gpu=2
    perfkit eet eet.csv --format gavel`,
		Flags: []cli.Flag{
			sizeFlag("a task type for each of these `SIZES`"),
			&cli.StringFlag{Name: "plan", Usage: "a task type for each segment of the plan in `FILE`", TakesFile: true},
			&cli.StringFlag{Name: "workload", Usage: "task types and mix from the function, size and count in `FILE`", TakesFile: true},
			&cli.IntFlag{Name: "groups", Value: eet.DefaultGroups, Usage: "group a function's request sizes into `N` task types"},
			&cli.StringSliceFlag{Name: "function", Usage: "only the function `NAME`; may be repeated"},
			&cli.StringSliceFlag{Name: "target", Usage: "only the target `NAME`; may be repeated"},
			&cli.StringFlag{Name: "quantile", Usage: "the time that this `SHARE` of runs stay below, not the mean"},
			&cli.BoolFlag{Name: "distribution", Usage: "each cell's whole distribution (csv, json, parquet)", DisableDefaultText: true},
			&cli.BoolFlag{Name: "extrapolate", Usage: "guess outside the measured sizes", DisableDefaultText: true},
			&cli.StringFlag{Name: "format", Usage: "`NAME`: csv, json, parquet, e2c, gavel, braun or heft (default: by -o)"},
			outputFileFlag(eetFile), unitFlag(), mixFlag(), fleetFlag(),
			&cli.StringFlag{Name: "output-unit", Usage: "write times in `UNIT` (e2c, braun, heft)"},
			&cli.StringFlag{Name: "tasks", Usage: "list `N` tasks in the shares of the mix (e2c, braun, heft)"},
			&cli.StringFlag{Name: "rate", Usage: "tasks arrive at `RATE`, as in 20/s (e2c)"},
			&cli.StringFlag{Name: "deadline", Usage: "each task is due `TIME` after it arrives (e2c; default: its objective)"},
			seedFlag(),
		},
		Action: runEET,
	})
}

func runEET(c *cli.Context) error {
	m, source, err := matrixToWrite(c)
	if err != nil {
		return err
	}
	if c.IsSet("mix") {
		if m.Mix, err = mixOf(c, m); err != nil {
			return err
		}
	}
	path, opts, err := saveOptions(c, m)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	if isSameFile(source, path) || isSameFile(c.String("workload"), path) {
		return input.Errorf("%s is an input and would be overwritten: name another file with -o", path)
	}
	saved, err := m.Save(path, opts)
	if err != nil {
		return err
	}
	for _, remark := range saved.Remarks {
		say(c.App.ErrWriter, "%s", remark)
	}
	err = printResult(c, struct {
		eet.Document
		eet.Saved
	}{m.Document(), saved}, func(w io.Writer) error { return printMatrix(w, m) })
	next := ""
	if saved.Remarks == nil && !c.IsSet("output-unit") {
		next = "perfkit heet " + shellWord(path)
	}
	wrote(c, strings.Join(saved.Files, ", "), next)
	return err
}

// matrixToWrite builds a matrix from models or a plan, or reads one to convert. It also returns the file it came from.
func matrixToWrite(c *cli.Context) (*eet.Matrix, string, error) {
	path, err := oneArgument(c, modelsFile)
	if err != nil {
		return nil, "", err
	}
	kind := kindOf(path)
	if c.IsSet("plan") {
		path, kind = c.String("plan"), kindPlan // a plan carries its own models
	}
	if kind != kindModels && kind != kindPlan {
		m, err := matrixToConvert(c, path)
		return m, path, err
	}
	m, err := buildMatrix(c, path, kind)
	if err == nil {
		warnOfCaveats(c, m)
	}
	return m, path, err
}

func matrixToConvert(c *cli.Context, path string) (*eet.Matrix, error) {
	m, err := readMatrix(c, path)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{sizeFlagName, "workload", "groups", "function", "quantile", "distribution", "extrapolate"} {
		if c.IsSet(name) {
			return nil, input.Errorf("--%s needs models or a plan, and %s is a matrix", name, path)
		}
	}
	if c.IsSet("target") {
		return m.Only(c.StringSlice("target"))
	}
	return m, nil
}

func buildMatrix(c *cli.Context, path string, kind fileKind) (*eet.Matrix, error) {
	opts, err := buildOptions(c)
	if err != nil {
		return nil, err
	}
	sizes, err := sizesOf(c)
	switch {
	case err != nil:
		return nil, err
	case c.IsSet("unit"):
		return nil, input.Errorf("--unit is for reading a matrix: --output-unit sets the unit that is written")
	case kind == kindPlan && sizes != nil:
		return nil, input.Errorf("task types come from --size or from a plan, not both")
	case kind == kindPlan:
		plan, err := segment.Load(path)
		if err != nil {
			return nil, err
		}
		return eet.FromPlan(plan, opts)
	}
	set, err := model.Load(path)
	if err != nil {
		return nil, err
	}
	return eet.FromModels(set.Models, sizes, opts)
}

func buildOptions(c *cli.Context) (opts eet.BuildOptions, err error) {
	opts = eet.BuildOptions{
		Distribution: c.Bool("distribution"), Extrapolate: c.Bool("extrapolate"), Groups: c.Int("groups"),
		Functions: c.StringSlice("function"), Targets: c.StringSlice("target"),
	}
	if opts.Quantile, err = parsed(c, "quantile", units.ParseFraction); err != nil {
		return opts, err
	}
	switch {
	case c.IsSet("quantile") && opts.Quantile == 0:
		return opts, input.Errorf("--quantile must be above 0")
	case opts.Groups < 1:
		return opts, input.Errorf("--groups must be at least 1")
	case c.IsSet("workload"):
		opts.Workload, err = eet.ReadWorkload(c.String("workload"), guideOf(c))
	}
	return opts, err
}

func saveOptions(c *cli.Context, m *eet.Matrix) (path string, opts eet.SaveOptions, err error) {
	path, opts = c.String("output"), eet.SaveOptions{Format: eet.Format(strings.ToLower(c.String("format"))), Seed: c.Uint64("seed")}
	suffix, formatErr := opts.Format.Suffix()
	if !c.IsSet("output") {
		path = strings.TrimSuffix(path, filepath.Ext(path)) + suffix
	}
	tasks, tasksErr := parsed(c, "tasks", units.ParseSize)
	opts.Tasks = int(tasks)
	var unitErr, rateErr, deadlineErr error
	opts.Unit, unitErr = parsed(c, "output-unit", units.ParseTimeUnit)
	opts.ArrivalRate, rateErr = parsed(c, "rate", units.ParseRate)
	opts.DeadlineSeconds, deadlineErr = parsed(c, "deadline", aboveZero(units.ParseSeconds))
	if c.IsSet("fleet") {
		opts.Fleet, err = fleetOf(c, m)
	}
	return path, opts, cmp.Or(formatErr, tasksErr, unitErr, rateErr, deadlineErr, err)
}

// printMatrix shows the times, with a dash where a task type cannot run, and the mix if there is one.
func printMatrix(w io.Writer, m *eet.Matrix) error {
	columns := m.MachineTypes
	if m.Mix != nil {
		columns = append(slices.Clone(columns), "share of tasks")
	}
	return printCells(w, m.TaskTypes, columns, func(i, j int) string {
		switch {
		case j == len(m.MachineTypes):
			return units.Percent(m.Mix[i])
		case m.Extrapolated != nil && m.Extrapolated[i][j]:
			return "~" + units.Seconds(m.Seconds[i][j])
		}
		return units.Seconds(m.Seconds[i][j])
	})
}

// printCells prints the corner of a matrix that fits on a screen.
func printCells(w io.Writer, taskTypes, columns []string, cell func(i, j int) string) error {
	const mostColumns = 6
	rows, shown := min(len(taskTypes), mostRows), min(len(columns), mostColumns)
	t := terminal.NewTable(append([]string{"task type"}, columns[:shown]...)...)
	for i, name := range taskTypes[:rows] {
		cells := []string{name}
		for j := range shown {
			cells = append(cells, cell(i, j))
		}
		t.Add(cells...)
	}
	err := t.Write(w)
	if rows < len(taskTypes) || shown < len(columns) {
		fmt.Fprintf(w, "%d of %d rows and %d of %d columns; --json has all\n", rows, len(taskTypes), shown, len(columns))
	}
	return err
}
