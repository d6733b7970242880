package main

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/profile/sampling"
	"github.com/perfkit/perfkit/segment"
)

// measuringFlags are shared by profile and run. Each overrides the spec's key of the same name.
func measuringFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "sizes", Usage: "sample the range `MIN..MAX`, or measure a list such as 1k,2k,5k"},
		&cli.StringFlag{Name: "step", Usage: "sizes are multiples of `N`"},
		&cli.StringFlag{Name: "work", Usage: "the `WORK` at size n: n, n^P or 'n log n'"},
		&cli.StringFlag{Name: "objective", Usage: "the longest `TIME` that a call may take"},
		percentileFlag(),
		&cli.StringFlag{Name: "name", Usage: "call the function `NAME`"},
		&cli.BoolFlag{Name: "worker", Usage: "the function stays up and speaks the line protocol", DisableDefaultText: true},
		&cli.StringFlag{Name: "image", Usage: "run in a container of `IMAGE`"},
		&cli.StringFlag{Name: "prepare", Usage: "run `COMMAND` once a size, untimed, to fill {dir}"},
		&cli.StringSliceFlag{Name: "target", Usage: "measure only the target `NAME` (may be repeated), or name a command's target"},
		&cli.StringFlag{Name: "timeout", Usage: "give up on a run after `TIME` (default: 60s)"},
		&cli.StringFlag{Name: "warmup", Usage: "warm up for a count of `CALLS`, or a time (default: until steady)"},
		&cli.StringFlag{Name: "budget", Usage: "spend at most `TIME` on a target (default: 10min)"},
		&cli.StringFlag{Name: "accuracy", Usage: "stop at this mean relative `ERROR` (default: 3%)"},
		&cli.StringFlag{Name: "method", Value: "auto", Usage: "`METHOD` auto, or slate for the paper's"},
		&cli.BoolFlag{Name: "force", Usage: "replace these functions' earlier runs (with --target, only that target's)",
			DisableDefaultText: true},
		seedFlag(),
	}
}

// specsOf reads the functions that the arguments name, or makes one of the command after "--".
func specsOf(c *cli.Context) ([]*profile.Spec, error) {
	paths, command := c.Args().Slice(), []string(nil)
	if at := slices.Index(paths, "--"); at >= 0 {
		paths, command = paths[:at], paths[at+1:]
	}
	if len(command) > 0 || c.IsSet("image") {
		if len(paths) > 0 {
			return nil, input.Errorf("give either functions (%s) or a command after \"--\" and --image, not both", strings.Join(paths, " "))
		}
		spec, err := specOfCommand(c, command)
		if err != nil {
			return nil, err
		}
		return []*profile.Spec{spec}, applyFlags(c, spec)
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var specs []*profile.Spec
	for _, path := range paths {
		spec, err := profile.Load(path)
		if err != nil {
			return nil, err
		}
		if err := applyFlags(c, spec); err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	return keepChosenTargets(c, specs)
}

func specOfCommand(c *cli.Context, command []string) (_ *profile.Spec, err error) {
	if len(command) == 1 && strings.Contains(command[0], " ") && !isFile(command[0]) { // quoted whole, as hyperfine takes it
		if command, err = harness.SplitCommand(command[0]); err != nil {
			return nil, input.Errorf("%w", err)
		}
	}
	target := harness.Target{Command: command, Image: c.String("image")}
	if names := c.StringSlice("target"); len(names) > 1 {
		return nil, input.Errorf("a command has one target: for several, write a spec (`perfkit init`)")
	} else if len(names) == 1 {
		target.Name = names[0]
	}
	name, _, _ := strings.Cut(path.Base(target.Image), ":")
	if len(command) > 0 {
		name = path.Base(command[0])
	}
	return profile.ForTarget(name, target), nil
}

// applyFlags lets each flag that is given replace what the spec says.
func applyFlags(c *cli.Context, spec *profile.Spec) error {
	spec.Name = cmp.Or(c.String("name"), spec.Name)
	_, sizesErr := parsed(c, "sizes", func(text string) (bool, error) { return true, spec.SetSizes(text) })
	_, workErr := parsed(c, "work", func(text string) (bool, error) { return true, spec.Work.UnmarshalText([]byte(text)) })
	timeout, timeoutErr := parsed(c, "timeout", units.ParsePositiveSeconds)
	warmup, warmupErr := parsed(c, "warmup", sampling.ParseWarmup)
	for i := range spec.Targets {
		target := &spec.Targets[i]
		target.Warmup = cmp.Or(warmup, target.Warmup)
		target.Timeout = cmp.Or(units.Duration(timeout), target.Timeout)
		if c.IsSet("worker") {
			target.Worker = c.Bool("worker")
		}
	}
	return errors.Join(sizesErr, workErr, timeoutErr, warmupErr,
		override(c, "step", &spec.Step, units.ParseSize),
		override(c, "objective", &spec.ObjectiveSeconds, units.ParsePositiveSeconds),
		override(c, "percentile", &spec.Percentile, segment.ParsePercentile),
		override(c, "budget", &spec.BudgetSeconds, units.ParsePositiveSeconds),
		override(c, "accuracy", &spec.Accuracy, profile.ParseAccuracy),
		override(c, "prepare", &spec.Prepare, harness.SplitCommand))
}

func override[T any](c *cli.Context, name string, value *T, parse func(string) (T, error)) (err error) {
	if c.String(name) != "" {
		*value, err = parsed(c, name, parse)
	}
	return err
}

// keepChosenTargets applies --target, and leaves out functions that have none of the chosen.
func keepChosenTargets(c *cli.Context, specs []*profile.Spec) ([]*profile.Spec, error) {
	if !c.IsSet("target") {
		return specs, nil
	}
	chosen := strings.Split(strings.Join(c.StringSlice("target"), ","), ",")
	var known []string
	for _, spec := range specs {
		known = append(known, spec.TargetNames()...)
		spec.Targets = slices.DeleteFunc(spec.Targets, func(t profile.Target) bool { return !slices.Contains(chosen, t.Name) })
	}
	slices.Sort(known)
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return nil, input.Unknown("target", name, slices.Compact(known))
		}
	}
	return slices.DeleteFunc(specs, func(spec *profile.Spec) bool { return len(spec.Targets) == 0 }), nil
}
