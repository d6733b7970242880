package main

import (
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit"
)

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
