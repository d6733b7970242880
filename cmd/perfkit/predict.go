package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/report/text"
)

func predictCommand() *cli.Command {
	return readsTables("size=Tokens", &cli.Command{
		Name:      "predict",
		Usage:     "say how long a call takes at any input",
		ArgsUsage: "[DIR | MODELS | PLAN | RESULTS...]",
		Description: `It gives the expected time on each target, and the range that holds nine calls in ten. It gives
no time outside the measured inputs, unless you add --extrapolate.

To ask many questions at once, give --input a table with a column size, or a column for each parameter. The columns
function and target are optional.

Given a plan, it answers only for the target that the plan chooses, and exits with 3 if there is none.

    perfkit predict models.json --size 10k 64Ki
    perfkit predict models.json --at m=64,n=512,k=8
    perfkit predict models.json --size 1Ki --concurrency 1 8 32
    perfkit predict models.json --input queries.csv --extrapolate --json`,
		Flags: append([]cli.Flag{
			sizeFlag("predict at `SIZE`s such as 4096, 1e6 or 64Ki"),
			listFlag("at", "predict at a `POINT` of several parameters, as in m=64,n=4Ki; may be repeated"),
			listFlag(concurrencyFlagName, "with `N` calls in flight on one instance; also gives the throughput"),
			fileFlag("input", "read the questions from the table `FILE`"),
			textFlag("function", "only the function `NAME`"),
			textFlag("target", "only the target `NAME`"),
			boolFlag("extrapolate", "also answer outside the measured sizes"),
		}, slices.DeleteFunc(importFlags(), func(flag cli.Flag) bool { return flag.Names()[0] == "target" })...),
		Action: runPredict,
	})
}

func runPredict(c *cli.Context) error {
	sizes, err := sizesOf(c)
	f := &flagReader{Context: c, err: err}
	f.refuse((c.String("input") == "") == (sizes == nil && !c.IsSet("at")),
		"predict needs either --size or --input, or --at for several parameters")
	concurrencies := concurrenciesOf(f)
	files, err := f.open(perfkit.Models)
	if err != nil {
		return err
	}
	opts := perfkit.PredictOptions{
		Sizes: sizes, At: c.StringSlice("at"), Concurrencies: concurrencies, Input: c.String("input"),
	}
	opts.Function, opts.Target, opts.Extrapolate = c.String("function"), c.String("target"), c.Bool("extrapolate")
	result, err := files.Predict(opts)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	if files.Path(perfkit.Plan) == "" {
		defer wrote(c, "", afterFit(result.Models, shellWord(files.Path(perfkit.Models, perfkit.Results))))
	}
	err = printResult(c, result, func(w io.Writer) error { return text.Predictions(w, result.Answers) })
	return answer(err, result.Routed())
}
