package main

import (
	"cmp"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/figure"
	"github.com/perfkit/perfkit/report/gantt"
	"github.com/perfkit/perfkit/schedule/mapping"
)

// allAlgorithms is the value of --algorithm that compares them.
const allAlgorithms = "all"

func scheduleCommand() *cli.Command {
	return readsTables("task=Job", &cli.Command{
		Name:      "schedule",
		Usage:     "map independent tasks or a workflow onto machines, with a lower bound",
		ArgsUsage: "[EET]",
		Description: `Decides where and when each task runs so that the last one ends early, and says how much
any other schedule could still gain. The algorithms are search (the default), olb, met, mct,
min-min, max-min, sufferage, top-down, heft, mcp, greedy and cluster; all compares them.

    perfkit schedule eet.csv --fleet cpu=4,gpu=1 --count blur=100,fft=40
    perfkit schedule --workflow montage.json --speeds 1,1,2,4 --bandwidth 100MB/s --gantt plan.svg
    perfkit schedule eet.csv --workflow montage.json --noise 20% --robust 5%
    perfkit schedule --synthetic 512x16 --algorithm all`,
		Flags: append(scheduleProblemFlags(),
			&cli.StringFlag{Name: "algorithm", Value: string(mapping.Search), Usage: "schedule by `NAME`"},
			&cli.StringFlag{Name: "time", Value: mapping.DefaultTime.String(), Usage: "search for at most `TIME`"},
			&cli.BoolFlag{Name: "repeatable", Usage: "do all the work that --time stands for, however long it takes", DisableDefaultText: true},
			seedFlag(),
			&cli.StringFlag{Name: "select", Usage: "first choose `N` machines, a share such as 10%, or auto"},
			&cli.StringFlag{Name: "provision", Usage: "give reserved machine time this `WEIGHT` against makespan, as in 50%"},
			&cli.StringFlag{Name: "noise", Usage: "try the schedule with times whose standard deviation is `SHARE` of the mean"},
			&cli.StringFlag{Name: "stddev", Usage: "like --noise, with a standard deviation for each cell in `FILE`", TakesFile: true},
			&cli.IntFlag{Name: "samples", Usage: "try it `N` times", DefaultText: "up to 2000"},
			&cli.StringFlag{Name: "robust", Usage: "let the makespan grow by `SHARE` to withstand the noise"},
			&cli.BoolFlag{Name: "assignments", Usage: "list every task, however many", DisableDefaultText: true},
			&cli.StringFlag{Name: "gantt", Usage: "draw the schedule in `FILE` (.svg, .png or .pdf)", TakesFile: true},
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the schedule to `FILE` (.csv or .json)", TakesFile: true},
		),
		Action: runSchedule,
	})
}

func runSchedule(c *cli.Context) error {
	if err := checkScheduleFlags(c); err != nil {
		return err
	}
	job, err := readScheduleJob(c)
	if err != nil {
		return err
	}
	opts, err := scheduleOptions(c, job)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	report, err := solveSchedule(c, job, opts)
	if err != nil {
		return err
	}
	if report.CutByClock {
		warn(c, "the clock cut the search short, because this machine is busy or the problem is large, so another run may differ; "+
			"try a longer --time, or --repeatable to ignore the clock")
	}
	if err := saveSchedule(c, job, report); err != nil {
		return err
	}
	err = printResult(c, report, func(w io.Writer) error { return report.print(w, c.Bool("assignments")) })
	for _, flag := range []string{"save-eet", "output", "gantt"} {
		wrote(c, c.String(flag), "")
	}
	if !c.IsSet("gantt") {
		wrote(c, "", "add --gantt schedule.svg to draw it, or -o schedule.csv to keep it")
	}
	return err
}

// checkScheduleFlags refuses a flag that would have no effect, and a file that could not be written after the search.
func checkScheduleFlags(c *cli.Context) error {
	for _, needs := range [][]string{
		{"speeds", "workflow"}, {"bandwidth", "workflow"}, {"latency", "workflow"}, {"cluster-bandwidth", "bandwidth"}, {"mix", "tasks"},
		{"robust", "noise", "stddev"}, {"samples", "noise", "stddev"},
		{"heterogeneity", "synthetic"}, {"consistent", "synthetic"}, {"mean", "synthetic"}, {"save-eet", "synthetic"},
	} {
		if c.IsSet(needs[0]) && !slices.ContainsFunc(needs[1:], c.IsSet) {
			return input.Errorf("--%s needs --%s", needs[0], strings.Join(needs[1:], " or --"))
		}
	}
	for _, rivals := range [][]string{
		{"fleet", "speeds", "clusters"}, {"count", "tasks", "workflow"}, {"noise", "stddev"}, {"synthetic", "speeds", "unit"},
	} {
		if set := slices.DeleteFunc(rivals, func(name string) bool { return !c.IsSet(name) }); len(set) > 1 {
			return input.Errorf("--%s and --%s do not go together", set[0], set[1])
		}
	}
	if path := c.String("output"); path != "" && extensionOf(path) != "csv" && extensionOf(path) != "json" {
		return input.Errorf("--output: %s must end in .csv or .json", path)
	}
	_, err := parsed(c, "gantt", func(path string) (figure.Format, error) { return figure.ParseFormat(extensionOf(path)) })
	return err
}

