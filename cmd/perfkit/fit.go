package main

import (
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
)

func fitCommand() *cli.Command {
	threshold := func(name string, paper float64, usage string) cli.Flag {
		return &cli.StringFlag{Name: name, Usage: usage, DefaultText: units.Percent(paper), Category: "With --method slate:"}
	}
	return readsTables("size=Tokens", &cli.Command{
		Name:      "fit",
		Usage:     "make a model of time against size for each function and target",
		ArgsUsage: "[FILE...]",
		Description: `Cleans the measurements, weighs several families of curves by their error on sizes left out,
and says how time grows, where throughput saturates and what was dropped. It reads every file
that import reads, and ` + resultsFile + ` if none is named.

   perfkit fit results.parquet -o models.json
   perfkit fit results.parquet --method slate --trend 400%`,
		Flags: append(importFlags(),
			outputFileFlag(modelsFile),
			&cli.StringFlag{Name: "method", Value: string(model.Auto), Usage: "`METHOD` auto, or slate for the SLATE paper's cleaning and fit"},
			&cli.BoolFlag{Name: "details", Usage: "describe every curve in full, however many there are", DisableDefaultText: true},
			threshold("spread", clean.SlateSpread, "drop runs until a size's standard deviation is within `SHARE` of its mean"),
			threshold("trend", clean.SlateTrend, "drop a size whose throughput differs from the last by more than `SHARE`"),
			threshold("saturation", model.SlateSaturation, "throughput is saturated while it stays within `SHARE`")),
		Action: runFit,
	})
}

func runFit(c *cli.Context) error {
	opts, err := fitOptions(c)
	if err != nil {
		return err
	}
	paths, output := arguments(c, resultsFile), c.String("output")
	curves, err := readCurves(c, paths)
	if err != nil {
		return err
	}
	set, err := model.Fit(curves, opts)
	if err != nil {
		return err
	}
	if err := set.CheckFitted(); err != nil {
		warnOfModels(c, set)
		return err
	}
	if err := set.Save(output); err != nil {
		return err
	}
	warnOfModels(c, set)
	if err := printResult(c, set, func(w io.Writer) error { return printModels(w, set, c.Bool("details")) }); err != nil {
		return err
	}
	wrote(c, output, afterFit(set, shellWord(output)))
	return nil
}

func fitOptions(c *cli.Context) (model.Options, error) {
	opts := model.Options{Method: model.Method(c.String("method"))}
	for _, t := range []struct {
		flag  string
		value *float64
	}{{"spread", &opts.Spread}, {"trend", &opts.Trend}, {"saturation", &opts.Saturation}} {
		if !c.IsSet(t.flag) {
			continue
		}
		var err error
		switch *t.value, err = parsed(c, t.flag, units.ParseFraction); {
		case err != nil:
			return opts, err
		case opts.Method != model.Slate:
			return opts, input.Errorf("--%s is a threshold of the paper's method: add --method slate", t.flag)
		case *t.value == 0:
			return opts, input.Errorf("--%s must be above 0", t.flag)
		}
	}
	return opts, opts.Validate()
}

// afterFit suggests a plan, with an objective that suits the times if the measurements carry none.
func afterFit(set *model.Set, output string) string {
	for _, m := range set.Models {
		switch {
		case len(m.Points) == 0:
		case m.Setup.ObjectiveSeconds > 0:
			return "perfkit segment " + output
		default:
			objective := units.Seconds(2 * m.Points[len(m.Points)-1].Seconds)
			return "perfkit segment " + output + " --objective " + strings.NewReplacer(" ", "", "µ", "u").Replace(objective)
		}
	}
	return ""
}
