package profile

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/harness"
	"github.com/perfkit/perfkit/input"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
	"github.com/perfkit/perfkit/model/compare"
	"github.com/perfkit/perfkit/profile/sampling"
)

// MaxPairedSizes is the longest list of sizes that a [Match] takes.
const MaxPairedSizes = 64

// side is one contender of a match under way.
type side struct {
	Contender
	role      string
	workspace *Workspace
	function  Function
	instance  Instance
	staged    map[int64]harness.Call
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
func (s *side) start(ctx context.Context, size int64) error {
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
	s.instance, s.staged = instance, map[int64]harness.Call{}
	if err := s.stage(ctx, size); err != nil {
		return err
	}
	warmup := sampling.Warmup{Calls: 1}
	if s.Target.Warmup != nil {
		warmup = *s.Target.Warmup
	}
	for calls, began := 0, time.Now(); calls < warmup.Calls || time.Since(began).Seconds() < warmup.Seconds; calls++ {
		if run, err := s.call(ctx, size); err != nil || run.Status.Failed() {
			return err
		}
	}
	return nil
}

func (s *side) stage(ctx context.Context, size int64) error {
	call, err := s.workspace.Call(ctx, size)
	if err == nil {
		s.staged[size], err = call, s.instance.Stage(ctx, call)
	}
	return err
}

// ready brings a size's input, so that nothing comes between the two runs of a pair.
func (s *side) ready(ctx context.Context, size int64) error {
	if _, staged := s.staged[size]; staged {
		return nil
	}
	return s.stage(ctx, size)
}

func (s *side) call(ctx context.Context, size int64) (datasets.Sample, error) {
	result, err := s.instance.Call(ctx, s.staged[size])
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

// sizes returns those to run both sides at, and those of the old side that the new does not take.
func (m Match) sizes() (sizes []int64, missing []compare.Sizes, err error) {
	before, after := m.Old.Spec, m.New.Spec
	candidates := before.spread()
	if len(before.Sizes) == 0 { // a range takes any size, so the new side's can stand in for the old side's
		candidates = slices.Concat(list.Where(after.spread(), before.takes), list.Where(candidates, func(size int64) bool {
			return size < after.spread()[0] || size > slices.Max(after.spread())
		}))
		slices.Sort(candidates)
	}
	for _, size := range candidates {
		if after.takes(size) {
			sizes = append(sizes, size)
		} else {
			missing = append(missing, compare.Sizes{Min: size, Max: size})
		}
	}
	switch {
	case len(sizes) == 0:
		return nil, nil, input.Errorf("the old and the new %s have no size in common", after.Name)
	case len(sizes) > MaxPairedSizes:
		return nil, nil, input.Errorf("%s lists %d sizes, and a comparison in pairs takes at most %d: list fewer",
			after.Name, len(sizes), MaxPairedSizes)
	}
	return sizes, missing, nil
}

func (s *Spec) takes(size int64) bool {
	if len(s.Sizes) > 0 {
		return slices.Contains(s.Sizes, size)
	}
	return s.MinSize <= size && size <= s.MaxSize && size%max(s.Step, 1) == 0
}

// spread returns the listed sizes, or else both ends of the range and a few between, up to ten times apart.
// A ratio needs no shape of a curve, and more sizes would each get fewer pairs.
func (s *Spec) spread() []int64 {
	if len(s.Sizes) > 0 {
		return s.Sizes
	}
	const fewestSteps = 2
	step := max(s.Step, 1)
	lowest, highest := (s.MinSize+step-1)/step, s.MaxSize/step
	span := units.LogRatio(highest, lowest)
	steps := max(math.Ceil(span/math.Log(10.1)), fewestSteps)
	sizes := []int64{lowest * step, highest * step}
	for i := 1.0; i < steps; i++ {
		exact := float64(lowest) * math.Exp(span*i/steps)
		digit := math.Pow10(max(0, int(math.Log10(exact))-1))
		sizes = append(sizes, min(max(int64(math.Round(exact/digit)*digit), lowest), highest)*step)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}
