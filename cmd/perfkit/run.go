package main

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/schedule/provision"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "measure a function, and say which target to use for which inputs",
		ArgsUsage: "[FN...] [-- COMMAND]",
		Description: functionHelp + `

It does the work of profile, fit, segment, eet and report, and leaves their files in one folder. To choose a target it
needs a deadline: --objective, or objective in the spec.

A second run reuses the measurements, unless a file of the function has changed. Then it measures anew, and moves the
old ones to earlier-runs in that folder.

It exits with 3 if some inputs have no target that is known to meet the deadline. The files are still written.

    perfkit run examples/quickstart
    perfkit run --sizes 1k..1M --objective 1s -- seq {size}
    perfkit run examples/nbody examples/align -o studies --objective 100ms`,
		Flags: append(measuringFlags(),
			fileFlag("trace", "plan for the lowest total cost of the request log `FILE`"), explainFlag(),
			boolFlag("resume", "add to the earlier runs, and fail if the function has changed"),
			outputFlag("out", "write into the folder `DIR`")),
		Action: runAll,
	}
}

func explainFlag() cli.Flag {
	return boolFlag("explain", "also say how the plan was made, in the terms of the files and the papers")
}

func runAll(c *cli.Context) error {
	study, err := measure(&flagReader{Context: c}, profile.Reuse, perfkit.Run)
	if err != nil {
		return err
	}
	finishSummaries(c, study.Curves)
	note(c, "")
	err = printResult(c, study, func(w io.Writer) error {
		err := text.Run(w, study.Curves, study.Models, study.Plan, study.Traffic...)
		if c.Bool("explain") && study.Plan != nil {
			err = errors.Join(err, text.PlanTerms(w, study.Plan, study.Traffic...))
		}
		if c.Bool("explain") {
			err = errors.Join(err, text.MatrixTerms(flagWriter{w}, study.HEET))
		}
		return err
	})
	dir := c.String("output")
	for i, path := range study.Files {
		study.Files[i] = filepath.Base(path)
	}
	note(c, "")
	wrote(c, strings.Join(study.Files, ", ")+" in "+dir,
		"open "+filepath.Join(dir, perfkit.ReportFile)+afterRun(study, dir))
	met := !slices.ContainsFunc(study.Traffic, func(r *provision.Result) bool { return !r.Met() })
	return answer(err, study.Plan == nil || study.Plan.Feasible() && met)
}

// afterRun ends the sentence that points to the report.
func afterRun(study *perfkit.Study, dir string) string {
	const orElse = " for the charts, or\n      "
	switch {
	case study.Plan == nil:
		return orElse + "choose a target for a deadline: " + afterFit(study.Models, shellWord(dir))
	case !study.Plan.Feasible():
		return orElse + "see what other deadlines cover: perfkit segment " + shellWord(dir) + " --sweep"
	case study.Traffic == nil && study.Plan.GroupUSDPerHour > 0:
		return orElse + "plan for your traffic: perfkit segment " + shellWord(dir) + " --rate 10/s"
	}
	return " for the charts"
}
