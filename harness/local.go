package harness

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/internal/secret"
)

// startLocally runs the timer as a second process of this very program, so that a local target needs no other file.
func startLocally(context.Context) (*link, error) { return startSelf(timer.Name) }

func startSelf(name string) (*link, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(self)
	command.Args[0] = name
	// In its own group it misses the terminal's Ctrl-C, which would make a run look like a crash.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return startProcess(command, "its timer")
}

// startProcess starts a timer, or a launcher that leads to one. name is for messages.
func startProcess(command *exec.Cmd, name string) (*link, error) {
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
	l := &link{stdin: timer.Quick(stdin.(*os.File)), notices: notices, secrets: secret.Inherited()}
	l.stdout = bufio.NewReaderSize(timer.Quick(stdout.(*os.File)), timer.PayloadPipeBytes)
	l.secrets.AddCommand(command.Args)
	l.stop = sync.OnceValue(func() ending {
		_ = stdin.Close()
		// Until a timer runs, nothing may be reading stdin: srun does not while its job is queued.
		patience := stopPatience
		if l.launching.Load() {
			patience = time.Second / 2
		}
		defer time.AfterFunc(patience, func() { _ = command.Process.Signal(syscall.SIGTERM) }).Stop()
		defer time.AfterFunc(patience+stopPatience, func() { _ = command.Process.Kill() }).Stop()
		_ = command.Wait()
		return ending{cause: fmt.Errorf("%s ended (%v)", name, command.ProcessState)}
	})
	return l, nil
}
