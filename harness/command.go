package harness

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/secret"
)

// The placeholders that a command's words may hold.
const (
	SizePlaceholder  = "{size}"
	DirPlaceholder   = "{dir}"
	InputPlaceholder = "{input}"
)

// SplitCommand splits a command into words as a shell would, and refuses one that needs a shell to run.
func SplitCommand(command string) ([]string, error) {
	parser := shellwords.NewParser()
	words, err := parser.Parse(command)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot split the command into words: close its quotes, and quote any brackets: %s",
			secret.Mask(command))
	case parser.Position != -1:
		return nil, fmt.Errorf("the command runs without a shell, so | > < & and ; do not work in it; write: %s",
			JoinCommand([]string{"sh", "-c", secret.Mask(command)}))
	case len(words) == 0:
		return nil, errors.New("the command is empty")
	}
	return words, nil
}

// JoinCommand writes words as a shell would need them.
func JoinCommand(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n'\"\\|&;<>()$`*?[#~!") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Mentions reports whether a command holds any of the placeholders.
func Mentions(command []string, placeholders ...string) bool {
	joined := strings.Join(command, " ")
	return slices.ContainsFunc(placeholders, func(p string) bool { return strings.Contains(joined, p) })
}

// HasPlaceholder reports whether a command holds {size}, {dir} or {input}.
func HasPlaceholder(command []string) bool {
	return Mentions(command, SizePlaceholder, DirPlaceholder, InputPlaceholder)
}

// fill replaces the placeholders in a command.
func fill(command []string, call Call) []string {
	return list.Map(command, func(word string) string { return fillText(word, call, asItIs) })
}

func fillText(text string, call Call, escape func(string) string) string {
	text = strings.ReplaceAll(text, SizePlaceholder, strconv.FormatInt(call.Size, 10))
	text = strings.ReplaceAll(text, DirPlaceholder, escape(call.Dir))
	return strings.ReplaceAll(text, InputPlaceholder, escape(call.File))
}
