package harness

import (
	"context"
	"errors"
	"io/fs"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/internal/secret"
)

// Host runs untimed steps on this machine, such as a build. Like an [Instance] it
// takes one at a time, and leaves no process or file behind however perfkit ends.
type Host struct {
	link *link
}

// StartHost starts a host whose steps run in dir, with env added to their environment.
func StartHost(ctx context.Context, dir string, env map[string]string) (*Host, error) {
	link, err := connect(ctx, localPlace{})
	if err != nil {
		return nil, err
	}
	host, settings := &Host{link}, Target{Env: env}
	setup := timer.Setup{Dir: dir, Env: settings.environment(), Secrets: settings.timerSecrets()}
	if _, err := link.ask(ctx, timer.Request{Setup: &setup}, startPatience); err != nil {
		return nil, errors.Join(err, host.Close())
	}
	return host, nil
}

// Run runs a command to its end, with its placeholders filled from call. The error holds the end of its stderr.
func (h *Host) Run(ctx context.Context, command []string, call Call) (err error) {
	if Mentions(command, InputPlaceholder) { // a step such as gzip would delete the original
		if call.File, err = h.link.putInput(ctx, call.File); err != nil {
			return err
		}
	}
	return h.link.runUntimed(ctx, command, call, 0)
}

// MakeDir makes a temporary folder that lasts until Close, and returns its path.
func (h *Host) MakeDir(ctx context.Context, name string) (string, error) {
	reply, err := h.link.ask(ctx, timer.Request{Put: &timer.Put{Name: name, Mode: fs.ModeDir}}, startPatience)
	return reply.Path, err
}

// Close ends whatever the steps left running and removes the folders.
func (h *Host) Close() error { return h.link.stop().cleanUp }

// ProgramDigest changes when an executable or script does that a command names, if it runs in dir on this machine.
// A digest that includes it gives away no secret in the command.
func ProgramDigest(dir string, command []string) string {
	if salt := secret.Salt(JoinCommand(command)); salt != "" {
		return digest(timer.Digest(dir, command), salt)
	}
	return timer.Digest(dir, command)
}
