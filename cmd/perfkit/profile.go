package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/profile/sampling"
	"github.com/perfkit/perfkit/report/text"
	"github.com/perfkit/perfkit/segment"
)

// functionHelp starts the help of the commands that measure.
const functionHelp = `FN is a folder that holds a perfkit.yaml, or that file. With --sizes it may also be an
executable, or a folder with only a Dockerfile. Or give the command to measure after "--".`

func profileCommand() *cli.Command {
	return &cli.Command{
		Name:      "profile",
		Usage:     "only measure a function on its targets",
		ArgsUsage: "[FN...] [-- COMMAND]",
		Description: functionHelp + `

It chooses the sizes and the repeats, and stops when its predictions are accurate enough or the budget is spent. Every
finished run is kept, even if you interrupt it.

    perfkit profile examples/quickstart
    perfkit profile --sizes 1Ki..64Mi -- sh -c 'head -c {size} /dev/zero | sha256sum'
    perfkit profile --params 'from=1..1k to=1k..1M' -- seq {from} {to}
    perfkit profile --sizes 1..4Ki --url '/f?n={size}' --concurrency 1..32 -- ./server
    perfkit profile examples/quickstart --resume --budget 1min`,
		Flags: append(measuringFlags(),
			boolFlag("resume", "add to the runs that the output already has"), outputFileFlag(perfkit.ResultsFile)),
		Action: runProfile,
	}
}

// measuringFlags are shared by profile and run. Each overrides the spec's key of the same name.
func measuringFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("sizes", "sample the range `MIN..MAX`, or measure a list such as 1k,2k,5k"),
		listFlag("params", "in place of sizes, sample the `PARAMETERS`, such as 'batch=1,4,16 seq=32..4Ki'"),
		textFlag("step", "sizes are multiples of `N`"),
		textFlag("work", "count throughput as `WORK` for a call of size n: n, n^2 or 'n log n'"),
		textFlag("objective", "the deadline: the longest `TIME` that a call may take"),
		percentileFlag(),
		textFlag("name", "call the function `NAME`"),
		boolFlag("worker", "the command stays up, and answers a line of JSON for each call"),
		textFlag("image", "run in a container of `IMAGE`"),
		textFlag("url", "measure HTTP requests to `URL`; a command or image, if given, is the server"),
		textFlag("concurrency", "sample `MIN..MAX` calls in flight, or measure a list such as 1,4,16"),
		textFlag("prepare", "run `COMMAND` once for each size, untimed, to put input files in {dir}"),
		listFlag("target", "measure only the target `NAME`; may be repeated. With a command, name its target"),
		textFlag("timeout", "give up on a run after `TIME` (default: 60s)"),
		textFlag("warmup", "warm up for a count of `CALLS`, or a time (default: until steady)"),
		textFlag("budget", "spend at most `TIME` on a target (default: 10min)"),
		textFlag("accuracy", "stop when predictions are off by at most `ERROR` on average (default: 3%)"),
		&cli.StringFlag{Name: "method", Value: "auto", Usage: "choose sizes by `METHOD` auto, or slate for the paper's"},
		boolFlag("force", "replace these functions' earlier runs (with --target, only that target's)"),
		seedFlag(),
	}
}

func runProfile(c *cli.Context) error {
	f := &flagReader{Context: c}
	f.refuse(c.Bool("resume") && c.Bool("force"),
		"--resume keeps the earlier runs and --force replaces them: give one of the two")
	result, err := measure(f, profile.Refuse, perfkit.Profile)
	if err != nil {
		return err
	}
	finishSummaries(c, result.Curves)
	note(c, "")
	defer wrote(c, result.Output, "perfkit fit "+shellWord(result.Output))
	return printResult(c, result, func(w io.Writer) error { return text.Profile(w, result.Curves, result.Models) })
}

