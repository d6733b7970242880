package main

import (
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/segment"
)

// pairFlags are those of compare that only matter when it measures.
func pairFlags() []cli.Flag {
	shared := slices.DeleteFunc(measuringFlags(), func(flag cli.Flag) bool {
		return !slices.Contains([]string{"step", "worker", "prepare", "timeout", "seed"}, flag.Names()[0])
	})
	return append([]cli.Flag{
		textFlag("old", "measure `COMMAND`, or a function's folder, as the old side"),
		textFlag("new", "measure `COMMAND`, or a function's folder, as the new side"),
		textFlag("sizes", "run at a few sizes of the range `MIN..MAX`, or at a list such as 1k,2k,5k"),
		textFlag("budget", "spend at most `TIME` on the pairs of a target (default: the spec's, or 2min)"),
		textFlag("warmup", "warm up each side for a count of `CALLS`, or a time (default: 1)"),
	}, shared...)
}

// compareInPairs measures two functions or commands, or the targets of one function.
func compareInPairs(f *flagReader, sides []string, threshold float64) (*segment.Comparison, error) {
	f.refuseAny(comparePlanFlags(), "is for plans, which need whole profiles: use `perfkit run` on each side")
	f.refuseAny(slices.DeleteFunc(importFlags(), func(flag cli.Flag) bool {
		return slices.Contains([]string{"name", "target", "success-codes", "params"}, flag.Names()[0])
	}), "is for reading measurements, and these sides are yet to be measured")
	var specs []*profile.Spec
	for _, side := range sides {
		spec, err := sideSpec(f, side)
		if err != nil {
			return nil, err
		}
		specs = append(specs, spec)
	}
	if f.err != nil {
		return nil, f.err
	}
	progress := text.NewProgress(notes(f.Context))
	defer progress.Erase()
	opts := profile.PairOptions{Options: profile.Options{Seed: f.Uint64("seed"), Watcher: progress}, Threshold: threshold}
	ctx, stop := signal.NotifyContext(f.Context.Context, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if len(specs) == 1 {
		return perfkit.CompareFunctionTargets(ctx, specs[0], f.String("baseline"), opts)
	}
	return perfkit.CompareFunctions(ctx, specs[0], specs[1], opts)
}

// sideSpec reads a side as a function if it is a spec or a folder, and otherwise as a command.
func sideSpec(f *flagReader, side string) (spec *profile.Spec, err error) {
	info, statErr := os.Stat(side)
	targets := commaSeparated(f.String("target"))
	switch {
	case perfkit.IsFunction(side) || f.IsSet("old") && statErr == nil && info.IsDir():
		if f.IsSet("baseline") && len(targets) > 0 {
			targets = append(targets, f.String("baseline"))
		}
		var specs []*profile.Spec
		specs, err = perfkit.LoadSpecs([]string{side}, targets)
		if err == nil {
			spec = specs[0]
		}
	case f.IsSet("old"):
		spec, err = perfkit.SpecOf(harness.Target{Name: f.String("target"), Command: []string{side}})
		if err == nil && !f.IsSet("sizes") && !f.IsSet("params") && !harness.HasPlaceholder(spec.Targets[0].Command) {
			spec.Sizes, spec.Targets[0].Sizeless = []int64{1}, true
		}
	default:
		f.refuse(true, "%s is not a function to measure, as the other side is: give two functions or two measurements. "+
			"A function's folder that holds results counts as measured, unless --old and --new name it", side)
		return nil, f.err
	}
	if err != nil {
		return nil, err
	}
	applyFlags(f, spec)
	if codes := importOptions(f).SuccessCodes; codes != nil {
		for i := range spec.Targets {
			spec.Targets[i].SuccessCodes = codes
		}
	}
	return spec, nil
}
