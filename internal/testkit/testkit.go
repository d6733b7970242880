// Package testkit holds the helpers that the tests of many packages share.
package testkit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/input"
)

// Must returns the value of a call that should not fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// File writes a file in a new temporary folder and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	return FileIn(t, t.TempDir(), name, content)
}

// FileIn writes a file in a folder and returns its path.
func FileIn(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// WantBadInput fails the test unless the error blames the input and names the cause.
func WantBadInput(t testing.TB, err error, cause string) {
	t.Helper()
	if !input.Is(err) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want bad input that says %q", err, cause)
	}
}
