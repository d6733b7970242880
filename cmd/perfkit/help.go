package main

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/internal/terminal"
)

// printHelp replaces the CLI library's templates, which neither wrap nor keep the commands' order.
func printHelp(w io.Writer, _ string, subject any) {
	switch subject := subject.(type) {
	case *cli.App:
		say(w, "perfkit: %s\n\nUsage: perfkit COMMAND [ARGUMENTS] [FLAGS]\n\n%s", subject.Usage, subject.Description)
		category := ""
		for _, command := range subject.VisibleCommands() {
			if command.Name == "help" {
				continue
			}
			if command.Category != category {
				category = command.Category
				say(w, "\n%s", category)
			}
			fmt.Fprintln(w, terminal.Hang(fmt.Sprintf("  %-12s", command.Name), command.Usage))
		}
		say(w, "\n\"perfkit COMMAND --help\" has a command's flags and examples; \"perfkit --version\" the version.")
	case *cli.Command:
		say(w, "perfkit %s: %s\n\nUsage: perfkit %[1]s %[3]s [FLAGS]\n\n%s\n\nFlags",
			subject.Name, subject.Usage, subject.ArgsUsage, subject.Description)
		for _, flag := range subject.VisibleFlags() {
			if described, ok := flag.(cli.DocGenerationFlag); ok && flag != cli.HelpFlag {
				fmt.Fprintln(w, describeFlag(described))
			}
		}
	}
}

// valueName is how a flag's usage marks the word that stands for its value.
var valueName = regexp.MustCompile("`([^`]*)`")

func describeFlag(flag cli.DocGenerationFlag) string {
	label, usage := "--"+flag.Names()[0], flag.GetUsage()
	for _, alias := range flag.Names()[1:] {
		label = "-" + alias + ", " + label
	}
	if value := valueName.FindStringSubmatch(usage); value != nil {
		label += " " + value[1]
	}
	usage = strings.ReplaceAll(usage, "`", "")
	if fallback := strings.Trim(flag.GetDefaultText(), `"`); flag.TakesValue() && fallback != "" && fallback != "0" {
		usage += " (default: " + fallback + ")"
	}
	return terminal.Hang(fmt.Sprintf("  %-23s ", label), usage)
}
