package harness

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/perfkit/perfkit/harness/internal/timer"
)

// Host runs untimed steps on this machine, such as a build. Like an [Instance] it
// takes one at a time, and leaves no process or file behind however perfkit ends.
type Host struct {
	Dir    string            // where the steps run
	Env    map[string]string // added to their environment
	Params []string          // as in [Target]

	link *link // started on first use
}

func (h *Host) start(ctx context.Context) error {
	if h.link != nil {
		return nil
	}
	link, err := connect(ctx, startLocally)
	if err != nil {
		return err
	}
	settings := Target{Env: h.Env}
	setup := timer.Setup{Dir: h.Dir, Env: settings.environment(), Secrets: settings.timerSecrets()}
	if _, err := link.ask(ctx, timer.Request{Setup: &setup}, startPatience); err != nil {
		return errors.Join(err, link.stop().cleanUp)
	}
	h.link = link
	return nil
}

// Run runs a command to its end, with its placeholders filled from call. The error holds the end of its stderr.
func (h *Host) Run(ctx context.Context, command []string, call Call) error {
	err := h.start(ctx)
	if err == nil && Mentions(command, InputPlaceholder) { // a step such as gzip would delete the original
		call.File, err = h.link.putInput(ctx, 0, call.File)
	}
	if err != nil {
		return err
	}
	call.params = h.Params
	_, err = h.link.runUntimed(ctx, 0, timer.Run{Command: fill(command, call), Env: call.environment(h.Env)})
	return err
}

// Inspect runs a command on a copy of a file, which {input} stands for, and returns what it printed.
func (h *Host) Inspect(ctx context.Context, command []string, file string) (string, error) {
	if err := h.start(ctx); err != nil {
		return "", err
	}
	copied, err := h.link.putInput(ctx, 0, file)
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(copied) }() // Close would, but only when all files lie there twice
	run := timer.Run{Command: fill(command, Call{File: copied}), KeepOutput: true, Timeout: DefaultTimeout}
	reply, err := h.link.runUntimed(ctx, 0, run)
	return string(reply.Body), err
}

// MakeDir makes a temporary folder that lasts until Close, and returns its path.
func (h *Host) MakeDir(ctx context.Context, name string) (string, error) {
	if err := h.start(ctx); err != nil {
		return "", err
	}
	reply, err := h.link.ask(ctx, timer.Request{Put: &timer.Put{Name: name, Mode: fs.ModeDir}}, startPatience)
	return reply.Path, err
}

// Close ends whatever the steps left running and removes the folders.
func (h *Host) Close() error {
	if h.link == nil {
		return nil
	}
	return h.link.stop().cleanUp
}
