package main

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/report/text"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "profile, fit, plan, and write the matrix and the report, in one go",
		ArgsUsage: "[FN...] [-- COMMAND]",
		Description: `Takes what profile takes, and leaves results.parquet, models.json, plan.json (given an
objective), eet.csv and report.html in a folder. Earlier runs are reused if no file of the
function has changed; otherwise it is measured anew, and they move to earlier-runs in that folder.
Exits 3 if some sizes are infeasible or unmeasured; all is still written.

    perfkit run examples/quickstart
    perfkit run examples/nbody examples/align -o studies --objective 100ms`,
		Flags: append(measuringFlags(),
			boolFlag("resume", "go on from the earlier runs or fail, and never measure anew"),
			outputFlag("out", "write into the folder `DIR`")),
		Action: runAll,
	}
}

func runAll(c *cli.Context) error {
	study, err := measure(&flagReader{Context: c}, profile.Reuse, perfkit.Run)
	if err != nil {
		return err
	}
	finishSummaries(c, study.Curves)
	err = printResult(c, study, func(w io.Writer) error { return text.Run(w, study.Curves, study.Plan, study.HEET) })
	dir, next := c.String("output"), "pass --objective for a plan"
	if study.Plan != nil {
		next = "try traffic on the plan: perfkit simulate " + shellWord(dir)
	}
	for i, path := range study.Files {
		study.Files[i] = filepath.Base(path)
	}
	wrote(c, strings.Join(study.Files, ", ")+" in "+dir,
		"open "+filepath.Join(dir, perfkit.ReportFile)+" in a browser, or "+next)
	return answer(err, study.Plan == nil || study.Plan.Feasible())
}
