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
		Usage:     "give the expected time of a run at any size, and the range of 90% of runs",
		ArgsUsage: "[DIR | MODELS | PLAN | RESULTS...]",
		Description: `Answers for every model at each --size, or for each row of a table with the columns
function, target and size, or a column for each of several parameters.
A row without a function or target asks for all of them.
A target that was not measured at a size gives no time there; if none was, that is an error.
Given a plan, it answers for the target that the plan chooses, and exits 3 if there is none.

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
	opts := perfkit.PredictOptions{Sizes: sizes, At: c.StringSlice("at"), Concurrencies: concurrencies, Input: c.String("input")}
	opts.Function, opts.Target, opts.Extrapolate = c.String("function"), c.String("target"), c.Bool("extrapolate")
	result, err := files.Predict(opts)
	if err := cmp.Or(err, checkColumns(c)); err != nil {
		return err
	}
	defer wrote(c, "", afterFit(result.Models, shellWord(files.Path(perfkit.Models, perfkit.Plan, perfkit.Results))))
	err = printResult(c, result, func(w io.Writer) error { return text.Predictions(w, result.Answers) })
	return answer(err, result.Routed())
}
