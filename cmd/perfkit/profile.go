package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/datasets/formats"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
	"github.com/perfkit/perfkit/model"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/profile/sampling"
)

func profileCommand() *cli.Command {
	return &cli.Command{
		Name:      "profile",
		Usage:     "measure a function on its targets, at as few sizes as it takes",
		ArgsUsage: "[FN...] [-- COMMAND]",
		Description: `FN is a folder with a perfkit.yaml or a spec file; with --sizes it may also be a folder
with only a Dockerfile, or an executable. Or give the command itself after "--".
Every finished run is kept, however the profile ends.

    perfkit profile examples/quickstart
    perfkit profile --sizes 1Ki..64Mi -- sh -c 'head -c {size} /dev/zero | sha256sum'
    perfkit profile examples/quickstart --resume --budget 1min`,
		Flags: append(measuringFlags(),
			&cli.BoolFlag{Name: "resume", Usage: "go on from the runs that the output already has", DisableDefaultText: true},
			outputFileFlag(resultsFile)),
		Action: runProfile,
	}
}

func runProfile(c *cli.Context) error {
	if c.Bool("resume") && c.Bool("force") {
		return input.Errorf("--resume keeps the earlier runs and --force replaces them: give one of the two")
	}
	specs, err := specsOf(c)
	if err != nil {
		return err
	}
	path := c.String("output")
	outcomes, err := measure(c, specs, profile.Options{Output: path, Existing: existingRuns(c, profile.Refuse)})
	if err != nil {
		return err
	}
	if lost := formats.LostInCSV(curvesOf(outcomes)); formats.IsCSV(path) && lost != "" {
		warn(c, "%s", lost)
	}
	models, err := model.Fit(curvesOf(outcomes), model.Options{Method: model.Method(c.String("method"))})
	if err != nil {
		return fmt.Errorf("the runs are in %s, but cannot be analysed: %w", path, err)
	}
	summary := summarizeProfile(path, outcomes, models)
	defer wrote(c, path, "perfkit fit "+shellWord(path))
	return printResult(c, summary, func(w io.Writer) error { return printProfile(w, summary) })
}

func existingRuns(c *cli.Context, byDefault profile.Existing) profile.Existing {
	switch {
	case c.Bool("force") && c.IsSet("target"):
		return profile.ReplaceCurves
	case c.Bool("force"):
		return profile.ReplaceFunctions
	case c.Bool("resume"):
		return profile.Resume
	}
	return byDefault
}

// measure runs a profile with progress on stderr, and reports its warnings and what it reused.
func measure(c *cli.Context, specs []*profile.Spec, opts profile.Options) (outcomes []profile.Outcome, err error) {
	if opts.Method, err = parsed(c, "method", sampling.ParseMethod); err != nil {
		return nil, err
	}
	for _, path := range append([]string{opts.Output}, opts.Unrelated...) { // now, and not after an hour of measuring
		if err := store.Guard(path); err != nil {
			return nil, err
		}
	}
	// The first signal stops the profile in good order. A second ends perfkit at once, which loses nothing either.
	ctx, stop := signal.NotifyContext(c.Context, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	watcher := newProgress(c)
	opts.Seed, opts.Watcher, opts.Invocation = c.Uint64("seed"), watcher, invocation(c)
	outcomes, err = profile.Run(ctx, specs, opts)
	watcher.erase()
	if err != nil {
		return nil, err
	}
	for _, outcome := range outcomes {
		if outcome.Reused > 0 {
			note(c, "Reused %d runs of %s on %s: no change in %s. --force measures anew, and --budget adds more",
				outcome.Reused, outcome.Function, outcome.Target, outcome.Checked)
		}
		for _, warning := range outcome.Warnings {
			warn(c, "%s on target %s: %s", outcome.Function, outcome.Target, warning)
		}
	}
	return outcomes, nil
}

func curvesOf(outcomes []profile.Outcome) []datasets.Curve {
	curves := make([]datasets.Curve, len(outcomes))
	for i, outcome := range outcomes {
		curves[i] = outcome.Curve
	}
	return curves
}
