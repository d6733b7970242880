package profile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/perfkit/perfkit/harness"
)

var errPreparing = errors.New("preparing")

// Workspace does a function's untimed work on this machine: its build, and an
// input for each size. It is safe for concurrent use.
type Workspace struct {
	spec     *Spec
	prepared sync.Map   // size to harness.Call
	mu       sync.Mutex // guards the host
	host     harness.Host
}

// NewWorkspace returns a workspace for the spec. Closing it removes the prepared inputs.
func NewWorkspace(spec *Spec) *Workspace {
	return &Workspace{spec: spec, host: harness.Host{Dir: spec.Dir, Env: spec.Env}}
}

// builds lists the spec's build and its targets', each once.
func (s *Spec) builds() (commands [][]string) {
	for _, target := range s.Targets {
		for _, command := range [][]string{s.Build, target.Build} {
			if len(command) > 0 && !slices.ContainsFunc(commands, func(c []string) bool { return slices.Equal(c, command) }) {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// Build runs the spec's build and its targets'.
func (w *Workspace) Build(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, command := range w.spec.builds() {
		if err := w.host.Run(ctx, command, harness.Call{}); err != nil {
			return fmt.Errorf("building %s: %w", w.spec.Name, err)
		}
	}
	return nil
}

// Call returns the call for a size, with its input file or its prepared folder.
func (w *Workspace) Call(ctx context.Context, size int64) (call harness.Call, err error) {
	call = harness.Call{Size: size, File: w.spec.Inputs[size]}
	if w.spec.Inputs != nil && call.File == "" {
		return call, fmt.Errorf("%s has no input file of %d bytes: `inputs` gives only its files' sizes, such as %d",
			w.spec.Name, size, w.spec.Sizes[0])
	}
	if len(w.spec.Prepare) == 0 {
		return call, nil
	}
	if _, ready := w.prepared.Load(size); !ready { // a size that is ready does not wait for a slow `prepare`
		w.mu.Lock()
		defer w.mu.Unlock()
	}
	if prepared, ready := w.prepared.Load(size); ready {
		return prepared.(harness.Call), nil
	}
	call.Dir, err = w.host.MakeDir(ctx, strconv.FormatInt(size, 10))
	if err == nil {
		err = w.host.Run(ctx, w.spec.Prepare, call)
	}
	if err != nil {
		_ = os.RemoveAll(call.Dir) // half an input may be what filled the disk, and would mislead a second try
		return call, fmt.Errorf("%w %s at size %d: %w", errPreparing, w.spec.Name, size, err)
	}
	w.prepared.Store(size, call)
	return call, nil
}

// Close removes the prepared inputs, and ends whatever a build left running.
func (w *Workspace) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.host.Close()
}
