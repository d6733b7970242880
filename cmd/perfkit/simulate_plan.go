package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/noise"
	"github.com/perfkit/perfkit/schedule/scaling"
	"github.com/perfkit/perfkit/schedule/simulation"
	"github.com/perfkit/perfkit/segment"
)

func planSimulationFlags() []cli.Flag {
	const category = "For a plan"
	return append([]cli.Flag{
		&cli.StringFlag{Category: category, Name: "traffic", Value: "random", Usage: "`PATTERN`: uniform, random or spiked"},
		&cli.StringSliceFlag{Category: category, Name: sizeFlagName,
			Usage: "request these `SIZES`; for spiked, the usual and the spike's"},
		&cli.StringSliceFlag{Category: category, Name: "at",
			Usage: "request this `POINT` of several parameters, as in m=64,n=4Ki; may be repeated"},
		&cli.StringFlag{Category: category, Name: "function", Usage: "request only the function `NAME`"},
		inCategory(category, []cli.Flag{coldStartFlag()})[0],
		&cli.BoolFlag{Category: category, Name: "no-cold-starts", Usage: "start instances at once", DisableDefaultText: true},
	}, limitFlags(category, segment.MaxInstances, scaling.MaxQueue)...)
}

func simulatePlan(f *flagReader, files *perfkit.Files, s simulation.PlanScenario) (err error) {
	const defaultRate = 10
	s.Limits, s.Seed, s.NoColdStarts = limitsOf(f), f.Uint64("seed"), f.Bool("no-cold-starts")
	s.Noise = read(f, "noise", noise.Parse)
	if !f.IsSet("noise") {
		s.Noise.Shape = noise.Modelled
	}
	s.Traffic.Pattern, s.Traffic.Function = simulation.Pattern(f.String("traffic")), f.String("function")
	s.Traffic.At = f.StringSlice("at")
	f.refuse(f.IsSet("at") && f.IsSet("trace"), "--at describes made-up requests, and --trace reads real ones: drop one")
	s.Traffic.Rate = cmp.Or(s.Traffic.Rate, defaultRate)
	s.Traffic.Sizes, err = sizesOf(f.Context)
	f.refuse(s.NoColdStarts && f.IsSet("cold-start"), "give --cold-start or --no-cold-starts, not both")
	plan, planErr := planToRun(f, files)
	if planErr == nil && f.IsSet("cold-start") {
		planErr = plan.SetColdStarts(f.String("cold-start"))
	}
	if err := cmp.Or(f.err, err, planErr); err != nil {
		return err
	}
	report, err := s.Run(f.Context.Context, plan)
	if err != nil {
		return err
	}
	warnOfAll(f.Context, report.Warnings)
	if path := files.Path(perfkit.Plan); path != "" {
		defer wrote(f.Context, "", "perfkit serve "+shellWord(path)+" FN, where FN is the folder of the function's spec")
	}
	return printResult(f.Context, report, func(w io.Writer) error { return text.PlanSimulation(w, report) })
}

// planToRun is for simulate and serve, which have none of the flags that shape a plan.
func planToRun(f *flagReader, files *perfkit.Files) (*segment.Plan, error) {
	path := files.Path(perfkit.Plan)
	f.refuse(path != "" && f.IsSet("prices"), "%s has its prices: perfkit segment --prices plans with others", path)
	plan, err := files.Plan()
	_, hasAdvice := errors.AsType[*perfkit.Doubt](err)
	if err != nil && path == "" && !hasAdvice {
		return nil, fmt.Errorf("this is not a plan, so make one with perfkit segment: %w", err)
	}
	return plan, err
}

// limitFlags are the scaling limits that simulate and serve share.
func limitFlags(category string, instances, queue int) []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Category: category, Name: "max-instances", Value: instances,
			Usage: "run at most `N` instances of a target"},
		&cli.IntFlag{Category: category, Name: "max-queue", Value: queue, Usage: "queue at most `N` requests for a target"},
		&cli.StringFlag{Category: category, Name: "idle", Value: strconv.Itoa(scaling.DefaultIdleSeconds) + "s",
			Usage: "release a spare instance after `TIME` idle"},
	}
}

func limitsOf(f *flagReader) scaling.Limits {
	idle := read(f, "idle", units.ParseSeconds)
	return scaling.Limits{Instances: f.Int("max-instances"), Queue: f.Int("max-queue"), IdleSeconds: idle}
}
