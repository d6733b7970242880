package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfkit/perfkit/harness/internal/timer"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/units"
)

// An image's entry point is either the function itself or a wrapper, which sets up an environment and
// then runs its arguments. Only trying it tells the two apart.

// chooseCommand settles what the function is in its image, and whether it runs inside a wrapper.
func (f *Function) chooseCommand(ctx context.Context, entry, arguments []string) error {
	target, takesSize := f.target, f.target.takesSize() && !f.target.Sizeless
	if target.Container.SkipEntrypoint {
		entry = nil
	}
	// A CMD that ends in a size is a default, which would hide the size given after it.
	if last := len(arguments) - 1; last >= 0 && takesSize && !HasPlaceholder(slices.Concat(entry, arguments)) {
		if _, err := units.ParseSize(arguments[last]); err == nil {
			arguments = arguments[:last]
		}
	}
	given := f.command
	wrapped, err := f.tryWrapper(ctx, entry, given, arguments)
	switch {
	case err != nil:
		return err
	case wrapped != nil:
		f.wrapper, f.command, f.fromImage = entry, wrapped, len(given) == 0
	case len(target.Command) == 0 && (len(entry) > 0 || len(given) == 0):
		f.command, f.fromImage = slices.Concat(entry, arguments), true
	}
	if f.fromImage && takesSize {
		f.command, err = sizeIntoScript(f.command)
	}
	return err
}

// tryWrapper returns the command to run inside the entry point, or nil if there is none or that is no wrapper.
func (f *Function) tryWrapper(ctx context.Context, entry, given, arguments []string) (_ []string, err error) {
	command, enter := given, f.enter(entry)
	shell, script, inShell := findScript(entry)
	switch {
	case len(entry) == 0, len(given)+len(arguments) == 0, f.target.DependsOnCall(entry):
		return nil, nil
	// A service starts once, so its entry point may as well start with it. Lambda's own takes a handler's name.
	case f.target.HTTP != nil && len(given) == 0, f.target.Lambda != nil && len(f.target.Command) == 0:
		return nil, nil
	case inShell && script < len(entry) && !readsArgument(entry[script], 0) && !readsArgument(entry[script], 1):
		return nil, nil
	case len(given) == 0 && inShell && script == len(entry):
		command = slices.Concat([]string{entry[shell], "-c"}, arguments)
	case len(given) == 0:
		command, enter.UnlessItKnows = arguments, arguments[0]
	}
	link, err := connect(ctx, f.place)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, link.stop().cleanUp) }()
	reply, err := link.ask(ctx, timer.Request{Enter: &enter}, timer.EntryPatience)
	if reply.Failure == timer.TimedOut {
		f.warnings = append(f.warnings, fmt.Sprintf("its image's entry point was taken for the function or a server, "+
			"since it did not run its arguments (%s): `entrypoint: false` skips it, and this wait", reply.Reason))
	}
	if err != nil || reply.Entered == nil {
		return nil, err
	}
	if len(f.target.Command) > 0 || len(arguments) == 0 {
		return command, nil
	}
	// A top-level command may be meant for other targets, and a CMD may be only options.
	setup := timer.Setup{Command: command, Dir: f.target.Workdir, Env: enter.Env}
	_, err = link.ask(ctx, timer.Request{Setup: &setup}, startPatience)
	if input.Is(err) {
		return nil, nil
	}
	return command, err
}

func (f *Function) enter(entry []string) timer.Enter {
	return timer.Enter{Command: entry, Env: f.target.environment(), Secrets: f.target.timerSecrets()}
}

// enterWrapper moves a new timer inside the function's wrapper, if it has one. Podman does not say when a timer
// was killed for lack of memory, so there a timer under a memory limit moves without one: the first stays to tell.
func (f *Function) enterWrapper(ctx context.Context, l *link) error {
	needsWitness := f.docker != nil && f.docker.podman && f.target.MemoryBytes > 0
	if f.wrapper == nil && !needsWitness {
		return nil
	}
	enter := f.enter(f.wrapper)
	enter.Required = true
	reply, err := l.ask(ctx, timer.Request{Enter: &enter}, timer.EntryPatience)
	if err == nil {
		l.hello = *reply.Entered
	}
	return err
}
