package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// binDir holds the perfkit binary that the tests run, built as a release is.
var binDir string

var sharedServices struct {
	sync.Mutex
	stops []func()
}

// afterAllTests is [testing.T.Cleanup] for a service that tests share.
func afterAllTests(stop func()) {
	sharedServices.Lock()
	defer sharedServices.Unlock()
	sharedServices.stops = append(sharedServices.stops, stop)
}

// notInShort leaves a test out of "go test -short", which is for what takes no service, compiler or long wait.
func notInShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes too long for -short")
	}
}

func binary() string { return filepath.Join(binDir, "perfkit") }

func TestMain(m *testing.M) {
	// Most tests here wait for processes and services, and leave the cores idle. -parallel still overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0)))
	dir, err := os.MkdirTemp("", "perfkit-test-")
	if err != nil {
		panic(err)
	}
	binDir = dir
	status := 1
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary(), ".")
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building perfkit: %v\n%s", err, out)
	} else {
		status = m.Run()
	}
	for _, stop := range slices.Backward(sharedServices.stops) {
		stop()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// TestScripts runs testdata/script. Beside testscript's own commands,
// "exits N PROGRAM ARGS…" runs a program and checks its exit status.
func TestScripts(t *testing.T) {
	t.Parallel()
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
