// Package interop holds perfkit's Runtime API to AWS's own client of it. It is a module of its own, so that
// perfkit does not depend on that library.
package interop

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/aws/aws-lambda-go/lambda" // for testdata/handler, which go.mod would not see

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/internal/testkit"
	"github.com/perfkit/perfkit/profile"
)

var handler string

func TestMain(m *testing.M) {
	dir := testkit.Must(os.MkdirTemp("", "handler"))
	defer os.RemoveAll(dir)
	handler = filepath.Join(dir, "bootstrap")
	if out, err := exec.Command("go", "build", "-o", handler, "./testdata/handler").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

func start(t *testing.T, target harness.Target) *harness.Instance {
	target.Command, target.Lambda, target.StartTimeout = []string{handler}, &harness.Lambda{}, time.Minute
	instance := testkit.Must(testkit.Must(harness.Open(t.Context(), target)).Start(t.Context()))
	t.Cleanup(func() { _ = instance.Close() })
	return instance
}

type response struct {
	PID, Memory int
	Left        float64
	ID, Text    string
}

func invoke(t *testing.T, instance *harness.Instance, call harness.Call) (result harness.Result, r response) {
	call.KeepOutput = true
	result = testkit.Must(instance.Call(t.Context(), call))
	_ = json.Unmarshal(result.Output, &r) // a failure has none
	return result, r
}

func TestInitIsTheColdStartAndTheHandlerHasItsContext(t *testing.T) {
	t.Parallel()
	instance := start(t, harness.Target{Env: map[string]string{"INIT": "1s"}, MemoryBytes: 512 << 20})
	result, first := invoke(t, instance, harness.Call{Size: 7})
	text := strings.Repeat("long ", 1<<20)
	_, second := invoke(t, instance, harness.Call{Input: fmt.Appendf(nil, `{"text": %q}`, text)})
	if startup := instance.Describe().Startup; startup < time.Second || result.Sample.Seconds < 0.02 {
		t.Errorf("it started in %v, and a call took %v s", startup, result.Sample.Seconds)
	}
	if first.PID != second.PID || first.ID == second.ID || first.Memory != 512 || first.Left <= 0 || first.Left > 60 ||
		second.Text != text {
		t.Errorf("%+v, then %.200v", first, fmt.Sprint(second))
	}
}

func TestErrorsAreFailures(t *testing.T) {
	t.Parallel()
	for size, c := range map[int64]struct {
		status   datasets.Status
		cause    string
		restarts bool
	}{
		2: {datasets.Error, `the handler failed: {"errorMessage":"no such bucket"`, false},
		3: {datasets.Error, `the handler failed: {"errorMessage":"out of range"`, true},
		4: {datasets.Error, "the runtime exited with status 1 before it responded", true},
		5: {datasets.Timeout, "no response in 2s", true},
		6: {datasets.Error, "the handler failed: errorString", false},
	} {
		instance := start(t, harness.Target{Timeout: 2 * time.Second})
		_, before := invoke(t, instance, harness.Call{Size: 1})
		failed, _ := invoke(t, instance, harness.Call{Size: size})
		if s := failed.Sample; s.Status != c.status || !strings.Contains(s.Detail.Cause, c.cause) {
			t.Errorf("size %d: %v: %s", size, s.Status, s.Detail.Cause)
		}
		result, after := invoke(t, instance, harness.Call{Size: 1})
		if result.Sample.Status.Failed() || result.Cold != c.restarts || c.restarts == (after.PID == before.PID) {
			t.Errorf("after size %d: process %d, then %d: %+v", size, before.PID, after.PID, result)
		}
	}
}

func TestCallsInFlightAreCopiesOfTheRuntime(t *testing.T) {
	t.Parallel()
	load := harness.Load{Call: harness.Call{Size: 7}, Concurrency: 4, Calls: 40}
	got := testkit.Must(start(t, harness.Target{}).Load(t.Context(), load))
	if inFlight := got.Throughput() * got.Latency.Mean; got.Failed > 0 || inFlight < 2.5 || inFlight > 4.4 {
		t.Errorf("%.1f in flight: %+v", inFlight, got)
	}
}

func TestTheExample(t *testing.T) {
	t.Parallel()
	spec := testkit.Must(profile.Load("../../examples/lambda"))
	spec.Sizes, spec.Accuracy = []int64{10, 20}, 0.5
	output := filepath.Join(t.TempDir(), "results.parquet")
	outcome := testkit.Must(profile.Run(t.Context(), []*profile.Spec{spec}, profile.Options{Output: output}))[0]
	if len(outcome.Warnings) > 0 || outcome.Setup.ColdStartSeconds <= 0 {
		t.Errorf("%q, %+v", outcome.Warnings, outcome.Setup)
	}
}
