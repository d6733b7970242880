package testkit

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// Property tests draw the same cases in every run, unless -rapid.seed or RAPID_SEED asks for others.
func init() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // a valid number
	}
}

// Check tests a property on seeded cases.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}
