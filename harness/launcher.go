package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/input"
)

// launcherPlace reaches another machine through any command that can run sh there:
// ssh, kubectl exec, srun. The script and the timer travel on stdin, because
// launchers disagree on how arguments are quoted and need share no files.
type launcherPlace struct {
	target   Target
	prefix   []string
	patience time.Duration // for the shell's first answer
	env      []string      // the launcher's; nil for perfkit's own
	fault    error         // why it cannot start
	// prelude is shell text that runs first, and counts as waiting.
	prelude string
	// wrapper is shell text put before the timer, whose path is in $timer.
	wrapper string
}

func (p *launcherPlace) start(ctx context.Context) (*connection, error) {
	if p.fault != nil {
		return nil, p.fault
	}
	shell := "sh"
	if p.target.Slurm != nil { // with --export=NONE there is no PATH to find it on
		shell = "/bin/sh"
	}
	command := exec.Command(p.prefix[0], append(slices.Clone(p.prefix[1:]), shell)...)
	command.Dir, command.Env, command.SysProcAttr = p.target.Dir, p.env, launcherAttributes()
	began := time.Now()
	c, err := startProcess(command, p.prefix[0])
	if errors.Is(err, exec.ErrNotFound) {
		return nil, input.Errorf("%s is not installed here: run perfkit where it is, or leave the target out with --target", p.prefix[0])
	} else if err != nil {
		return nil, err
	}
	if p.target.Slurm == nil {
		c.stop = explainingKill(command, c.stop)
	}
	c.launching.Store(true)
	uname, err := askShell(ctx, c, p.patience, p.prelude+`echo "`+timer.Marker+`$(uname -sm)"`)
	if p.target.Slurm != nil {
		c.queued = time.Since(began)
		if errors.Is(err, errSilent) {
			return nil, fmt.Errorf("its job did not start (raise `queue_timeout`, or ask for less): %w", err)
		}
	}
	if err != nil {
		return nil, err
	}
	c.launching.Store(false)
	if err := p.sendTimer(ctx, c, platformOf(uname)); err != nil {
		return nil, errors.Join(err, c.stop().cleanUp)
	}
	return c, nil
}

// explainingKill adds the usual cause when the far end was killed. It is not recorded as a run that ran out of
// memory, because an eviction or a failed probe looks the same from here.
func explainingKill(command *exec.Cmd, stop func() ending) func() ending {
	const killed = 128 + 9
	return func() ending {
		end := stop()
		if command.ProcessState.ExitCode() == killed {
			end.cause = fmt.Errorf("%w: it was killed, as Kubernetes kills a whole container that runs out of memory; "+
				"set `memory` below the container's limit, so that perfkit stops such a run first", end.cause)
		}
		return end
	}
}

func (p *launcherPlace) sendTimer(ctx context.Context, c *connection, on platform) error {
	program, err := timerProgram(ctx, on)
	if err != nil {
		return err
	}
	// A shell may read ahead, so the bytes wait until it has read the whole script and says so.
	launch := `exec "$timer" ` + timer.RemoveSelf
	if p.wrapper != "" {
		launch = p.wrapper + ` "$timer"`
	}
	// A TMPDIR that came along from another machine, or from outside a container, may not exist here.
	script := fmt.Sprintf(`test -d "$TMPDIR" && test -w "$TMPDIR" || unset TMPDIR; `+
		`timer=$(mktemp) && echo %s && head -c %d >"$timer" && chmod +x "$timer" && %s; `+
		`status=$?; rm -f "$timer"; exit $status`,
		timer.Marker, len(program), launch)
	if _, err := askShell(ctx, c, startPatience, script); err != nil {
		return err
	}
	return c.exchange(ctx, startPatience, func() error {
		_, err := c.stdin.Write(program)
		return err
	})
}

// askShell sends a line of script and returns the marked line that it prints.
func askShell(ctx context.Context, c *connection, patience time.Duration, script string) (answer string, err error) {
	err = c.exchange(ctx, patience, func() error {
		if _, err := fmt.Fprintln(c.stdin, script); err != nil {
			return err
		}
		line, err := c.readMarked()
		answer = string(bytes.TrimSpace(line))
		return err
	})
	if err == nil && strings.Contains(answer, "$(") {
		err = input.Errorf("the launcher echoes its input: run it without a terminal (no -t)")
		return "", errors.Join(err, c.stop().cleanUp)
	}
	return answer, err
}

func platformOf(uname string) platform {
	system, machine, _ := strings.Cut(strings.ToLower(uname), " ")
	goNames := strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64", "armv7l", "arm", "i686", "386")
	return platform{system, goNames.Replace(machine)}
}

func (p *launcherPlace) confine(_ context.Context, _ *connection, cores []int, setup *timer.Setup) error {
	p.target.confineByTimer(cores, setup)
	return nil
}

func (*launcherPlace) isLocal() bool { return false }
func (*launcherPlace) Close() error  { return nil }
