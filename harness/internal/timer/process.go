package timer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"
)

const sizeVariable = "PERFKIT_SIZE="

// runProcess runs one process from start to end.
func (t *timer) runProcess(ctx context.Context, run Run) (Reply, error) {
	stdin, err := t.openInput(run.Input)
	if err != nil {
		return Reply{}, err
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, sizeVariable) })
	if run.Size > 0 {
		env = append(env, sizeVariable+strconv.FormatInt(run.Size, 10))
	}
	var outTail, errTail Tail
	var outReport, errReport timeReport
	var kept keptOutput
	stdout := []io.Writer{&outTail, &outReport}
	if run.KeepOutput {
		stdout = append(stdout, &kept)
	}
	t.oom.arm()
	t.crowd.begin(t.setup.Cores)
	c, err := t.spawn(run.Command, env, stdin, io.MultiWriter(stdout...), io.MultiWriter(&errTail, &errReport))
	if err != nil {
		return Reply{}, err
	}
	_, failure := t.await(ctx, c, nil, run)
	if failure != "" || !run.Untimed {
		c.kill()
	}
	if !run.Untimed {
		killLeftovers()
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
	if !run.Untimed {
		reply.Waited, reply.Stolen = t.crowd.ofProcess(c, reply.Wall, reply.CPU)
	}
	if failure == "" && !run.Untimed && t.exceedsMemory(reply.PeakBytes) && reply.PeakBytes > inheritedPeak() {
		failure = OutOfMemory
	}
	if failure != "" || !t.succeeded(run, c.status) {
		return t.fail(reply, run, t.diagnose(failure, run, c.status), lastWords(&errTail, &outTail)), nil
	}
	if run.Untimed {
		return reply, nil
	}
	var wrong *problem
	reply.Reported, wrong = reportedSeconds(&outReport, &errReport)
	if wrong == nil && len(kept.data) > MaxOutputBytes {
		wrong = &problem{reason: fmt.Sprintf("its output is over the limit of %d MiB", MaxOutputBytes>>20)}
	}
	if wrong != nil {
		return t.fail(reply, run, *wrong, excerpt{}), nil
	}
	if run.KeepOutput {
		reply.Output, err = kept.asJSON()
	}
	return reply, err
}

func (t *timer) succeeded(run Run, status syscall.WaitStatus) bool {
	if run.Untimed || len(t.setup.SuccessCodes) == 0 {
		return status == 0
	}
	return status.Exited() && slices.Contains(t.setup.SuccessCodes, status.ExitStatus())
}

// openInput gives a process its input as stdin, from a file so that feeding it takes none of the run's time.
func (t *timer) openInput(input json.RawMessage) (*os.File, error) {
	if input == nil {
		return os.Open(os.DevNull)
	}
	path, err := t.scratchPath("stdin")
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

// asJSON returns output that is JSON as it is, other text as a string, and binary output in base64.
func (k *keptOutput) asJSON() (json.RawMessage, error) {
	var text []byte
	for line := range bytes.Lines(k.data) {
		if !bytes.HasPrefix(line, []byte(reportPrefix)) {
			text = append(text, line...)
		}
	}
	if !utf8.Valid(text) {
		return json.Marshal(map[string][]byte{"base64": text})
	}
	if json.Valid(text) {
		return text, nil
	}
	return json.Marshal(string(text))
}
