package timer

import (
	"context"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// resident is a function that stays up between calls: a worker, a server or a Lambda runtime.
type resident struct {
	*child
	stdout, stderr Tail

	mu      sync.Mutex // guards the rest
	meter   meter
	waits   workerWaits
	calls   int
	dropped bool
}

// start runs the command. With no stdin it reads nothing, and with no stdout that is its log.
func (r *resident) start(t *timer, command, env []string, stdin *os.File, stdout io.Writer) (err error) {
	if stdout == nil {
		stdout = &r.stdout
	}
	if stdin == nil {
		stdin, err = os.Open(os.DevNull)
	}
	if err == nil {
		r.child, err = t.spawn(command, env, stdin, stdout, &r.stderr)
	}
	return err
}

func (r *resident) lastWords() excerpt { return lastWords(&r.stderr, &r.stdout) }

// drop kills a resident, and returns once all that it wrote has been read. It may be called many times, at once.
func (t *timer) drop(r *resident) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dropped {
		return
	}
	r.dropped = true
	r.kill()
	t.sweep()
	r.finishReading()
	r.meter.close()
	r.waits.close()
}

// processes lists what a resident consists of. Only if it has no others beside it can that include its daemons.
func (t *timer) processes(r *resident) []int {
	if pid := int(r.pid.Load()); t.children.live.Load() > 1 {
		return append(descendantsOf(pid), pid)
	}
	return descendants()
}

// beforeCall precedes a watched call.
func (t *timer) beforeCall(r *resident) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// A service's start is no part of its first call, and a server may fork its workers after it is ready.
	const settled = 1 << 10
	r.calls++
	if doubled := r.calls&(r.calls-1) == 0; doubled && r.calls <= settled && !t.setup.Worker && !r.dropped {
		r.meter.follow(t.processes(r))
		r.meter.read()
	}
	t.crowd.begin(t.setup.Cores)
	r.waits.beforeCall()
}

// afterCall puts into the reply what a watched call used, and how it was disturbed.
func (t *timer) afterCall(r *resident, wall time.Duration, reply *Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dropped {
		return
	}
	if !r.meter.following() {
		r.meter.follow(t.processes(r))
	}
	reply.CPU, reply.PeakBytes = r.meter.read()
	reply.HeldBytes = r.meter.held
	reply.Waited, reply.Stolen = t.crowd.ofCall(r, wall, reply.CPU)
}

// askCopy hands a request to a worker or a runtime, and times it until the answer. With no answer, the reply is
// the failure. Either way, the caller must drop one that has exited.
func (t *timer) askCopy(
	ctx context.Context, r *resident, to *os.File, request *Line, answers chan answer, run Run,
) (got *answer, reply Reply) {
	if run.watched {
		t.beforeCall(r)
	}
	start := time.Now()
	// One that does not read would block a large write, and the time-out with it.
	go func() {
		_, _ = Quick(to).Write(request.Bytes())
		request.Release()
	}()
	got, failure := t.await(ctx, r.child, answers, run)
	if got != nil && run.watched {
		t.afterCall(r, got.at.Sub(start), &reply)
		if t.exceedsMemory(reply.PeakBytes) {
			got, failure = nil, OutOfMemory
		}
	}
	if got == nil {
		reply.Wall = time.Since(start)
		t.drop(r)
		if failure != "" || len(answers) == 0 {
			return nil, t.fail(reply, run, t.diagnose(failure, run, r.status), r.lastWords())
		}
		got = new(<-answers) // it replied and then exited
	}
	reply.Wall = got.at.Sub(start)
	if got.problem != nil {
		return nil, t.fail(reply, run, *got.problem, r.lastWords())
	}
	return got, reply
}

func (r *resident) endsWithin(patience time.Duration) bool {
	select {
	case <-r.exited:
		return true
	case <-time.After(patience):
		return false
	}
}

// terminate asks a server to end, and gives it a moment to release its devices and remove its files.
func (t *timer) terminate(r *resident) {
	pids := descendants()
	if pid := int(r.pid.Load()); !r.hasExited() && pid != 0 {
		pids = []int{-pid}
	}
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGTERM)
	}
	if r.hasExited() {
		time.Sleep(50 * time.Millisecond) // a daemon's end cannot be waited for here
	}
	r.endsWithin(time.Second)
	t.drop(r)
}
