package timer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// child is a started program, in a process group of its own.
type child struct {
	pid     atomic.Int64 // 0 until it is forked
	exited  chan struct{}
	outputs [2]output
	reading sync.WaitGroup
	stub    string // the path of the stub that is to start it; empty if none has

	// Valid once exited is closed.
	startErr error
	wall     time.Duration
	status   syscall.WaitStatus
	usage    syscall.Rusage
	waits    processWaits
}

type output struct{ ours, theirs *os.File }

// children counts those that are being waited for.
type children struct {
	live     atomic.Int64
	sweeping sync.Mutex
}

// sweep kills what the function has left running, unless a child is at work: that could not be told from the rest.
func (t *timer) sweep() {
	t.children.sweeping.Lock()
	defer t.children.sweeping.Unlock()
	if t.children.live.Load() == 0 {
		killLeftovers()
	}
}

// spawn starts command with stdin, which it closes, and copies the outputs to the writers.
func (t *timer) spawn(command, env []string, stdin *os.File, stdout, stderr io.Writer) (*child, error) {
	return t.spawnFrom("", command, env, stdin, stdout, stderr)
}

// spawnFrom starts it from the stub at the given path, if there is one and it works.
func (t *timer) spawnFrom(
	stub string, command, env []string, stdin *os.File, stdout, stderr io.Writer,
) (*child, error) {
	c := &child{exited: make(chan struct{}), stub: stub}
	path, err := findProgram(command[0])
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	for i, sink := range []io.Writer{stdout, stderr} {
		ours, theirs, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		c.outputs[i] = output{ours, theirs}
		enlargePipe(theirs, outputPipeBytes)
		c.reading.Go(func() { drain(sink, ours) })
	}
	attributes := &syscall.ProcAttr{
		Env:   env,
		Files: []uintptr{stdin.Fd(), c.outputs[0].theirs.Fd(), c.outputs[1].theirs.Fd()},
		Sys:   childAttributes(),
	}
	t.children.sweeping.Lock()
	t.children.live.Add(1)
	t.children.sweeping.Unlock()
	go func() {
		defer close(c.exited)
		defer t.children.live.Add(-1)
		defer stdin.Close()
		c.startErr = c.forkAndWait(path, command, attributes, t.setup.Cores)
	}()
	return c, nil
}

// forkAndWait is the timed section, so it wakes no other thread.
func (c *child) forkAndWait(path string, command []string, attributes *syscall.ProcAttr, cores []int) error {
	// A child inherits the cores of the thread that forks it, and dies with that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if len(cores) > 0 {
		unpin, err := pinThread(cores)
		if err != nil {
			return fmt.Errorf("pinning to cores %v: %w", cores, err)
		}
		defer unpin()
	}
	var pid int
	var start time.Time
	var err error
	if c.stub != "" {
		var endStub func()
		pid, start, endStub = startFromStub(c.stub, path, command, *attributes)
		defer endStub()
	}
	if pid == 0 {
		c.stub, start = "", time.Now()
		pid, err = syscall.ForkExec(path, command, attributes)
	}
	if err != nil {
		return explainExec(command[0], err)
	}
	c.pid.Store(int64(pid))
	c.wall = c.waits.untilExit(pid, cores, start)
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		_, err = syscall.Wait4(pid, &c.status, 0, &c.usage)
	}
	if c.wall == 0 {
		c.wall = time.Since(start)
	}
	return err
}

func explainExec(program string, err error) error {
	switch {
	case errors.Is(err, syscall.ENOENT):
		return fmt.Errorf("cannot start %s: its interpreter or dynamic loader is missing; "+
			"for a scratch image, link it statically", program)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("cannot start %s: it is built for another platform, or is a script with no #! line", program)
	}
	return fmt.Errorf("cannot start %s: %w", program, err)
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func drain(sink io.Writer, pipe *os.File) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	_, _ = io.CopyBuffer(sink, Quick(pipe), buffer[:])
	_ = pipe.Close()
}

func (c *child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// kill ends the child's process group and waits for the child.
func (c *child) kill() {
	for c.pid.Load() == 0 && !c.hasExited() {
		time.Sleep(time.Millisecond)
	}
	if pid := int(c.pid.Load()); pid != 0 {
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		if !c.hasExited() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have left its group
		}
	}
	<-c.exited
}

// finishReading returns once all that the child wrote has reached the writers.
func (c *child) finishReading() {
	const patience = 2 * time.Second // for a pipe that a daemon holds open
	for _, pipe := range c.outputs {
		_ = pipe.theirs.Close()
		_ = pipe.ours.SetReadDeadline(time.Now().Add(patience))
	}
	c.reading.Wait()
}

// await waits for the child to exit or for an answer, whichever comes first. It
// returns a failure instead if the run passes its time or memory limit before either.
func (t *timer) await(ctx context.Context, c *child, answers <-chan answer, run Run) (*answer, Failure) {
	var timeUp, checkMemory <-chan time.Time
	if run.Timeout > 0 {
		alarm := time.NewTimer(run.Timeout)
		defer alarm.Stop()
		timeUp = alarm.C
	}
	if t.setup.MemoryBytes > 0 && !run.Untimed {
		ticker := time.NewTicker(memoryCheckInterval)
		defer ticker.Stop()
		checkMemory = ticker.C
	}
	var look <-chan time.Time
	if pause := t.crowd.firstLook(run); pause > 0 {
		look = time.After(pause)
	}
	for {
		select {
		case <-look:
			look = time.After(t.crowd.look(int(c.pid.Load())))
		case got := <-answers:
			return &got, ""
		case <-c.exited:
			if c.status != 0 {
				awaitCancellation(ctx, c.status)
			}
			return nil, ""
		case <-ctx.Done():
			return nil, Failed
		case <-timeUp:
			return nil, TimedOut
		case <-checkMemory:
			if t.overMemory() {
				return nil, OutOfMemory
			}
		}
	}
}
