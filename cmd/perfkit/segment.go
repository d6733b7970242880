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
	"github.com/perfkit/perfkit/schedule/provision"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/segment"
)

func segmentCommand() *cli.Command {
	const forTraffic = "For the lowest total cost of some traffic"
	return readsTables("price=Spot", &cli.Command{
		Name:      "segment",
		Usage:     "choose the cheapest target that meets a deadline, for each input",
		ArgsUsage: "[DIR | MODELS | PLAN | RESULTS...]",
		Description: `It writes a plan: ranges of inputs, called segments, each with the cheapest target that is fast
enough there. The deadline and the prices come from the flags, or else from the spec or the plan that you give it.

With --trace or --rate it also counts the time that instances stand idle. It then chooses the targets, and how many
instances of each to keep running, for the lowest total cost.

It exits with 3 if some inputs have no target that is known to meet the deadline. The plan is still written.

    perfkit segment models.json --objective 250ms --prices prices.csv
    perfkit segment models.json --trace requests.csv --cold-start 5s
    perfkit segment --manifest application.yaml
    perfkit segment --sweep`,
		Flags: slices.Concat([]cli.Flag{
			textFlag("objective", "the deadline: the longest `TIME` that a call may take, such as 250ms"),
			percentileFlag(), mostInFlightFlag("best"),
			fileFlag("prices", "read prices from `FILE`: a table of machine and usd_per_hour, a plan or models"),
			listFlag("function", "plan only the function `NAME`; may be repeated"),
			textFlag("sizes", "plan the sizes `MIN..MAX`, or ranges such as 'm=1..64 n=1k..4k' (default: all)"),
			&cli.StringFlag{Name: "memory-headroom", Value: units.Percent(segment.DefaultMemoryHeadroom),
				Usage: "keep this `SHARE` of a target's memory limit free"},
			fileFlag("manifest", "read sizes, objectives and minimum instances from `FILE`"),
			textFlag("billing-step", "bill each call in whole steps of `TIME`"),
			&cli.StringFlag{Name: "request-share", Value: units.Percent(segment.DefaultRequestShare),
				Usage: "charge each call this `SHARE` of a second of the instances that are kept running"},
			boolFlag("sweep", "show what tighter and looser deadlines would cost"), explainFlag(),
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
	var fitted []*provision.Result
	next := "perfkit simulate " + shellWord(output)
	switch {
	case !result.Feasible() && !opts.Sweep:
		next = "add --sweep to see what other deadlines cover and cost"
	case result.Traffic == nil && result.GroupUSDPerHour > 0:
		next = "add --trace FILE or --rate 10/s to plan for the total cost of your traffic"
	case c.IsSet("trace"):
		next += sameFlags(c, nil, "trace", "speed", "unit", "idle", "max-instances", "max-queue")
	}
	if result.Traffic != nil {
		fitted = append(fitted, result.Traffic)
	}
	defer wrote(c, output, next)
	return answer(printResult(c, result, func(w io.Writer) error {
		err := errors.Join(text.Sweeps(w, result.Sweep), text.Plan(w, result.Plan, fitted...))
		if c.Bool("explain") {
			err = errors.Join(err, text.PlanTerms(w, result.Plan, fitted...))
		}
		return err
	}), result.Feasible() && (result.Traffic == nil || result.Traffic.Met()))
}
