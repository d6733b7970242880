package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
)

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
