package harness

import (
	"runtime"
	"strings"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/needs"
)

func TestASmallProcessReadsAsSmall(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("there is no stub for this platform")
	}
	instance := start(t, Target{Command: strings.Fields("dd if=/dev/zero of=/dev/null count=1 bs={size}")})
	for _, bytes := range []int64{64 << 20, 1, 8 << 20} {
		if got := mustCall(t, instance, Call{Size: bytes}).Sample.Detail.PeakBytes; got <= bytes || got > bytes+5<<20 {
			t.Errorf("a buffer of %d bytes reads as %d", bytes, got)
		}
	}
	// A call for a client is started directly, and its peak must not be taken from the timer.
	if got := mustCall(t, instance, Call{Size: 1, KeepOutput: true}).Sample.Detail.PeakBytes; got != 0 {
		t.Errorf("without the stub it reads as %d", got)
	}
}

func TestTheStubLeavesNoTraceInAProcess(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	// It prints its descriptors, limit on files, signals, arguments and whether it leads its group.
	const script = `state() { ls /proc/$$/fd; ulimit -n; grep Sig[BI] /proc/self/status; echo "$0|$1|$2|$PPID";
		test $(cut -d' ' -f5 /proc/$$/stat) = $$ && echo leader; }; state >&2; exit 1`
	instance := start(t, Target{Command: append(shell(script), "", "a b", "{size}")})
	through := mustCall(t, instance, Call{Size: 1}).Sample.Detail.Cause
	direct := mustCall(t, instance, Call{Size: 1, KeepOutput: true}).Sample.Detail.Cause
	if through != direct || !strings.Contains(through, "leader") {
		t.Errorf("through the stub:\n%s\ndirectly:\n%s", through, direct)
	}
}

func TestAWorkersPeakIsNotWhatALargerCallLeft(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("a worker's memory is read from /proc")
	}
	// It keeps its largest buffer, as an allocator would, until size 1 frees it.
	const script = `
import json, sys
kept = b""
for line in sys.stdin:
    call = json.loads(line)
    if call["size"] == 1 or call["size"] << 20 > len(kept):
        kept = b""
        kept = b"x" * (call["size"] << 20)
    print(json.dumps({"id": call["id"]}), flush=True)`
	instance := start(t, Target{Worker: true, Command: []string{needs.Program(t, "python3", "python3"), "-c", script}})
	for i, step := range []struct {
		mebibytes int64
		known     bool
	}{{1, true}, {40, true}, {40, true}, {10, false}, {80, true}, {40, false}, {1, false}, {1, true}, {10, true}} {
		sample := mustCall(t, instance, Call{Size: step.mebibytes}).Sample
		got := sample.Detail.PeakBytes >> 20
		if sample.Status != datasets.OK || step.known != (got > 0) || got > step.mebibytes+25 {
			t.Errorf("call %d, of %d MiB, reads as %d MiB (%s)", i, step.mebibytes, got, sample.Detail.Cause)
		}
	}
}
