package timer

import (
	"encoding/binary"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Linux starts a program's peak memory at that of the process which it was started from, so nothing that the timer
// starts can read as smaller than the timer. A measured process is therefore started by the stub, a program of a few
// pages. It reads the clock, starts the program as a child of the timer, says so, and sleeps until it is killed.
// The timed steps are the same as without it. (Forking the timer and emptying the copy would add 0.3 ms to them.)

// stubPath is empty where there is no stub.
var stubPath = sync.OnceValue(loadStub)

// stubReport is what the stub writes.
type stubReport struct {
	Seconds, Nanoseconds int64 // on the monotonic clock
	PID                  int64 // negative if it could not fork
	ExecError            int64
}

// startFromStub is ForkExec, and also returns when the program began and how to end the stub once it has ended.
// With a pid of 0 nothing runs: the system may forbid the stub, or the program cannot be started at all.
func startFromStub(stub, path string, command []string, attributes syscall.ProcAttr) (int, time.Time, func()) {
	epoch := monotonicEpoch()
	ours, theirs, err := os.Pipe()
	if err != nil {
		return 0, time.Time{}, func() {}
	}
	_ = ours.Fd() // which makes it block this thread, and wake no other
	attributes.Files = append(slices.Clone(attributes.Files), theirs.Fd())
	stubPID, err := syscall.ForkExec(stub, slices.Insert(slices.Clone(command), 0, path), &attributes)
	_ = theirs.Close()
	if err != nil {
		return 0, time.Time{}, func() { _ = ours.Close() }
	}
	var pid int
	var report stubReport
	_ = binary.Read(ours, binary.LittleEndian, &report)
	if report.ExecError != 0 {
		_, _ = syscall.Wait4(int(report.PID), nil, 0, nil)
	} else if report.PID > 0 {
		pid = int(report.PID)
	}
	return pid, epoch.Add(time.Duration(report.Seconds*1e9 + report.Nanoseconds)), func() {
		_ = syscall.Kill(stubPID, syscall.SIGKILL)
		_, _ = syscall.Wait4(stubPID, nil, 0, nil)
		_ = ours.Close()
	}
}
