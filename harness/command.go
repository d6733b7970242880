package harness

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/perfkit/perfkit/internal/secret"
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
