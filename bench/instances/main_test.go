package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// On two equal machines, min-min spreads the two short tasks and ends at 3, where 2 is possible.
func TestMinMinIsHalfAboveTheOptimum(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tiny")
	for ending, content := range map[string]string{"": "3 2 0\n1\n1\n1\n1\n2\n2\n", ".sol": "0 0 1"} {
		if err := os.WriteFile(path+ending, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	err := run(&out, []string{path + ".sol"})
	if err != nil || !regexp.MustCompile(`tiny +3 × 2 +\+50.00% .* \+0.00%`).MatchString(out.String()) {
		t.Errorf("%v:\n%s", err, &out)
	}
}
