package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/perfkit/perfkit/input"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a script that completes commands and flags in a shell",
		ArgsUsage: "bash | zsh | fish",
		Description: `Put the line for your shell in its start-up file.

    eval "$(perfkit completion bash)"
    eval "$(perfkit completion zsh)"
    perfkit completion fish | source`,
		Action: runCompletion,
	}
}

func runCompletion(c *cli.Context) error {
	shell, err := oneArgument(c, "bash")
	if err != nil {
		return err
	}
	script := bashCompletion(c.App)
	switch shell {
	case "bash":
	case "zsh":
		script = "autoload -U +X bashcompinit && bashcompinit\n" + script
	case "fish":
		script, err = c.App.ToFishCompletion()
	default:
		return input.Unknown("shell", shell, []string{"bash", "zsh", "fish"})
	}
	fmt.Fprint(c.App.Writer, script)
	return err
}

// bashCompletion lists the words in the script itself. The CLI library's way runs the
// half-typed command, which after "--" would start a profile.
func bashCompletion(app *cli.App) string {
	var cases strings.Builder
	for _, command := range app.Commands {
		fmt.Fprintf(&cases, "      %s) choices='%s' ;;\n", command.Name, strings.Join(flagNames(command), " "))
	}
	return fmt.Sprintf(`_perfkit() {
  local word=${COMP_WORDS[COMP_CWORD]} choices=
  if ((COMP_CWORD == 1)); then
    choices='%s'
  elif [[ $word == -* ]]; then
    case ${COMP_WORDS[1]} in
%s    esac
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _perfkit perfkit
`, strings.Join(commandNames(app), " "), &cases)
}
