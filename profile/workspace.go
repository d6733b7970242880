package profile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
)

var errPreparing = errors.New("preparing")

// Workspace does a function's untimed work on this machine: its build, and an
// input for each size. It is safe for concurrent use.
type Workspace struct {
	spec     *Spec
	prepared sync.Map   // datasets.Point to harness.Call
	mu       sync.Mutex // guards the host
	host     harness.Host
}

// NewWorkspace returns a workspace for the spec. Closing it removes the prepared inputs.
func NewWorkspace(spec *Spec) *Workspace {
	return &Workspace{spec: spec, host: harness.Host{Dir: spec.Dir, Env: spec.Env, Params: spec.paramNames()}}
}

// builds lists the spec's build and its targets', each once.
func (s *Spec) builds() (commands [][]string) {
	for _, target := range s.Targets {
		for _, command := range [][]string{s.Build, target.Build} {
			command = target.WithSettings(command)
			if len(command) > 0 && !slices.ContainsFunc(commands, func(c []string) bool { return slices.Equal(c, command) }) {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// Build runs the spec's build and its targets', and then its SizeOf.
func (w *Workspace) Build(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, command := range w.spec.builds() {
		if err := w.host.Run(ctx, command, harness.Call{}); err != nil {
			return fmt.Errorf("building %s: %w", w.spec.Name, err)
		}
	}
	return w.sizeInputs(ctx)
}

// Call is [Workspace.CallAt] for a function with one size.
func (w *Workspace) Call(ctx context.Context, size int64) (harness.Call, error) {
	return w.CallAt(ctx, datasets.Point{size})
}

// CallAt returns the call at a point, with its input file or its prepared folder.
func (w *Workspace) CallAt(ctx context.Context, point datasets.Point) (call harness.Call, err error) {
	call = harness.CallAt(point)
	call.File = w.spec.Inputs[call.Size]
	if w.spec.Inputs != nil && call.File == "" {
		amount := fmt.Sprint(call.Size, " bytes")
		if len(w.spec.SizeOf) > 0 {
			amount = fmt.Sprint("size ", call.Size)
		}
		return call, fmt.Errorf("%s has no input file of %s: `inputs` gives only its files' sizes, such as %d",
			w.spec.Name, amount, w.spec.Sizes[0])
	}
	if len(w.spec.Prepare) == 0 {
		return call, nil
	}
	if _, ready := w.prepared.Load(point); !ready { // a size that is ready does not wait for a slow `prepare`
		w.mu.Lock()
		defer w.mu.Unlock()
	}
	if prepared, ready := w.prepared.Load(point); ready {
		return prepared.(harness.Call), nil
	}
	call.Dir, err = w.host.MakeDir(ctx, strings.ReplaceAll(strings.Trim(fmt.Sprint(point.Values()), "[]"), " ", "-"))
	if err == nil {
		err = w.host.Run(ctx, w.spec.Prepare, call)
	}
	if err != nil {
		_ = os.RemoveAll(call.Dir) // half an input may be what filled the disk, and would mislead a second try
		return call, fmt.Errorf("%w %s at %s: %w", errPreparing, w.spec.Name, pointText(w.spec.Params, point), err)
	}
	w.prepared.Store(point, call)
	return call, nil
}

// Close removes the prepared inputs, and ends whatever a build left running.
func (w *Workspace) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.host.Close()
}
