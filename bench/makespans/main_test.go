package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// One machine whose tasks take 125 ms in place of 100 ms beats the formula by a fifth, and calibration mends that.
func TestAKnownOverheadIsCalibratedAway(t *testing.T) {
	runs := "cpu,tasks,makespan_seconds\n"
	for i := 1; i <= 10; i++ {
		runs += fmt.Sprintf("1,%d,%d\n", 800*i, 100*i)
	}
	save := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		return path
	}
	var out strings.Builder
	err := run(&out, save("eet.csv", "task_type,cpu\nblur,0.1\n"), save("runs.csv", runs))
	for _, want := range []string{"paper's makespan: 20%", "Expected makespan: 20%", "5 runs: 0.0% on average"} {
		if err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("want %q, and got %v:\n%s", want, err, &out)
		}
	}
}
