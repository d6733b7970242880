// Package needs lets a test depend on a program or service that a user may not have.
package needs

import (
	"os"
	"os/exec"
	"testing"
)

// Missing skips the test with the reason. Under CI=true it fails, because CI installs everything.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Program returns the path of a program, or calls [Missing] naming the Debian package that has it.
func Program(t testing.TB, name, debianPackage string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not installed (Debian package "+debianPackage+")")
	}
	return path
}
