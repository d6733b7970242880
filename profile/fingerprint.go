package profile

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
)

// A stored fingerprint has three parts: the function's settings and inputs, the
// target's settings and image, and the program and machine as an instance sees them.
// Prices, objective, work and budget are in none: they do not change what is measured.
const fingerprintSeparator = "."

// fingerprint digests the domain, and the inputs or the program that prepares them.
func (s *Spec) fingerprint() (string, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %d %d %d %q", s.Sizes, s.MinSize, s.MaxSize, max(s.Step, 1), s.Prepare)
	if len(s.Prepare) > 0 {
		fmt.Fprint(hash, harness.ProgramDigest(s.Dir, s.Prepare))
	}
	for _, size := range s.Sizes {
		if path, ok := s.Inputs[size]; ok {
			file, err := os.Open(path)
			if err != nil {
				return "", input.Unreadable(path, err)
			}
			_, err = io.Copy(hash, file)
			if _ = file.Close(); err != nil {
				return "", input.Unreadable(path, err)
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:12]), nil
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
