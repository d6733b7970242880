package harness

import (
	"maps"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/secret"
)

// written lists the parts of a target in which a user may have put a secret.
func (t Target) written() [][]string {
	parts := [][]string{t.Command, t.DefaultCommand, t.BeforeEach, t.Launcher, {t.Image, t.Container.Host}}
	if t.Slurm != nil {
		parts = append(parts, t.Slurm.Args)
	}
	return append(parts, t.environment())
}

// timerSecrets are those that a function may come to print. Of perfkit's own environment, only what
// the target holds anyway is sent to its machine.
func (t Target) timerSecrets() secret.Set {
	text := strings.Join(slices.Concat(t.written()...), " ")
	secrets := secret.Inherited()
	maps.DeleteFunc(secrets, func(value, _ string) bool { return !strings.Contains(text, value) })
	for _, name := range slices.Sorted(maps.Keys(t.Env)) {
		secrets.AddVariable(name, t.Env[name]) // whatever its name: a spec is where people put them
	}
	for _, words := range t.written() {
		secrets.AddCommand(words)
	}
	return secrets
}

func (t Target) secrets() secret.Set {
	secrets := secret.Inherited()
	maps.Copy(secrets, t.timerSecrets())
	return secrets
}

// maskedError is an error whose message has lost its secrets.
type maskedError struct {
	message string
	cause   error
}

func (e maskedError) Error() string { return e.message }
func (e maskedError) Unwrap() error { return e.cause }
