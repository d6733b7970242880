package main

import (
	"os"
	"slices"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/store"
)

// writingFlags name a file or folder to write. Every other flag that takes a file names an input.
var writingFlags = []string{"output", "figures", "gantt", "log", "save-eet"}

// guard keeps a command from replacing one of its inputs, or any file of measurements.
type guard struct {
	c      *cli.Context
	inputs sync.Map // of paths
}

// guarded puts a guard before every file that an action replaces, whichever library chooses its name.
func guarded(action cli.ActionFunc) cli.ActionFunc {
	return func(c *cli.Context) error {
		g := &guard{c: c}
		input.Opened, store.Guard = g.addInput, g.check
		for _, path := range c.Args().Slice() {
			g.addInput(path)
		}
		for _, flag := range c.Command.Flags {
			if f, ok := flag.(*cli.StringFlag); ok && f.TakesFile && !slices.Contains(writingFlags, f.Name) {
				g.addInput(c.String(f.Name))
			}
		}
		return action(c)
	}
}

func (g *guard) addInput(path string) { g.inputs.Store(path, true) }

func (g *guard) isInput(path string) bool {
	for name := range g.inputs.Range {
		if isSameFile(name.(string), path) {
			return true
		}
	}
	return false
}

func (g *guard) check(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // there is nothing to lose
	}
	isInput, keepsRuns := g.isInput(path), isSameFile(path, g.fileOfRuns())
	switch {
	case isInput && keepsRuns && g.c.Command.Name == "import" && len(arguments(g.c)) > 1: // it adds to the file
		return nil
	case !keepsRuns && holdsMeasurements(path):
		return input.At(path, 0, "an output would replace these measurements: name another, or move the file away")
	case isInput:
		return input.At(path, 0, "it is an input and would be overwritten: name another output")
	}
	return nil
}

// fileOfRuns is where the command stores measurements, under its own rules for those that are there.
func (g *guard) fileOfRuns() string {
	switch g.c.Command.Name {
	case "profile", "import":
		return g.c.String("output")
	case "run":
		return inFolder(g.c.String("output"), resultsFile)
	}
	return ""
}
