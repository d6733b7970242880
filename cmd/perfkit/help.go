package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/terminal"
)

// printHelp replaces the CLI library's templates, which neither wrap nor keep the commands' order.
func printHelp(w io.Writer, _ string, subject any) {
	switch subject := subject.(type) {
	case *cli.App:
		say(w, "perfkit: %s\n\nUsage: perfkit COMMAND [ARGUMENTS] [FLAGS]", subject.Usage)
		printDescription(w, subject.Description)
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
		say(w, "perfkit %s: %s\n\nUsage: perfkit %[1]s %[3]s [FLAGS]", subject.Name, subject.Usage, subject.ArgsUsage)
		printDescription(w, subject.Description)
		printFlags(w, subject.VisibleFlags())
	}
}

// printFlags puts each category of flags under its heading, after those that have none.
func printFlags(w io.Writer, flags []cli.Flag) {
	category := func(flag cli.Flag) string { return flag.(cli.CategorizableFlag).GetCategory() }
	groups := list.GroupBy(slices.DeleteFunc(flags, func(flag cli.Flag) bool { return flag == cli.HelpFlag }), category)
	rank := func(group []cli.Flag) int { return min(len(category(group[0])), 1) }
	slices.SortStableFunc(groups, func(a, b []cli.Flag) int { return rank(a) - rank(b) })
	for _, group := range groups {
		say(w, "\n%s", cmp.Or(category(group[0]), "Flags"))
		for _, flag := range group {
			fmt.Fprintln(w, describeFlag(flag.(cli.DocGenerationFlag)))
		}
	}
}

var lineBreak = lazy.Regexp(`\n(\S)`)

// printDescription wraps each paragraph anew. Examples are indented, and stay whole to be pasted.
func printDescription(w io.Writer, text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if !strings.HasPrefix(paragraph, " ") {
			paragraph = terminal.Wrap(lineBreak().ReplaceAllString(paragraph, " $1"))
		}
		fmt.Fprintf(w, "\n%s\n", paragraph)
	}
}

// valueName is how a flag's usage marks the word that stands for its value.
var valueName = lazy.Regexp("`([^`]*)`")

func describeFlag(flag cli.DocGenerationFlag) string {
	label, usage := "--"+flag.Names()[0], flag.GetUsage()
	for _, alias := range flag.Names()[1:] {
		label = "-" + alias + ", " + label
	}
	if value := valueName().FindStringSubmatch(usage); value != nil {
		label += " " + value[1]
	}
	usage = strings.ReplaceAll(usage, "`", "")
	if fallback := strings.Trim(flag.GetDefaultText(), `"`); flag.TakesValue() && fallback != "" && fallback != "0" {
		usage += " (default: " + fallback + ")"
	}
	return terminal.Hang(fmt.Sprintf("  %-23s ", label), usage)
}
