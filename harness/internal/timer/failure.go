package timer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/perfkit/perfkit/internal/secret"
)

// oomWatch tells the kernel's out-of-memory killer from any other SIGKILL.
type oomWatch struct {
	mu    sync.Mutex
	kills int64
	at    time.Time
}

// arm notes the kernel's count before a run. A recent count will do, which keeps quick runs quick.
func (w *oomWatch) arm() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.at) > 250*time.Millisecond {
		w.kills, w.at = oomKills(), time.Now()
	}
}

func (w *oomWatch) fired() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.at = time.Time{}
	return oomKills() > w.kills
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
	switch fatalSignal(status) {
	case syscall.SIGTERM, syscall.SIGKILL, syscall.SIGINT, syscall.SIGHUP:
		select {
		case <-ctx.Done():
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// problem is why a run failed. The function's own words stay apart from perfkit's, because a
// gateway's client may see only the latter.
type problem struct {
	failure Failure // empty to tell it from the function's words
	reason  string
	quote   string // the part of its reply that is at fault
	quoting string // the reason again, as a format for the quote
}

// diagnose names how a process ended. limit is the limit it was killed for, if any.
func (t *timer) diagnose(limit Failure, run Run, status syscall.WaitStatus) problem {
	because := func(failure Failure, format string, args ...any) problem {
		return problem{failure: failure, reason: fmt.Sprintf(format, args...)}
	}
	switch {
	case limit == TimedOut && run.Command == nil && t.setup.Lambda != nil:
		return because(limit, "no response in %v", run.Timeout)
	case limit == TimedOut && run.Command == nil:
		return because(limit, "no reply in %v (a worker must flush a JSON line with the request's id)", run.Timeout)
	case limit == TimedOut:
		return because(limit, "still running after %v", run.Timeout)
	case limit == OutOfMemory:
		return because(limit, "held more than its limit of %d MiB", t.setup.MemoryBytes>>20)
	case fatalSignal(status) == syscall.SIGKILL && t.oom.fired():
		return because(OutOfMemory, "killed for lack of memory")
	case status.Signaled():
		return because("", "ended by signal %d (%v)", int(status.Signal()), status.Signal())
	case run.Command == nil && t.setup.Lambda != nil:
		return because("", "the runtime exited with status %d before it responded", status.ExitStatus())
	case run.Command == nil:
		return because("", "the worker exited with status %d before it replied", status.ExitStatus())
	}
	return because("", "exit status %d", status.ExitStatus())
}

// fail is the only way in which a function's words leave the timer as text, so it masks them.
func (t *timer) fail(reply Reply, run Run, p problem, last excerpt) Reply {
	const longestQuote = 1000 // that a format takes
	quote := p.quote[:min(len(p.quote), longestQuote+secret.Context)]
	reply.Failure = cmp.Or(p.failure, failureFor(cmp.Or(quote, last.text[last.from:])))
	reply.Reason, reply.Cause = p.reason, p.reason
	if run.terse {
		return reply
	}
	secrets := t.secrets(run.Command)
	if quote != "" {
		reply.Cause = fmt.Sprintf(p.quoting, excerpt{text: quote}.masked(secrets))
	}
	reply.Cause += last.masked(secrets)
	return reply
}

// secrets are those that the harness knows, and those that only the function's own machine has.
func (t *timer) secrets(command []string) secret.Set {
	secrets := secret.Inherited()
	secrets.AddEnvironment(t.inherited) // the spec's variables may have replaced some
	secrets.AddCommand(t.setup.Command) // it may be an image's own
	secrets.AddCommand(command)
	maps.Copy(secrets, t.setup.Secrets)
	return secrets
}

// allocationSigns are what runtimes print for a failed allocation, on the host or a device, in lower
// case and without spaces or underscores.
var allocationSigns = []string{
	"outofmemory", "memoryerror", "badalloc", "cannotallocatememory", "failedtoallocatememory",
	"memoryallocationof", "memoryallocationfail", // Rust and C programs
	"errormemoryallocation", "statusallocfailed", // CUDA, HIP and their libraries
	"oomwhenallocating",                                                  // TensorFlow
	"memobjectallocationfailure", "outofdevicememory", "outofhostmemory", // OpenCL, Vulkan and Level Zero
}

func failureFor(message string) Failure {
	message = strings.NewReplacer(" ", "", "_", "").Replace(strings.ToLower(message))
	if slices.ContainsFunc(allocationSigns, func(sign string) bool { return strings.Contains(message, sign) }) {
		return OutOfMemory
	}
	return Failed
}
