// Perfkit measures a function at as few sizes as it must, fits a model, plans
// the cheapest hardware that meets a deadline and writes matrices for schedulers.
//
// Run "perfkit help" for the commands; docs/ has the manual. Each command is one
// file here that turns flags into a library call and prints the result.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/terminal"
)

// Exit statuses, on which scripts rely.
const (
	exitDone     = 0
	exitFailed   = 1
	exitBadInput = 2
	exitAnswerNo = 3
)

// errAnswerNo ends a command that did its work and has printed why the answer is no.
var errAnswerNo = errors.New("the answer is no")

// answer ends a command that has printed its result, with the error of that if there was one.
func answer(err error, yes bool) error {
	if err == nil && !yes {
		return errAnswerNo
	}
	return err
}

// version is set by the release build.
var version string

// commands lists every command, in the order and the groups of the help.
func commands() []*cli.Command {
	group := func(category string, commands ...*cli.Command) []*cli.Command {
		for _, command := range commands {
			command.Category = category
		}
		return commands
	}
	return slices.Concat(
		group("Measure", initCommand(), runCommand(), profileCommand(), importCommand()),
		group("Model", fitCommand(), predictCommand(), compareCommand(), reportCommand()),
		group("Plan", segmentCommand(), eetCommand(), heetCommand(), fleetCommand()),
		group("Put to work", scheduleCommand(), simulateCommand(), serveCommand()),
		group("Set up", completionCommand(), schemaCommand()),
	)
}

func main() {
	cli.HelpPrinter = printHelp
	terminal.FitTo(os.Stdout)
	os.Exit(execute(context.Background(), os.Args, os.Stdout, os.Stderr))
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	app := newApp(stdout, stderr)
	args, err := flagsFirst(app, args)
	if err == nil {
		err = app.RunContext(ctx, args)
	}
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errAnswerNo):
		return exitAnswerNo
	}
	fmt.Fprintln(stderr, "perfkit:", terminal.Printable(withFlags(withProfileAdvice(err))))
	if input.Is(err) {
		return exitBadInput
	}
	return exitFailed
}

const introduction = `A function is the program or service that you measure. A target is somewhere to run it, such
as two cores or a GPU. A spec, the file perfkit.yaml, describes both. To start:

    perfkit init myfunction
    perfkit run myfunction`

func newApp(stdout, stderr io.Writer) *cli.App {
	usageError := func(_ *cli.Context, err error, _ bool) error { return input.Errorf("%w", err) }
	app := &cli.App{
		Name:                      "perfkit",
		Usage:                     "measure a function, model it, and plan the cheapest hardware that meets a deadline",
		Description:               introduction,
		Version:                   buildVersion(),
		Commands:                  commands(),
		Writer:                    stdout,
		ErrWriter:                 stderr,
		DisableSliceFlagSeparator: true,
		OnUsageError:              usageError,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	for _, command := range app.Commands {
		command.Flags = append(command.Flags, outputFlags()...)
		command.Before = installGuard
		command.OnUsageError = usageError
		command.HideHelpCommand = true
	}
	return app
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// writingFlags name a file or folder to write. Every other flag that takes a file names an input.
var writingFlags = []string{"output", "figures", "gantt", "log", "save-eet"}

// installGuard keeps a command from replacing one of its inputs, or any file of measurements.
func installGuard(c *cli.Context) error {
	guard, inputs := &perfkit.Guard{}, c.Args().Slice()
	switch c.Command.Name {
	case "profile", "import":
		guard.Runs, guard.AddsRuns = c.String("output"), c.Command.Name == "import" && len(arguments(c)) > 1
	case "run":
		guard.Runs = filepath.Join(c.String("output"), perfkit.ResultsFile)
	}
	for _, flag := range c.Command.Flags {
		if f, ok := flag.(*cli.StringFlag); ok && f.TakesFile && !slices.Contains(writingFlags, f.Name) {
			inputs = append(inputs, c.String(f.Name))
		}
	}
	guard.Install(inputs...)
	return nil
}
