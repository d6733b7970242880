package main

import (
	"cmp"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/gantt"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/mapping"
	"github.com/perfkit/perfkit/schedule/noise"
)

func scheduleCommand() *cli.Command {
	return readsTables("task=Job", &cli.Command{
		Name:      "schedule",
		Usage:     "map independent tasks or a workflow onto machines, with a lower bound",
		ArgsUsage: "[EET | FOLDER | PLAN | MODELS | RESULTS]",
		Description: `Decides where and when each task runs so that the last one ends early, and says how much
any other schedule could still gain. The algorithms are search (the default), olb, met, mct,
min-min, max-min, sufferage, top-down, heft, mcp, greedy and cluster; all compares them.
frugal, emrsa-1 and emrsa-2 look for low energy within a --deadline.

    perfkit schedule eet.csv --fleet cpu=4,gpu=1 --count blur=100,fft=40
    perfkit schedule --workflow montage.json --speeds 1,1,2,4 --bandwidth 100MB/s --gantt plan.svg
    perfkit schedule eet.csv --workflow montage.json --noise 20% --robust 5%
    perfkit schedule --synthetic 512x16 --algorithm all`,
		Flags: append(scheduleProblemFlags(),
			&cli.StringFlag{Name: "algorithm", Value: string(mapping.Search), Usage: "schedule by `NAME`"},
			&cli.StringFlag{Name: "time", Value: mapping.DefaultTime.String(), Usage: "search for at most `TIME`"},
			boolFlag("repeatable", "do all the work that --time stands for, however long it takes, and report no times"),
			seedFlag(),
			textFlag("deadline", "exit with status 3 if the last task ends after `TIME`"),
			textFlag("watts", "`POWER` of a busy machine above an idle one's, as in cpu=65,gpu=250"),
			fileFlag("joules", "like --watts, with the energy of each cell in `FILE`"),
			textFlag("select", "first choose `N` machines, a share such as 10%, or auto"),
			textFlag("provision", "give reserved machine time this `WEIGHT` against makespan, as in 50%"),
			textFlag("noise", "try the schedule with times whose standard deviation is `SHARE` of the mean"),
			fileFlag("stddev", "like --noise, with a standard deviation for each cell in `FILE`"),
			&cli.IntFlag{Name: "samples", Usage: "try it `N` times", DefaultText: "up to 2000"},
			textFlag("robust", "let the makespan grow by `SHARE` to withstand the noise"),
			boolFlag("assignments", "list every task, however many"),
			fileFlag("gantt", "draw the schedule in `FILE` (.svg, .png or .pdf)"),
			outputFlag("", "write the schedule to `FILE` (.csv or .json)"),
		),
		Action: runSchedule,
	})
}

func runSchedule(c *cli.Context) error {
	f := &flagReader{Context: c}
	checkScheduleFlags(f)
	opts := scheduleOptions(f)
	m, err := scheduleMatrix(f, opts.Noise)
	if err := cmp.Or(f.err, err); err != nil {
		return err
	}
	problem, err := scheduleProblem(f, m)
	if err := cmp.Or(f.err, err); err != nil {
		return err
	}
	problem.Watts = scheduleWatts(f, m, problem)
	opts.Select = read(f, "select", problem.ParseSelect)
	if err := cmp.Or(f.err, checkColumns(c)); err != nil {
		return err
	}
	report, err := mapping.NewReport(problem, opts)
	if err != nil {
		return err
	}
	for _, reason := range report.Skipped {
		warn(c, "%v", reason)
	}
	if report.CutByClock {
		warn(c, "the clock cut the search short, because this machine is busy or the problem is large, "+
			"so another run may differ; try a longer --time, or --repeatable to ignore the clock")
	}
	if c.String("save-eet") != "" {
		_, err = m.Save(c.String("save-eet"), eet.SaveOptions{})
	}
	if err == nil && c.String("output") != "" {
		err = report.Save(c.String("output"))
	}
	if err == nil && c.String("gantt") != "" {
		err = gantt.Figure(report).Save(c.String("gantt"))
	}
	if err != nil {
		return err
	}
	err = printResult(c, report, func(w io.Writer) error { return text.Schedule(w, report, c.Bool("assignments")) })
	for _, flag := range []string{"save-eet", "output", "gantt"} {
		wrote(c, c.String(flag), "")
	}
	if !c.IsSet("gantt") {
		wrote(c, "", "add --gantt schedule.svg to draw it, or -o schedule.csv to keep it")
	}
	if err == nil && report.MeetsDeadline != nil && !*report.MeetsDeadline {
		return errAnswerNo
	}
	return err
}

// checkScheduleFlags refuses a flag that would have no effect, and a file that could not be written after the search.
func checkScheduleFlags(f *flagReader) {
	for _, needs := range [][]string{
		{"speeds", "workflow"}, {"bandwidth", "workflow"}, {"latency", "workflow"}, {"cluster-bandwidth", "bandwidth"},
		{"mix", "tasks"}, {"robust", "noise", "stddev"}, {"samples", "noise", "stddev"},
		{"heterogeneity", "synthetic"}, {"consistent", "synthetic"}, {"mean", "synthetic"}, {"save-eet", "synthetic"},
	} {
		lacking := f.IsSet(needs[0]) && !slices.ContainsFunc(needs[1:], f.IsSet)
		f.refuse(lacking, "--%s needs --%s", needs[0], strings.Join(needs[1:], " or --"))
	}
	for _, rivals := range [][]string{
		{"fleet", "speeds", "clusters"}, {"count", "tasks", "workflow"}, {"noise", "stddev"}, {"synthetic", "speeds", "unit"},
		{"watts", "joules"},
	} {
		set := slices.DeleteFunc(rivals, func(name string) bool { return !f.IsSet(name) })
		f.refuse(len(set) > 1, "--%s do not go together", strings.Join(set, " and --"))
	}
	output := f.String("output")
	f.refuse(output != "" && extensionOf(output) != "csv" && extensionOf(output) != "json",
		"--output: %s must end in .csv or .json", output)
	read(f, "gantt", func(path string) (figure.Format, error) { return figure.ParseFormat(extensionOf(path)) })
}

func extensionOf(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

func scheduleOptions(f *flagReader) mapping.Options {
	// The library reads 0 as "not set", and here it means as little as can be.
	aboveZero := func(text string) (float64, error) {
		share, err := units.ParseFraction(text)
		return max(share, math.SmallestNonzeroFloat64), err
	}
	opts := mapping.Options{
		Algorithm: mapping.Algorithm(strings.ToLower(f.String("algorithm"))), Seed: f.Uint64("seed"),
		Time: max(units.Duration(read(f, "time", units.ParseSeconds)), 1), Repeatable: f.Bool("repeatable"),
		Provision: read(f, "provision", aboveZero), Robust: read(f, "robust", aboveZero),
		Deadline: read(f, "deadline", units.ParsePositiveSeconds),
	}
	if scatter := read(f, "noise", noise.Parse); f.IsSet("noise") || f.IsSet("stddev") {
		f.refuse(scatter.Shape == noise.Modelled, "--noise: a matrix has no models: give a spread, such as 20%%")
		opts.Noise = &mapping.Noise{Spread: scatter.Spread, Samples: f.Int("samples")}
	}
	return opts
}
