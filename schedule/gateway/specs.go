package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/segment"
)

// maxPreparedSizes bounds the sizes of one function for which `prepare` is run, since its folders are kept.
const maxPreparedSizes = 256

// specBackend is a [Backend] that runs functions as their specs say: as processes, in containers or under Slurm.
type specBackend struct {
	functions map[string]*opened
	cores     harness.CorePool
}

type opened struct {
	spec      *profile.Spec
	workspace *profile.Workspace
	targets   map[string]*harness.Function
	shares    bool // the plan puts several calls on an instance

	mu       sync.Mutex
	prepared map[int64]bool
}

// open builds what a function's candidate types need.
func (s *specBackend) open(ctx context.Context, f *segment.Function, spec profile.Spec) error {
	if s.functions[f.Name] != nil {
		return input.Errorf("two specs are for %s", f.Name)
	}
	if err := keepCandidates(f, &spec); err != nil {
		return err
	}
	o := &opened{spec: &spec, workspace: profile.NewWorkspace(&spec), shares: f.Shares()}
	o.targets, o.prepared = map[string]*harness.Function{}, map[int64]bool{}
	s.functions[f.Name] = o
	if err := o.workspace.Build(ctx); err != nil {
		return err
	}
	for _, target := range spec.Targets {
		target.Spread = &s.cores
		function, err := harness.Open(ctx, target.Target)
		if err != nil {
			return err
		}
		o.targets[target.Name] = function
	}
	return nil
}

// keepCandidates checks a spec and leaves it only the targets that the plan uses.
func keepCandidates(f *segment.Function, spec *profile.Spec) error {
	if spec.Sizes == nil && spec.MaxSize == 0 {
		spec.MinSize, spec.MaxSize = f.Domain()
	}
	if err := spec.Check(); err != nil {
		return err
	}
	names, all := spec.TargetNames(), spec.Targets
	spec.Targets = nil
	for _, t := range f.Targets {
		if at := slices.Index(names, t.Name); t.Candidate && at >= 0 {
			spec.Targets = append(spec.Targets, all[at])
		} else if t.Candidate {
			return fmt.Errorf("the spec of %s lacks a target of the plan: %w", f.Name, input.Unknown("target", t.Name, names))
		}
	}
	return nil
}

// Close releases engines and prepared inputs. Close the gateway first.
func (s *specBackend) Close() error {
	var errs []error
	for _, o := range s.functions {
		for _, function := range o.targets {
			errs = append(errs, function.Close())
		}
		errs = append(errs, o.workspace.Close())
	}
	return errors.Join(errs...)
}

// Start starts an instance of one of the plan's candidate types.
func (s *specBackend) Start(ctx context.Context, function, target string) (Instance, error) {
	o := s.functions[function]
	instance, err := o.targets[target].Start(ctx)
	if err != nil {
		return nil, err
	}
	t := o.target(target)
	// Starting readies a server, and a Lambda's first copy.
	return &started{instance, o, t.Resident(), t.Worker || t.Lambda != nil && o.shares}, nil
}

// MostInstances is 1 for a service that perfkit does not start, or whose port is fixed.
func (s *specBackend) MostInstances(function, target string) int {
	if t := s.functions[function].target(target); t.Running() || t.HoldsPort() {
		return 1
	}
	return 0
}

func (o *opened) target(name string) harness.Target {
	return o.spec.Targets[slices.Index(o.spec.TargetNames(), name)].Target
}

// call returns a size's call with the spec's input for it, if it has any.
func (o *opened) call(ctx context.Context, size int64) (harness.Call, error) {
	if len(o.spec.Prepare) > 0 {
		o.mu.Lock()
		room := o.prepared[size] || len(o.prepared) < maxPreparedSizes
		if room {
			o.prepared[size] = true
		}
		o.mu.Unlock()
		if !room {
			return harness.Call{}, fmt.Errorf("inputs are already prepared for the limit of %d sizes", maxPreparedSizes)
		}
	}
	call, err := o.workspace.Call(ctx, size)
	if err != nil { // nothing is kept for it, so it must not use up the limit
		o.mu.Lock()
		delete(o.prepared, size)
		o.mu.Unlock()
	}
	return call, err
}

type started struct {
	*harness.Instance
	function *opened
	resident bool // the function outlives a call
	warms    bool // a copy of it starts only when it is called
}

func (s *started) Call(ctx context.Context, size int64, input json.RawMessage) (Reply, error) {
	call, err := s.function.call(ctx, size)
	if err != nil {
		return Reply{}, fmt.Errorf("%w: %w", ErrNoInput, err)
	}
	call.Input, call.KeepOutput = input, true
	result, err := s.Instance.Call(ctx, call)
	return Reply{
		Sample: result.Sample, Cold: result.Cold && s.resident, Output: result.Output, ContentType: result.ContentType,
		Warning: result.Warning, Reason: result.Reason,
	}, err
}

// WarmUp starts a copy of a worker or a Lambda by calling it once, with no input. How that call goes does not matter.
func (s *started) WarmUp(ctx context.Context, size int64) error {
	if !s.warms {
		return nil
	}
	if spec := s.function.spec; spec.Inputs != nil {
		size = spec.Sizes[0]
	}
	if _, err := s.Call(ctx, size, nil); !errors.Is(err, ErrNoInput) {
		return err
	}
	return nil
}
