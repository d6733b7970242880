package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/digest"
	"github.com/perfkit/perfkit/internal/secret"
)

// A stored fingerprint has three parts: the function's settings and inputs, the
// target's settings and image, and the program and machine as an instance sees them.
// Prices, objective, work and budget are in none: they do not change what is measured.
const fingerprintSeparator = "."

// fingerprint digests the domain, and the inputs or the program that prepares them.
func (s *Spec) fingerprint() (string, error) {
	sum := digest.New()
	fmt.Fprintf(sum, "%d %d %d %d %q", s.Sizes, s.MinSize, s.MaxSize, max(s.Step, 1), s.Prepare)
	if len(s.Prepare) > 0 {
		programs := digest.Programs(s.Dir, s.Prepare)
		if salt := secret.Salt(harness.JoinCommand(s.Prepare)); salt != "" {
			programs = digest.Of(programs, salt)
		}
		fmt.Fprint(sum, programs)
	}
	for _, size := range slices.Sorted(maps.Keys(s.Inputs)) {
		if err := sum.AddFile(s.Inputs[size]); err != nil {
			return "", input.Unreadable(s.Inputs[size], err)
		}
	}
	return sum.String(), nil
}

// changeOf says how a function differs from its stored fingerprint, of which parts may be the start. It is
// empty if nothing does.
func changeOf(stored string, parts []string) string {
	changes := []string{
		"its sizes or inputs have changed", "its settings or image have changed", "its program or machine has changed",
	}
	storedParts := strings.Split(stored, fingerprintSeparator)
	if len(storedParts) != len(changes) {
		return "nothing records what was run"
	}
	for i, part := range parts {
		if storedParts[i] != part {
			return changes[i]
		}
	}
	return ""
}
