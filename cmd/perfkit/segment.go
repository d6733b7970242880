package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/pricing"
	"github.com/perfkit/perfkit/segment"
)

func segmentCommand() *cli.Command {
	return readsTables("price=Spot", &cli.Command{
		Name:      "segment",
		Usage:     "plan the cheapest target that meets an objective at every size",
		ArgsUsage: "[MODELS]",
		Description: `Cuts each function's sizes into segments and gives each the cheapest target whose
upper bound meets the objective. The objective and the prices default to the spec's.
Exits 3 if some sizes are infeasible or unmeasured; the plan is still written.

    perfkit segment models.json --objective 250ms --prices prices.csv
    perfkit segment --manifest application.yaml
    perfkit segment --sweep`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "objective", Usage: "the longest `TIME` that a call may take, such as 250ms"},
			percentileFlag(),
			&cli.StringFlag{Name: "prices", Usage: "read machine and usd_per_hour from `FILE`", TakesFile: true},
			&cli.StringSliceFlag{Name: "function", Usage: "plan only the function `NAME`; may be repeated"},
			&cli.StringFlag{Name: "sizes", Usage: "plan the sizes `MIN..MAX` (default: all that were asked for)"},
			&cli.StringFlag{Name: "manifest", Usage: "read sizes, objectives and minimum instances from `FILE`", TakesFile: true},
			&cli.StringFlag{Name: "billing-step", Usage: "bill each call in whole steps of `TIME`"},
			&cli.StringFlag{Name: "request-share", Value: units.Percent(segment.DefaultRequestShare), Usage: "request cost as `SHARE` of 1 s of minimum group"},
			&cli.BoolFlag{Name: "sweep", Usage: "show cost against objective", DisableDefaultText: true},
			outputFileFlag(planFile),
		},
		Action: runSegment,
	})
}

func runSegment(c *cli.Context) error {
	path, err := oneArgument(c, modelsFile)
	if err != nil {
		return err
	}
	set, err := model.Load(path)
	if err != nil {
		return err
	}
	opts, err := segmentOptions(c, set)
	if err != nil {
		return err
	}
	var result struct {
		*segment.Plan
		Sweep []segment.Sweep `json:"sweep,omitempty"`
	}
	if c.Bool("sweep") {
		if result.Sweep, err = segment.SweepObjectives(set.Models, opts); err != nil {
			return err
		}
	}
	if result.Plan, err = segment.Make(set.Models, opts); errors.Is(err, segment.ErrNoObjective) && c.Bool("sweep") {
		defer wrote(c, "", "choose one, and add it with --objective to write a plan")
		return printResult(c, result, func(w io.Writer) error { return printSweeps(w, result.Sweep) })
	} else if errors.Is(err, segment.ErrNoObjective) {
		return fmt.Errorf("%w, or see the choices with --sweep", err)
	} else if err != nil {
		return err
	}
	if err := result.Save(c.String("output")); err != nil {
		return err
	}
	warnOfUnusedOptions(c, result.Plan, opts)
	err = printResult(c, result, func(w io.Writer) error {
		return errors.Join(printSweeps(w, result.Sweep), printPlan(w, result.Plan))
	})
	next := "perfkit simulate " + harness.JoinCommand([]string{c.String("output")})
	if !result.Feasible() && !c.Bool("sweep") {
		next = "add --sweep to see what other objectives cover and cost"
	}
	wrote(c, c.String("output"), next)
	if err == nil && !result.Feasible() {
		return errAnswerNo
	}
	return err
}

func segmentOptions(c *cli.Context, set *model.Set) (opts segment.Options, err error) {
	if opts.ObjectiveSeconds, err = parsed(c, "objective", units.ParsePositiveSeconds); err != nil {
		return opts, err
	}
	if opts.Percentile, err = parsed(c, "percentile", segment.ParsePercentile); err != nil {
		return opts, err
	}
	if opts.BillingStepSeconds, err = parsed(c, "billing-step", units.ParseSeconds); err != nil {
		return opts, err
	}
	share, err := parsed(c, "request-share", units.ParseFraction)
	if opts.RequestShare = &share; err != nil {
		return opts, err
	}
	if path := c.String("prices"); path != "" {
		if opts.Prices, err = pricing.Read(path, guideOf(c)); err != nil {
			return opts, err
		}
	}
	opts.Functions, err = requirements(c, set)
	return opts, err
}

// requirements starts from the manifest, or from all the models, and applies --function and --sizes.
func requirements(c *cli.Context, set *model.Set) (wanted []segment.Requirement, err error) {
	for _, name := range set.Functions() {
		wanted = append(wanted, segment.Requirement{Function: name})
	}
	if path := c.String("manifest"); path != "" {
		if wanted, err = perfkit.ReadManifest(path); err != nil {
			return nil, err
		}
	}
	wanted, err = input.Choose("function", wanted, c.StringSlice("function"), func(want segment.Requirement) string { return want.Function })
	if err != nil {
		return nil, err
	}
	if c.IsSet("sizes") {
		lowest, highest, err := units.ParseSizeRange(c.String("sizes"))
		if err != nil {
			return nil, input.Errorf("--sizes: %w", err)
		}
		for i := range wanted {
			wanted[i].MinSize, wanted[i].MaxSize = lowest, highest
		}
	}
	return wanted, nil
}

// warnOfUnusedOptions points out a price or a minimum that the user gave in vain, perhaps by a slip of the pen.
func warnOfUnusedOptions(c *cli.Context, plan *segment.Plan, opts segment.Options) {
	warned := map[string]bool{}
	for i, f := range plan.Functions {
		for _, t := range f.Targets {
			if !t.Candidate && opts.Functions[i].MinInstances[t.Name] > 0 {
				warn(c, "no size of %s is planned on %s, so none of its instances are kept", f.Name, t.Name)
			}
			if opts.Prices == nil || warned[t.Name] {
				continue
			}
			if _, err := opts.Prices.Of(t.Name); err != nil {
				warned[t.Name] = true
				warn(c, "%s keeps the spec's price, %s/h, because of %v", t.Name, units.Dollars(t.USDPerHour), err)
			}
		}
	}
}
