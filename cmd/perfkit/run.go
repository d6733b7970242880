package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/report"
	"github.com/perfkit/perfkit/segment"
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
			&cli.BoolFlag{Name: "resume", Usage: "go on from the earlier runs or fail, and never measure anew",
				DisableDefaultText: true},
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Value: "out", Usage: "write into the folder `DIR`", TakesFile: true}),
		Action: runAll,
	}
}

type runResult struct {
	Files  []string        `json:"files"`
	Curves []profiledCurve `json:"curves"`
	Plan   *segment.Plan   `json:"plan"` // null with no objective
	HEET   heetResult      `json:"heet"`
}

func runAll(c *cli.Context) error {
	specs, err := specsOf(c)
	if err != nil {
		return err
	}
	dir := c.String("output")
	var files []string
	for _, name := range []string{resultsFile, modelsFile, planFile, eetFile, reportFile} {
		files = append(files, filepath.Join(dir, name))
	}
	opts := profile.Options{Output: files[0], Existing: existingRuns(c, profile.Reuse), Unrelated: files}
	outcomes, err := measure(c, specs, opts)
	if err != nil {
		return err
	}
	analysis, err := analyse(curvesOf(outcomes), model.Method(c.String("method")))
	if err != nil {
		return fmt.Errorf("the runs are in %s, but cannot be analysed: %w", files[0], err)
	}
	if err := analysis.save(c, dir); err != nil {
		return err
	}
	summary := summarizeProfile(files[0], outcomes, analysis.models)
	result := runResult{Files: slices.DeleteFunc(files, func(path string) bool { return !isFile(path) }), Curves: summary.Curves, Plan: analysis.plan}
	m := analysis.matrix
	if result.HEET, err = scoreSystem(eet.System{Matrix: m, Fleet: m.OneOfEach(), Mix: m.DefaultMix()}, defaultBag, nil); err != nil {
		return err
	}
	warnOfModels(c, analysis.models)
	warnOfCaveats(c, m)
	if err := printResult(c, result, func(w io.Writer) error { return errors.Join(printProfile(w, summary), printAnswer(w, result)) }); err != nil {
		return err
	}
	names := make([]string, len(result.Files))
	for i, path := range result.Files {
		names[i] = filepath.Base(path)
	}
	next := "open " + filepath.Join(dir, reportFile) + " in a browser"
	if analysis.plan != nil {
		next += ", or try traffic on the plan: perfkit simulate " + shellWord(dir)
	}
	wrote(c, strings.Join(names, ", ")+" in "+dir, next)
	if analysis.plan != nil && !analysis.plan.Feasible() {
		return errAnswerNo
	}
	return nil
}

// analysis is all that follows from measurements.
type analysis struct {
	curves []datasets.Curve
	models *model.Set
	plan   *segment.Plan // nil when no function has an objective
	matrix *eet.Matrix
}

func analyse(curves []datasets.Curve, method model.Method) (a analysis, err error) {
	a.curves = curves
	if a.models, err = model.Fit(curves, model.Options{Method: method}); err != nil {
		return a, err
	}
	planned := slices.DeleteFunc(slices.Clone(a.models.Models), func(m *model.Model) bool { return m.Setup.ObjectiveSeconds == 0 })
	if len(planned) > 0 {
		if a.plan, err = segment.Make(planned, segment.Options{}); err != nil {
			return a, err
		}
	}
	a.matrix, err = eet.FromModels(a.models.Models, nil, eet.BuildOptions{})
	return a, err
}

func (a analysis) save(c *cli.Context, dir string) error {
	in := func(name string) string { return filepath.Join(dir, name) }
	if err := a.models.Save(in(modelsFile)); err != nil {
		return err
	}
	if a.plan != nil {
		if err := a.plan.Save(in(planFile)); err != nil {
			return err
		}
	} else if err := os.Remove(in(planFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err // an earlier plan would pass for these models'
	}
	if _, err := a.matrix.Save(in(eetFile), eet.SaveOptions{}); err != nil {
		return err
	}
	page, err := report.New(c.Context, report.Input{Curves: a.curves, Models: a.models.Models, Plan: a.plan, Matrix: a.matrix})
	if err != nil {
		return err
	}
	return page.Save(in(reportFile))
}

func printAnswer(w io.Writer, result runResult) error {
	fmt.Fprintln(w)
	if result.Plan == nil {
		say(w, "There is no objective, so there is no plan: add `objective` to the spec, or pass --objective.")
	} else if err := printFunctions(w, result.Plan); err != nil {
		return err
	}
	heet := result.HEET
	machines := strings.Join(heet.system.Matrix.MachineTypes, ", ")
	if heet.HEETSeconds == nil {
		say(w, "\nThere is no HEET score: none of %s can run every task type of %s.", machines, eetFile)
		return nil
	}
	say(w, "\nHEET is %s, or %s from one machine each of %s, on an even mix of %s.",
		units.Seconds(*heet.HEETSeconds), units.Rate(heet.Throughput), machines, counted(len(heet.Mix), "task type"))
	return nil
}