// measure calls [perfkit.Profile] or [perfkit.Run] as the flags say, with progress on stderr.
func measure[Result any](f *flagReader, existing profile.Existing,
	call func(context.Context, string, []*profile.Spec, perfkit.RunOptions) (*Result, error)) (*Result, error) {
	switch {
	case f.Bool("force") && f.IsSet("target"):
		existing = profile.ReplaceCurves
	case f.Bool("force"):
		existing = profile.ReplaceFunctions
	case f.Bool("resume"):
		existing = profile.Resume
	}
	progress := text.NewProgress(notes(f.Context))
	defer progress.Erase()
	specs, err := specsOf(f.Context)
	opts := perfkit.RunOptions{
		Options: profile.Options{
			Existing: existing, Method: read(f, "method", sampling.ParseMethod), Seed: f.Uint64("seed"),
			Watcher: progress, Invocation: invocation(f.Context),
		},
		Warn: func(line string) { progress.Erase(); warn(f.Context, "%s", line) },
		Note: func(line string) { progress.Step(withFlags(line)) },
	}
	if err := cmp.Or(f.err, err); err != nil {
		return nil, err
	}
	// The first signal stops the profile in good order. A second ends perfkit at once, which loses nothing either.
	ctx, stop := signal.NotifyContext(f.Context.Context, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return call(ctx, f.String("output"), specs, opts)
}

// finishSummaries puts flags into the curves' warnings, and names those that measure more.
func finishSummaries(c *cli.Context, curves []profile.Summary) {
	for i := range curves {
		curves[i].Warnings = allWithFlags(curves[i].Warnings)
	}
	if slices.ContainsFunc(curves, func(curve profile.Summary) bool { return curve.Reused > 0 }) {
		note(c, "--force measures anew, and --budget adds more runs.")
	}
}

// specsOf reads the functions that the arguments name, or makes one of the command after "--".
func specsOf(c *cli.Context) (specs []*profile.Spec, err error) {
	f := &flagReader{Context: c}
	paths, command, targets := f.Args().Slice(), []string(nil), f.StringSlice("target")
	if at := slices.Index(paths, "--"); at >= 0 {
		paths, command = paths[:at], paths[at+1:]
	}
	if len(command) > 0 || f.IsSet("image") || f.IsSet("url") && len(paths) == 0 {
		f.refuse(len(paths) > 0, `give either functions (%s) or a command after "--" and --image, not both`,
			strings.Join(paths, " "))
		f.refuse(len(targets) > 1, "a command has one target: for several, write a spec (`perfkit init`)")
		specs = make([]*profile.Spec, 1)
		target := harness.Target{Name: cmp.Or(targets...), Command: command, Image: f.String("image")}
		if f.IsSet("url") {
			target.HTTP = &harness.HTTP{URL: f.String("url")}
		}
		specs[0], err = perfkit.SpecOf(target)
	} else {
		if len(paths) == 0 {
			paths = []string{"."}
		}
		specs, err = perfkit.LoadSpecs(paths, commaSeparated(strings.Join(targets, ",")))
	}
	f.err = cmp.Or(f.err, err)
	for i := 0; i < len(specs) && f.err == nil; i++ {
		applyFlags(f, specs[i])
	}
	return specs, f.err
}

// applyFlags lets each flag that is given replace what the spec says.
func applyFlags(f *flagReader, spec *profile.Spec) {
	spec.Name, spec.Trace = cmp.Or(f.String("name"), spec.Name), cmp.Or(f.String("trace"), spec.Trace)
	read(f, "sizes", func(value string) (bool, error) { return true, spec.SetSizes(value) })
	if f.IsSet("params") {
		f.refuse(f.IsSet("sizes"), "--params takes the place of --sizes: give one of the two")
		read(f, "params", func(only string) (bool, error) { // the flag of compare is not a list
			return true, spec.SetParams(cmp.Or(strings.Join(f.StringSlice("params"), " "), only))
		})
	}
	read(f, "work", func(value string) (bool, error) { return true, spec.Work.UnmarshalText([]byte(value)) })
	spec.Step = cmp.Or(read(f, "step", units.ParseSize), spec.Step)
	spec.ObjectiveSeconds = cmp.Or(read(f, "objective", units.ParsePositiveSeconds), spec.ObjectiveSeconds)
	spec.Percentile = cmp.Or(read(f, "percentile", segment.ParsePercentile), spec.Percentile)
	spec.BudgetSeconds = cmp.Or(read(f, "budget", units.ParsePositiveSeconds), spec.BudgetSeconds)
	spec.Accuracy = cmp.Or(read(f, "accuracy", profile.ParseAccuracy), spec.Accuracy)
	if f.String("prepare") != "" {
		spec.Prepare = read(f, "prepare", harness.SplitCommand)
	}
	for i := range spec.Targets {
		target := &spec.Targets[i]
		target.Warmup = cmp.Or(read(f, "warmup", sampling.ParseWarmup), target.Warmup)
		target.Timeout = cmp.Or(units.Duration(read(f, "timeout", units.ParsePositiveSeconds)), target.Timeout)
		if f.IsSet("concurrency") {
			target.Concurrency = read(f, "concurrency", profile.ParseConcurrency)
		}
		if f.IsSet("url") {
			service := *cmp.Or(target.HTTP, &harness.HTTP{})
			service.URL, target.HTTP = f.String("url"), &service
		}
		if f.IsSet("worker") {
			target.Worker = f.Bool("worker")
		}
	}
}

// invocation returns the command being run, in the form that would measure on: it keeps its runs,
// and has a place for a larger budget.
func invocation(c *cli.Context) string {
	words := []string{"perfkit", c.Command.Name, "--budget", datasets.BudgetPlaceholder}
	if c.Command.Name == "profile" {
		words = append(words, "--resume")
	}
	for _, flag := range c.Command.Flags {
		name := flag.Names()[0]
		if !c.IsSet(name) || slices.Contains([]string{"budget", "force", "resume", "json", "quiet"}, name) {
			continue
		}
		switch flag.(type) {
		case *cli.BoolFlag:
			words = append(words, strings.TrimSuffix(fmt.Sprintf("--%s=%t", name, c.Bool(name)), "=true"))
		case *cli.StringSliceFlag:
			for _, value := range c.StringSlice(name) {
				words = append(words, "--"+name, value)
			}
		default:
			words = append(words, "--"+name, c.String(name))
		}
	}
	return harness.JoinCommand(append(words, c.Args().Slice()...))
}