func extensionOf(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

func scheduleOptions(c *cli.Context, job *scheduleJob) (mapping.Options, error) {
	seconds, timeErr := parsed(c, "time", units.ParseSeconds)
	selected, selectErr := parsed(c, "select", func(text string) (int, error) { return parseSelection(text, job.Problem) })
	provision, provisionErr := parsed(c, "provision", units.ParseFraction)
	robust, robustErr := parsed(c, "robust", units.ParseFraction)
	noise, noiseErr := job.noise(c)
	// The library reads 0 as "not set", and here it means as little as can be.
	atLeast := func(flag string, value float64) float64 {
		if c.IsSet(flag) {
			return max(value, math.SmallestNonzeroFloat64)
		}
		return value
	}
	return mapping.Options{
		Algorithm: mapping.Algorithm(strings.ToLower(c.String("algorithm"))), Time: max(units.Duration(seconds), 1), Seed: c.Uint64("seed"),
		Select: selected, Provision: atLeast("provision", provision), Robust: atLeast("robust", robust), Noise: noise,
		Repeatable: c.Bool("repeatable"),
	}, cmp.Or(timeErr, selectErr, provisionErr, robustErr, noiseErr)
}

func parseSelection(text string, p *mapping.Problem) (int, error) {
	if text == "auto" {
		return p.UsefulMachines()
	}
	if share, err := units.ParseFraction(text); err == nil && strings.HasSuffix(text, "%") && share > 0 && share <= 1 {
		return max(int(math.Round(share*float64(p.Machines()))), 1), nil
	}
	if count, err := strconv.Atoi(text); err == nil && count > 0 {
		return count, nil
	}
	return 0, input.Errorf("%q is not a number of machines, a share such as 10%%, or auto", text)
}

// solveSchedule runs the algorithm, or runs them all and reports the shortest schedule beside the others' makespans.
func solveSchedule(c *cli.Context, job *scheduleJob, opts mapping.Options) (*scheduleReport, error) {
	algorithms := []mapping.Algorithm{cmp.Or(opts.Algorithm, mapping.Search)}
	if opts.Algorithm == allAlgorithms {
		algorithms = mapping.Algorithms()
	}
	var (
		best     *mapping.Result
		winner   mapping.Algorithm
		compared []comparedAlgorithm
		bound    float64
	)
	for _, opts.Algorithm = range algorithms {
		result, err := mapping.Solve(job.Problem, opts)
		if err != nil && best == nil {
			return nil, err
		} else if err != nil {
			warn(c, "%v", err)
			continue
		}
		compared, bound = append(compared, comparedAlgorithm{opts.Algorithm, result.Schedule.Makespan()}), max(bound, result.LowerBound)
		if best == nil || result.Schedule.Makespan() < best.Schedule.Makespan() {
			best, winner = result, opts.Algorithm
		}
		best.Hurried = best.Hurried || result.Hurried
	}
	best.LowerBound = min(bound, best.Schedule.Makespan())
	report, err := newScheduleReport(job.Problem, winner, best)
	if err == nil && len(algorithms) > 1 {
		report.Algorithms = compared
	}
	return report, err
}

func saveSchedule(c *cli.Context, job *scheduleJob, report *scheduleReport) error {
	if path := c.String("save-eet"); path != "" {
		if _, err := job.matrix.Save(path, eet.SaveOptions{}); err != nil {
			return err
		}
	}
	if path := c.String("output"); path != "" {
		if err := report.save(path); err != nil {
			return err
		}
	}
	if path := c.String("gantt"); path != "" {
		chart := gantt.Chart{Title: report.heading(), Problem: job.Problem, Schedule: report.schedule, Kinds: job.kinds, LowerBound: report.LowerBoundSeconds}
		return chart.Figure().Save(path)
	}
	return nil
}
