package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/profile"
	"github.com/perfkit/perfkit/segment"
)

// maxPreparedSizes bounds the sizes, or points, of one function for which `prepare` is run, since its folders are kept.
const maxPreparedSizes = 256

// specBackend is a [Backend] that runs functions as their specs say: as processes, in containers or under Slurm.
type specBackend struct {
	functions map[string]*opened
	cores     harness.CorePool
	records   bool // what each call used of the machine is wanted
}

type opened struct {
	spec      *profile.Spec
	workspace *profile.Workspace
	targets   map[string]*harness.Function
	shares    bool // the plan puts several calls on an instance

	mu       sync.Mutex
	prepared map[datasets.Point]bool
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
	o.targets, o.prepared = map[string]*harness.Function{}, map[datasets.Point]bool{}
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
	if err := adoptInputs(f, spec); err != nil {
		return err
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

// adoptInputs gives a spec the plan's sizes or parameters if it states none, and its own in the plan's order.
func adoptInputs(f *segment.Function, spec *profile.Spec) error {
	box, names, stated := f.Box(), f.Params.Names(), spec.Params.Names()
	silent := spec.Params == nil && spec.Sizes == nil && spec.MaxSize == 0
	if !silent && !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(stated))) {
		return input.Errorf("the plan of %s is by %s, and its spec has %s: serve the spec that was profiled, or plan again",
			f.Name, strings.Join(names, ", "), strings.Join(stated, ", "))
	}
	if f.Params == nil {
		if silent {
			spec.MinSize, spec.MaxSize = box.Min[0], box.Max[0]
		}
		return nil
	}
	params := make(datasets.Params, len(names))
	for i, name := range names {
		params[i] = datasets.Param{Name: name, Min: box.Min[i], Max: box.Max[i]}
		if !silent {
			params[i] = spec.Params[slices.Index(stated, name)]
		}
	}
	spec.Params, spec.Targets = params, slices.Clone(spec.Targets)
	for i := range spec.Targets {
		spec.Targets[i].Params = names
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
	return &started{instance, o, t.Resident(), t.Worker || t.Lambda != nil && o.shares, s.records}, nil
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

// call returns the call at a point with the spec's input for it, if it has any.
func (o *opened) call(ctx context.Context, at datasets.Point) (harness.Call, error) {
	if len(o.spec.Prepare) > 0 {
		o.mu.Lock()
		room := o.prepared[at] || len(o.prepared) < maxPreparedSizes
		if room {
			o.prepared[at] = true
		}
		o.mu.Unlock()
		if !room {
			return harness.Call{}, fmt.Errorf("inputs are already prepared for the limit of %d sizes", maxPreparedSizes)
		}
	}
	call, err := o.workspace.CallAt(ctx, at)
	if err != nil { // nothing is kept for it, so it must not use up the limit
		o.mu.Lock()
		delete(o.prepared, at)
		o.mu.Unlock()
	}
	return call, err
}

type started struct {
	*harness.Instance
	function *opened
	resident bool // the function outlives a call
	warms    bool // a copy of it starts only when it is called
	watched  bool
}

func (s *started) Call(ctx context.Context, size int64, input json.RawMessage) (Reply, error) {
	return s.CallAt(ctx, datasets.Point{size}, input)
}

func (s *started) WarmUp(ctx context.Context, size int64) error {
	return s.WarmUpAt(ctx, datasets.Point{size})
}

func (s *started) CallAt(ctx context.Context, at datasets.Point, input json.RawMessage) (Reply, error) {
	call, err := s.function.call(ctx, at)
	if err != nil {
		return Reply{}, fmt.Errorf("%w: %w", ErrNoInput, err)
	}
	call.Input, call.KeepOutput, call.Unwatched = input, true, !s.watched
	result, err := s.Instance.Call(ctx, call)
	return Reply{
		Sample: result.Sample, Cold: result.Cold && s.resident, Output: result.Output, ContentType: result.ContentType,
		Warning: result.Warning, Reason: result.Reason, release: result.Release,
	}, err
}

// WarmUpAt starts a copy of a worker or a Lambda by calling it once, with no input. How that call goes does not matter.
func (s *started) WarmUpAt(ctx context.Context, at datasets.Point) error {
	if !s.warms {
		return nil
	}
	if spec := s.function.spec; spec.Inputs != nil {
		at = datasets.Point{spec.Sizes[0]}
	}
	if _, err := s.CallAt(ctx, at, nil); !errors.Is(err, ErrNoInput) {
		return err
	}
	return nil
}
