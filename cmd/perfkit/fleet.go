package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/eet/sizing"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/latency"
)

func fleetCommand() *cli.Command {
	return readsTables("price=Spot", &cli.Command{
		Name:      "fleet",
		Usage:     "find the cheapest fleet for a latency, a throughput or a makespan, or the fastest for a budget",
		ArgsUsage: "[EET | DIR | PLAN | MODELS | RESULTS...]",
		Description: `The answer is exact, or comes with a proven gap if the search runs out of time.
Without --prices it takes those in the matrix's own file, or else prices.csv, or else
those in the plan.json or models.json beside the matrix.
Exits 3 if no fleet meets the target.

    perfkit fleet models.json --trace requests.csv --objective 1s --percentile 99
    perfkit fleet eet.csv --rate 150/s --objective 500ms --routing size
    perfkit fleet eet.csv --prices prices.csv --throughput 125 --calibrate runs.csv
    perfkit fleet --makespan 10min --tasks 100k --routing affinity
    perfkit fleet --budget 5/h --frontier`,
		Flags: append([]cli.Flag{
			fileFlag("prices", "read machine, usd_per_hour and max_count from `FILE`, or a plan's or models' prices"),
			textFlag("throughput", "deliver `RATE` tasks, as in 125 (a second) or 2M/h"),
			textFlag("makespan", "finish a bag of --tasks in `TIME`"),
			textFlag("tasks", "the bag holds `N` tasks"),
			textFlag("budget", "spend at most `PRICE`, as in 5 (dollars an hour) or 0.002/s"),
			textFlag("headroom", "leave room for `SHARE` more traffic or tasks, such as 20%"),
			&cli.StringFlag{Name: "routing", Value: string(sizing.FCFS), Usage: "`NAME`: fcfs (one queue), affinity or size"},
			boolFlag("frontier", "also show cost against throughput, or against the objective"),
			&cli.IntFlag{Name: "points", Value: sizing.DefaultPoints, Usage: "the frontier has at most `N` fleets"},
			textFlag("time", "search for at most `TIME` (default: 0.8s, or 2s for affinity)"),
			mixFlag(), unitFlag(), calibrateFlag(),
		}, latencyFlags()...),
		Action: runFleet,
	})
}

func runFleet(c *cli.Context) error {
	f := &flagReader{Context: c}
	opts := sizing.Options{
		Throughput: read(f, "throughput", units.ParseRate), Headroom: read(f, "headroom", units.ParseFraction),
		MakespanSeconds:  read(f, "makespan", aboveZero(units.ParseSeconds)),
		BudgetUSDPerHour: read(f, "budget", aboveZero(parseBudget)), Tasks: int(read(f, "tasks", units.ParseSize)),
		Frontier: c.Bool("frontier"), Points: c.Int("points"), Routing: sizing.Routing(c.String("routing")),
		Time: units.Duration(read(f, "time", aboveZero(units.ParseSeconds))),
	}
	f.refuse(opts.Frontier && opts.Points < 1, "--points must be at least 1")
	if c.IsSet("objective") || c.IsSet("trace") || c.IsSet("percentile") || c.IsSet("workload") {
		return fleetForLatency(f, opts)
	}
	for _, name := range []string{"speed", "function", "extrapolate", concurrencyFlagName} {
		f.refuse(c.IsSet(name), "--%s is for a latency objective: add --objective, with --trace or --rate", name)
	}
	f.refuse(c.IsSet("rate") && c.IsSet("throughput"), "without --objective, --rate is the --throughput: drop one")
	runs := latencyOptions(f)
	opts.Throughput = cmp.Or(opts.Throughput, runs.Traffic.Rate)
	if opts.Routing == latency.BySize {
		opts.Routing = sizing.Affinity
	}
	files, err := f.open(perfkit.Matrix)
	if err != nil {
		return err
	}
	m, err := files.MatrixToSize()
	if err != nil {
		return err
	}
	opts.Mix, err = mixOf(c, m)
	if err != nil {
		return err
	}
	prices, err := files.PricesFor(m)
	if err != nil {
		return err
	}
	opts.Calibration, err = calibrationOf(c, m, opts.Mix)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	result, err := sizing.Choose(c.Context, m, prices, opts)
	if err != nil {
		return err
	}
	warnOfAll(c, result.Warnings)
	result.Reason = withFlags(result.Reason)
	expected := latency.Expect(result, m, runs.Options)
	err = printResult(c, struct {
		*sizing.Result
		*latency.Expectation
	}{result, expected}, func(w io.Writer) error { return text.Sizing(flagWriter{w}, result, expected) })
	if err != nil {
		return err
	}
	if result.Reason != "" {
		return errAnswerNo
	}
	if c.Bool("json") && !c.Bool("quiet") {
		text.Calibration(flagWriter{c.App.ErrWriter}, result.Calibration)
	}
	if result.Fleet != nil {
		fleet := shellWord(m.FormatFleet(result.Choice.Fleet))
		wrote(c, "", "perfkit heet "+sameMatrix(c, matrixPaths(files)...)+" --fleet "+fleet)
	}
	return nil
}

func aboveZero(parse func(string) (float64, error)) func(string) (float64, error) {
	return func(text string) (float64, error) {
		value, err := parse(text)
		if err == nil && value == 0 {
			err = input.Errorf("it must be above 0")
		}
		return value, err
	}
}

func parseBudget(text string) (float64, error) {
	if !strings.Contains(text, "/") {
		text += "/h"
	}
	return units.ParsePrice(text)
}
