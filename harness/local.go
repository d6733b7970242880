package harness

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/internal/secret"
)

// localPlace runs the timer as a second process of this very program, so that a local target needs no other file.
type localPlace struct{ target Target }

func (localPlace) start(context.Context) (*connection, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(self)
	command.Args[0] = timer.Name
	// In its own group it misses the terminal's Ctrl-C, which would make a run look like a crash.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return startProcess(command, "its timer")
}

func (p localPlace) confine(_ context.Context, _ *connection, cores []int, setup *timer.Setup) error {
	if !filepath.IsAbs(setup.Dir) {
		dir, err := filepath.Abs(filepath.Join(p.target.Dir, setup.Dir))
		if err != nil {
			return err
		}
		setup.Dir = dir
	}
	p.target.confineByTimer(cores, setup)
	return nil
}

func (localPlace) isLocal() bool { return true }
func (localPlace) Close() error  { return nil }

// confineByTimer has the timer apply the limits, where no container does.
func (t Target) confineByTimer(cores []int, setup *timer.Setup) {
	setup.Cores, setup.MemoryBytes, setup.Devices = cores, t.MemoryBytes, t.Devices
	t.selectGPUs(setup)
}

// startProcess starts a timer, or a launcher that leads to one. name is for messages.
func startProcess(command *exec.Cmd, name string) (*connection, error) {
	stdin, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	notices := &timer.Tail{}
	command.Stderr, command.WaitDelay = notices, time.Second
	if err := command.Start(); err != nil {
		return nil, err
	}
	c := &connection{stdin: timer.Quick(stdin.(*os.File)), notices: notices, secrets: secret.Inherited()}
	c.stdout = bufio.NewReaderSize(timer.Quick(stdout.(*os.File)), 64<<10)
	c.secrets.AddCommand(command.Args)
	c.stop = sync.OnceValue(func() ending {
		_ = stdin.Close()
		// Until a timer runs, nothing may be reading stdin: srun does not while its job is queued.
		patience := stopPatience
		if c.launching.Load() {
			patience = time.Second / 2
		}
		defer time.AfterFunc(patience, func() { _ = command.Process.Signal(syscall.SIGTERM) }).Stop()
		defer time.AfterFunc(patience+stopPatience, func() { _ = command.Process.Kill() }).Stop()
		_ = command.Wait()
		return ending{cause: fmt.Errorf("%s ended (%v)", name, command.ProcessState)}
	})
	return c, nil
}
