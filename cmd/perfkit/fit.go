package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/clean"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/report/text"
)

func fitCommand() *cli.Command {
	threshold := func(name string, paper float64, usage string) cli.Flag {
		return &cli.StringFlag{Name: name, Usage: "with slate, " + usage, DefaultText: units.Percent(paper)}
	}
	return readsTables("size=Tokens", &cli.Command{
		Name:      "fit",
		Usage:     "turn measurements into models that predict the time at any input",
		ArgsUsage: "[DIR | FILE...]",
		Description: `It makes one model for each function and target, and says how time grows, how accurate
the model is and which runs it left out. It reads any file that import reads, or the folder of a run (by default the
current folder).

    perfkit fit results.parquet -o models.json
    perfkit fit timings.csv --params m,n,k
    perfkit fit results.parquet --method slate --trend 400%`,
		Flags: append(importFlags(),
			outputFileFlag(perfkit.ModelsFile),
			&cli.StringFlag{Name: "method", Value: string(model.Auto), Usage: "`METHOD` auto, or slate for the SLATE paper's"},
			boolFlag("details", "describe every model in full, however many there are"),
			threshold("spread", clean.SlateSpread, "drop runs until a size's standard deviation is within `SHARE` of its mean"),
			threshold("trend", clean.SlateTrend, "drop a size whose throughput differs from the last by more than `SHARE`"),
			threshold("saturation", model.SlateSaturation, "throughput is saturated while it stays within `SHARE`")),
		Action: runFit,
	})
}

func runFit(c *cli.Context) error {
	f, opts := &flagReader{Context: c}, model.Options{Method: model.Method(c.String("method"))}
	threshold := func(name string) float64 {
		share := read(f, name, units.ParseFraction)
		f.refuse(c.IsSet(name) && opts.Method != model.Slate,
			"--%s is a threshold of the paper's method: add --method slate", name)
		f.refuse(c.IsSet(name) && share == 0, "--%s must be above 0", name)
		return share
	}
	opts.Spread, opts.Trend, opts.Saturation = threshold("spread"), threshold("trend"), threshold("saturation")
	f.err = cmp.Or(f.err, opts.Validate())
	files, err := f.open(perfkit.Results)
	if err != nil {
		return err
	}
	set, err := files.Fit(opts)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	if err := set.Save(c.String("output")); err != nil {
		return err
	}
	defer wrote(c, c.String("output"), afterFit(set, shellWord(c.String("output"))))
	return printResult(c, set, func(w io.Writer) error {
		return text.Models(flagWriter{w}, set.Models, c.Bool("details"))
	})
}

// afterFit suggests a plan, with an objective that suits the times if the measurements carry none.
func afterFit(set *model.Set, output string) string {
	for _, m := range set.Models {
		switch {
		case !m.Fitted():
		case m.Setup.ObjectiveSeconds > 0:
			return "perfkit segment " + output
		default:
			objective := units.Seconds(2 * m.Longest())
			return "perfkit segment " + output + " --objective " + strings.NewReplacer(" ", "", "µ", "u").Replace(objective)
		}
	}
	return ""
}
