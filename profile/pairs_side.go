package profile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/model/compare"
	"github.com/perfkit/perfkit/profile/sampling"
)

// side is one contender of a match under way.
type side struct {
	Contender
	role      string
	order     []int // of its parameters, if the points come in the other side's
	workspace *Workspace
	function  Function
	instance  Instance
	staged    map[datasets.Point]harness.Call
}

func (s *side) open(ctx context.Context, opts PairOptions) (err error) {
	target := s.Target.Target
	target.Unrelated = slices.Concat(target.Unrelated, opts.Unrelated)
	if target.InDocker() {
		opts.step("Getting the %s image of %s on %s", s.role, s.Spec.Name, target.Name)
	}
	function, err := opts.Open(ctx, target)
	if err == nil {
		s.function = function
	}
	return err
}

// restarts reports whether the function stays up between calls, and can be started anew without queueing.
func (s *side) restarts() bool {
	return s.Target.Resident() && !s.Target.Running() && s.Target.Slurm == nil
}

// start starts the function, anew if it stays up, and warms it up.
func (s *side) start(ctx context.Context, at datasets.Point) error {
	if s.instance != nil && !s.restarts() {
		return nil
	}
	if err := s.stop(); err != nil {
		return err
	}
	instance, err := s.function.Start(ctx)
	if err != nil {
		return err
	}
	s.instance, s.staged = instance, map[datasets.Point]harness.Call{}
	if err := s.stage(ctx, at); err != nil {
		return err
	}
	warmup := sampling.Warmup{Calls: 1}
	if s.Target.Warmup != nil {
		warmup = *s.Target.Warmup
	}
	for calls, began := 0, time.Now(); calls < warmup.Calls || time.Since(began).Seconds() < warmup.Seconds; calls++ {
		if run, err := s.call(ctx, at); err != nil || run.Status.Failed() {
			return err
		}
	}
	return nil
}

func (s *side) stage(ctx context.Context, at datasets.Point) error {
	own := at
	if s.order != nil {
		own = compare.OldPoint(at, s.order)
	}
	call, err := s.workspace.CallAt(ctx, own)
	if err == nil {
		s.staged[at], err = call, s.instance.Stage(ctx, call)
	}
	return err
}

// ready brings a size's input, so that nothing comes between the two runs of a pair.
func (s *side) ready(ctx context.Context, at datasets.Point) error {
	if _, staged := s.staged[at]; staged {
		return nil
	}
	return s.stage(ctx, at)
}

func (s *side) call(ctx context.Context, at datasets.Point) (datasets.Sample, error) {
	result, err := s.instance.Call(ctx, s.staged[at])
	if result.Sample.At != nil {
		result.Sample.At = &at
	}
	return result.Sample, err
}

func (s *side) stop() error {
	if s.instance == nil {
		return nil
	}
	instance := s.instance
	s.instance = nil
	return instance.Close()
}

func (s *side) close() error {
	if s.function == nil {
		return nil
	}
	return errors.Join(s.stop(), s.function.Close())
}
