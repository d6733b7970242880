package timer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const sizeVariable = "PERFKIT_SIZE="

// runProcess runs one process from start to end.
func (t *timer) runProcess(ctx context.Context, slot *slot, run Run) (Reply, error) {
	stdin, err := t.openInput(slot, run.Input)
	if err != nil {
		return Reply{}, err
	}
	env := append(slices.DeleteFunc(os.Environ(), run.replaces), run.Env...)
	var outTail, errTail Tail
	var outReport, errReport reportFinder
	var kept keptOutput
	stdout := []io.Writer{&outTail, &outReport}
	if run.KeepOutput {
		stdout = append(stdout, &kept)
	}
	stub := ""
	if run.watched && !run.Untimed && !run.KeepOutput { // calls under load, or for a client, should not wait for it
		stub = stubPath()
	}
	t.oom.arm()
	if run.watched {
		t.crowd.begin(t.setup.Cores)
	}
	c, err := t.spawnFrom(stub, run.Command, env, stdin, io.MultiWriter(stdout...), io.MultiWriter(&errTail, &errReport))
	if err != nil {
		return Reply{}, err
	}
	_, failure := t.await(ctx, c, nil, run)
	if failure != "" || !run.Untimed {
		c.kill()
	}
	if !run.Untimed {
		t.sweep()
	}
	c.finishReading()
	if c.startErr != nil {
		return Reply{}, c.startErr
	}
	reply := Reply{
		Wall:      c.wall,
		CPU:       time.Duration(c.usage.Utime.Nano() + c.usage.Stime.Nano()),
		PeakBytes: int64(c.usage.Maxrss) * maxRSSUnit, //nolint:unconvert // int32 on 32-bit platforms
	}
	if c.stub == "" && !run.Untimed && reply.PeakBytes <= inheritedPeak() {
		reply.PeakBytes = 0 // it is the timer's, and the process's own is not known
	}
	if run.watched && !run.Untimed {
		reply.Waited, reply.Stolen = t.crowd.ofProcess(c, reply.Wall, reply.CPU)
	}
	if failure == "" && !run.Untimed && t.exceedsMemory(reply.PeakBytes) {
		failure = OutOfMemory
	}
	if failure != "" || !t.succeeded(run, c.status) {
		return t.fail(reply, run, t.diagnose(failure, run, c.status), lastWords(&errTail, &outTail)), nil
	}
	if run.Untimed {
		reply.Body = kept.data
		return reply, nil
	}
	reported, wrong := reportIn(&outReport, &errReport)
	reply.Reported, reply.Joules = reported.seconds, reported.joules
	if wrong := cmp.Or(wrong, checkLength(kept.data)); wrong != nil {
		return t.fail(reply, run, *wrong, excerpt{}), nil
	}
	if run.KeepOutput {
		reply.Body = kept.withoutReports()
	}
	return reply, nil
}

// replaces reports whether an entry of the timer's environment must not reach the run.
func (r Run) replaces(entry string) bool {
	name := entry[:strings.IndexByte(entry, '=')+1]
	return name == sizeVariable ||
		slices.ContainsFunc(r.Env, func(own string) bool { return strings.HasPrefix(own, name) })
}

func checkLength(output []byte) *problem {
	if len(output) > MaxOutputBytes {
		return &problem{reason: fmt.Sprintf("its output is over the limit of %d MiB", MaxOutputBytes>>20)}
	}
	return nil
}

func (t *timer) succeeded(run Run, status syscall.WaitStatus) bool {
	if run.Untimed || len(t.setup.SuccessCodes) == 0 {
		return status == 0
	}
	return status.Exited() && slices.Contains(t.setup.SuccessCodes, status.ExitStatus())
}

// openInput gives a process its input as stdin, from a file so that feeding it takes none of the run's time.
func (t *timer) openInput(slot *slot, input []byte) (*os.File, error) {
	if input == nil {
		return os.Open(os.DevNull)
	}
	path, err := t.scratchPath("stdin" + strconv.Itoa(slot.index))
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, input, 0o600); err != nil {
		return nil, err
	}
	return os.Open(path)
}

// keptOutput is a process's stdout, up to just past the limit.
type keptOutput struct{ data []byte }

func (k *keptOutput) Write(p []byte) (int, error) {
	if len(k.data) <= MaxOutputBytes {
		k.data = append(k.data, p...)
	}
	return len(p), nil
}

func (k *keptOutput) withoutReports() (text []byte) {
	for line := range bytes.Lines(k.data) {
		if !isReport(line) {
			text = append(text, line...)
		}
	}
	return text
}
