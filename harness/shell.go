package harness

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/lazy"
	"github.com/perfkit/perfkit/internal/secret"
	"github.com/perfkit/perfkit/internal/units"
)

// A shell does not pass the words after its script on to the script's commands. So a size that is
// simply put last would be lost, and one size would be timed under every label.

var shells = []string{"sh", "bash", "dash", "ash", "zsh", "ksh"}

// findScript returns where a command has the shell and the script of sh -c SCRIPT, also behind
// a program such as env. The script may be just past the command's end.
func findScript(command []string) (shell, script int, found bool) {
	for shell, word := range command {
		if !slices.Contains(shells, path.Base(word)) {
			continue
		}
		for script = shell + 1; script < len(command) && strings.HasPrefix(command[script], "-"); script++ {
			letters := command[script]
			if strings.HasPrefix(letters, "--") {
				continue
			}
			found = found || strings.Contains(letters, "c")
			if strings.HasSuffix(letters, "o") { // as in -o pipefail
				script++
			}
		}
		if found {
			return shell, min(script, len(command)), true
		}
	}
	return 0, 0, false
}

var quotedText = lazy.Regexp(`\\.|"(?:\\.|[^"])*"|'[^']*'`)

// readsArgument reports whether a script expands its argument n, which an awk program's $1 does not do.
func readsArgument(script string, n int) bool {
	script = quotedText().ReplaceAllStringFunc(script, func(text string) string {
		if text[0] == '"' {
			return strings.ReplaceAll(text, `\$`, "")
		}
		return ""
	})
	script = strings.ReplaceAll(script, "${", "$")
	readsAll := strings.Contains(script, "$@") || strings.Contains(script, "$*")
	return strings.Contains(script, fmt.Sprint("$", n)) || n > 0 && readsAll
}

// withSize gives a command that has no placeholder the size as its last argument.
func withSize(command []string) []string {
	if HasPlaceholder(command) {
		return command
	}
	shell, script, found := findScript(command)
	if found && script == len(command)-1 && readsArgument(command[script], 1) && !readsArgument(command[script], 0) {
		return append(slices.Clone(command), command[shell], SizePlaceholder) // the first becomes $0
	}
	return append(slices.Clone(command), SizePlaceholder)
}

// CheckGetsSize refuses a process's command that is a shell script which the size would not reach.
func CheckGetsSize(command []string) error {
	command = withSize(command)
	_, script, found := findScript(command)
	if !found || script == len(command) || HasPlaceholder(command[:script+1]) ||
		strings.Contains(command[script], "PERFKIT_SIZE") {
		return nil
	}
	for n, argument := range command[script+1:] {
		if HasPlaceholder([]string{argument}) && readsArgument(command[script], n) {
			return nil
		}
	}
	return input.Errorf("the shell script %s never gets the size, so every size would time the same work: put {size} "+
		"in it or, if its program reads PERFKIT_SIZE, begin it with PERFKIT_SIZE={size}",
		secret.Mask(JoinCommand(command[script:script+1])))
}

// lastProgram matches a script that only sets up, and then runs one program with nothing after its arguments.
var lastProgram = lazy.Regexp(
	`^\s*(?:(?:cd|\.|source|export|set|ulimit|umask|\w+ activate)\s[^;&|\n]*(?:&&|;)\s*)*[^;&|<>#\n]+$`)

// sizeIntoScript puts the size where the author of CMD python fn.py expects it, if that is beyond doubt.
func sizeIntoScript(command []string) ([]string, error) {
	err := CheckGetsSize(command)
	if err == nil {
		return command, nil
	}
	_, script, _ := findScript(command)
	text := strings.TrimSpace(command[script])
	_, notSize := units.ParseSize(text[strings.LastIndexAny(text, " \t")+1:]) // a size there may be a default, or not
	if notSize == nil || !lastProgram().MatchString(quotedText().ReplaceAllString(text, "quoted")) {
		return nil, fmt.Errorf("in its image's CMD or ENTRYPOINT %w; or give the target a `command`", err)
	}
	return append(slices.Clone(command[:script]), text+" "+SizePlaceholder), nil
}
