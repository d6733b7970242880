package harness

import (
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

// launcher reaches another machine through any command that can run sh there:
// ssh, kubectl exec, srun. The script and the timer travel on stdin, because
// launchers disagree on how arguments are quoted and need share no files.
type launcher struct {
	target   Target
	prefix   []string
	patience time.Duration // for the shell's first answer
	env      []string      // the launcher's; nil for perfkit's own
	// prelude is shell text that runs first, and counts as waiting.
	prelude string
	// wrapper is shell text put before the timer, whose path is in $timer.
	wrapper string
}

func (p *launcher) start(ctx context.Context) (*link, error) {
	shell := "sh"
	if p.target.Slurm != nil { // with --export=NONE there is no PATH to find it on
		shell = "/bin/sh"
	}
	command := exec.Command(p.prefix[0], append(slices.Clone(p.prefix[1:]), shell)...)
	command.Dir, command.Env, command.SysProcAttr = p.target.Dir, p.env, launcherAttributes()
	began := time.Now()
	l, err := startProcess(command, p.prefix[0])
	if errors.Is(err, exec.ErrNotFound) {
		return nil, input.Errorf("%s is not installed here: run perfkit where it is, or leave the target out", p.prefix[0])
	} else if err != nil {
		return nil, err
	}
	if p.target.Slurm == nil {
		l.stop = explainingKill(command, l.stop)
	}
	l.launching.Store(true)
	uname, err := l.askShell(ctx, p.patience, p.prelude+`echo "`+timer.Marker+`$(uname -sm)"`)
	if p.target.Slurm != nil {
		l.queued = time.Since(began)
		if errors.Is(err, errSilent) {
			return nil, fmt.Errorf("its job did not start (raise `queue_timeout`, or ask for less): %w", err)
		}
	}
	if err != nil {
		return nil, err
	}
	l.launching.Store(false)
	if err := p.sendTimer(ctx, l, platformOf(uname)); err != nil {
		return nil, errors.Join(err, l.stop().cleanUp)
	}
	return l, nil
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

func (p *launcher) sendTimer(ctx context.Context, l *link, platform string) error {
	program, err := timerProgram(ctx, platform)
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
	if _, err := l.askShell(ctx, startPatience, script); err != nil {
		return err
	}
	return l.exchange(ctx, startPatience, func() error {
		_, err := l.stdin.Write(program)
		return err
	})
}

// askShell sends a line of script and returns the marked line that it prints.
func (l *link) askShell(ctx context.Context, patience time.Duration, script string) (answer string, err error) {
	err = l.exchange(ctx, patience, func() error {
		if _, err := fmt.Fprintln(l.stdin, script); err != nil {
			return err
		}
		line, err := l.readMarked()
		if err == nil {
			answer = strings.TrimSpace(line.String())
		}
		return err
	})
	if err == nil && strings.Contains(answer, "$(") {
		err = input.Errorf("the launcher echoes its input: run it without a terminal (no -t)")
		return "", errors.Join(err, l.stop().cleanUp)
	}
	return answer, err
}

// platformOf turns the output of uname -sm into GOOS-GOARCH.
func platformOf(uname string) string {
	goNames := strings.NewReplacer(" ", "-", "x86_64", "amd64", "aarch64", "arm64", "armv7l", "arm", "i686", "386")
	return goNames.Replace(strings.ToLower(uname))
}
