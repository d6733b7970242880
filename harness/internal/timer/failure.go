package timer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"
)

// oomWatch tells the kernel's out-of-memory killer from any other SIGKILL.
type oomWatch struct {
	kills int64
	at    time.Time
}

// arm notes the kernel's count before a run. A recent count will do, which keeps quick runs quick.
func (w *oomWatch) arm() {
	if time.Since(w.at) > 250*time.Millisecond {
		w.kills, w.at = oomKills(), time.Now()
	}
}

func (w *oomWatch) fired() bool {
	w.at = time.Time{}
	return oomKills() > w.kills
}

func (t *timer) exceedsMemory(peakBytes int64) bool {
	return t.setup.MemoryBytes > 0 && peakBytes > t.setup.MemoryBytes
}

// fatalSignal is the signal that ended a process, also when a shell passed it on as an exit status.
func fatalSignal(status syscall.WaitStatus) syscall.Signal {
	if status.Signaled() {
		return status.Signal()
	}
	return syscall.Signal(status.ExitStatus() - 128)
}

// awaitCancellation gives a signal to the whole job a moment to reach the timer too.
// A cancelled job or a shutdown must not be recorded as a failure of the function.
func awaitCancellation(ctx context.Context, status syscall.WaitStatus) {
	if slices.Contains([]syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGINT, syscall.SIGHUP}, fatalSignal(status)) {
		select {
		case <-ctx.Done():
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// diagnose names how a process ended. limit is the limit it was killed for, if any.
func (t *timer) diagnose(limit Failure, run Run, status syscall.WaitStatus, lastWords string) (Failure, string) {
	switch {
	case limit == TimedOut && run.Command == nil:
		return TimedOut, fmt.Sprintf("no reply in %v (a worker must flush a JSON line with the request's id)%s", run.Timeout, lastWords)
	case limit == TimedOut:
		return TimedOut, fmt.Sprintf("still running after %v%s", run.Timeout, lastWords)
	case limit == OutOfMemory:
		return OutOfMemory, fmt.Sprintf("held more than its limit of %d MiB%s", t.setup.MemoryBytes>>20, lastWords)
	case fatalSignal(status) == syscall.SIGKILL && t.oom.fired():
		return OutOfMemory, "killed for lack of memory" + lastWords
	case status.Signaled():
		return failureFor(lastWords), fmt.Sprintf("ended by signal %d (%v)%s", int(status.Signal()), status.Signal(), lastWords)
	case run.Command == nil:
		return failureFor(lastWords), fmt.Sprintf("the worker exited with status %d before it replied%s", status.ExitStatus(), lastWords)
	}
	return failureFor(lastWords), fmt.Sprintf("exit status %d%s", status.ExitStatus(), lastWords)
}

// failureFor recognises a failed allocation, on the host or a device, by what runtimes print for one.
func failureFor(message string) Failure {
	message = strings.ToLower(message)
	signs := []string{"out of memory", "memoryerror", "bad_alloc", "cannot allocate memory"}
	if slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(message, sign) }) {
		return OutOfMemory
	}
	return Failed
}
