package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/segment"
)

func segmentCommand() *cli.Command {
	const forTraffic = "For the lowest total cost of some traffic"
	return readsTables("price=Spot", &cli.Command{
		Name:      "segment",
		Usage:     "plan the cheapest target that meets an objective at every size",
		ArgsUsage: "[DIR | MODELS | PLAN | RESULTS...]",
		Description: `Cuts each function's sizes into segments and gives each the cheapest target whose
upper bound meets the objective. The objective and the prices default to the spec's,
or to the plan's if a plan file is given. With a --trace or a --rate it uses only the
targets, and keeps only the instances running, that make the total cost lowest.
Exits 3 if some sizes are infeasible or unmeasured; the plan is still written.

    perfkit segment models.json --objective 250ms --prices prices.csv
    perfkit segment models.json --trace requests.csv --cold-start 5s
    perfkit segment --manifest application.yaml
    perfkit segment --sweep`,
		Flags: slices.Concat([]cli.Flag{
			textFlag("objective", "the longest `TIME` that a call may take, such as 250ms"),
			percentileFlag(), mostInFlightFlag("best"),
			fileFlag("prices", "read prices from `FILE`: a table of machine and usd_per_hour, a plan or models"),
			listFlag("function", "plan only the function `NAME`; may be repeated"),
			textFlag("sizes", "plan the sizes `MIN..MAX`, or ranges such as 'm=1..64 n=1k..4k' (default: all)"),
			&cli.StringFlag{Name: "memory-headroom", Value: units.Percent(segment.DefaultMemoryHeadroom),
				Usage: "keep this `SHARE` of a target's memory limit free"},
			fileFlag("manifest", "read sizes, objectives and minimum instances from `FILE`"),
			textFlag("billing-step", "bill each call in whole steps of `TIME`"),
			&cli.StringFlag{Name: "request-share", Value: units.Percent(segment.DefaultRequestShare),
				Usage: "each call pays this `SHARE` of what the minimum instances cost a second"},
			boolFlag("sweep", "show cost against objective"),
			outputFileFlag(perfkit.PlanFile),
		}, inCategory(forTraffic, append(trafficFlags(), coldStartFlag(), seedFlag())),
			limitFlags(forTraffic, segment.MaxInstances, scaling.MaxQueue), importFlags()),
		Action: runSegment,
	})
}

func runSegment(c *cli.Context) error {
	f, output := &flagReader{Context: c}, c.String("output")
	opts := perfkit.PlanOptions{
		Options: segment.Options{
			ObjectiveSeconds:   read(f, "objective", units.ParsePositiveSeconds),
			Percentile:         read(f, "percentile", segment.ParsePercentile),
			Concurrency:        mostInFlight(f),
			BillingStepSeconds: read(f, "billing-step", units.ParseSeconds),
			RequestShare:       new(read(f, "request-share", units.ParseFraction)),
			MemoryHeadroom:     new(read(f, "memory-headroom", units.ParseFraction)),
		},
		Manifest: c.String("manifest"), Only: c.StringSlice("function"), Sweep: c.Bool("sweep"),
		ColdStart: c.String("cold-start"),
	}
	read(f, "sizes", func(value string) (_ bool, err error) {
		if strings.Contains(value, "=") {
			opts.Ranges, err = profile.ParseParams(value)
		} else {
			opts.MinSize, opts.MaxSize, err = units.ParseSizeRange(value)
		}
		return true, err
	})
	traffic, limits := trafficOf(f), limitsOf(f)
	files, err := f.open(perfkit.Models)
	if err != nil {
		return err
	}
	var result perfkit.Planned
	if slices.ContainsFunc([]string{"trace", "rate", "workload", "idle", "max-instances", "max-queue"}, c.IsSet) {
		result, err = files.PlanForTraffic(c.Context, opts, traffic, limits)
	} else {
		result, err = files.MakePlan(opts)
	}
	if errors.Is(err, segment.ErrNoObjective) {
		return fmt.Errorf("%w, or see the choices with --sweep", err)
	} else if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	if result.Plan == nil {
		defer wrote(c, "", "choose one, and add it with --objective to write a plan")
		return printResult(c, result, func(w io.Writer) error { return text.Sweeps(w, result.Sweep) })
	}
	if err := result.Save(output); err != nil {
		return err
	}
	next := "perfkit simulate " + shellWord(output)
	if !result.Feasible() && !opts.Sweep {
		next = "add --sweep to see what other objectives cover and cost"
	}
	defer wrote(c, output, next)
	return answer(printResult(c, result, func(w io.Writer) error {
		if result.Traffic != nil {
			return errors.Join(text.Sweeps(w, result.Sweep), text.PlanForTraffic(w, result.Plan, result.Traffic))
		}
		return errors.Join(text.Sweeps(w, result.Sweep), text.Plan(w, result.Plan))
	}), result.Feasible() && (result.Traffic == nil || result.Traffic.Met()))
}
