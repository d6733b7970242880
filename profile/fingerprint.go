package profile

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/input"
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

// checkUnchanged refuses to add runs to a curve whose stored fingerprint does not start with the given parts.
func checkUnchanged(path string, curve *history, parts ...string) error {
	stored := strings.Split(curve.Setup.Provenance.Fingerprint, fingerprintSeparator)
	changes := []string{"its sizes or inputs have changed", "its settings or image have changed", "its program or machine has changed"}
	for i, part := range parts {
		change := changes[i]
		if len(stored) != len(changes) {
			change = "nothing records what was run"
		} else if stored[i] == part {
			continue
		}
		return input.At(path, 0, "its runs of %s on %s cannot be continued, because %s: measure anew with --force "+
			"(only that target: add --target %[2]s), or choose another -o", curve.Function, curve.Target, change)
	}
	return nil
}
