package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// binDir holds the perfkit binary that the tests run, built as a user builds it.
var binDir string

// afterAllTests stops the services that tests share.
var afterAllTests []func()

func binary() string { return filepath.Join(binDir, "perfkit") }

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "perfkit-test-")
	if err != nil {
		panic(err)
	}
	binDir = dir
	status := 1
	if out, err := exec.Command("go", "build", "-o", binary(), ".").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building perfkit: %v\n%s", err, out)
	} else {
		status = m.Run()
	}
	for _, stop := range slices.Backward(afterAllTests) {
		stop()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// TestScripts runs testdata/script. Beside testscript's own commands,
// "exits N PROGRAM ARGS…" runs a program and checks its exit status.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", binDir+string(os.PathListSeparator)+env.Getenv("PATH"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exitsCommand},
	})
}

func exitsCommand(script *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		script.Fatalf("exit status %d, want %s", status, args[0])
	}
}
