// Package sampling decides what to measure next. It has no clock and does no I/O:
// a runner asks [Sampler.NextPoint] for an input, makes the call, and tells [Sampler.Observe].
//
// Each target goes through the same stages, and goes back to an earlier one when a run calls for it:
//
//  1. Open: repeat the smallest size, which shows the warm-up and the noise cheaply.
//  2. Climb: a few sizes up to the largest, each within the budget and the timeout.
//     Before the costly ones, wait for a compiler that is still at work.
//  3. Find the edges between sizes that work and sizes that fail.
//  4. Refine: rounds of the new sizes and repeats that remove the most error for their cost.
//  5. Given an objective, measure beside the sizes where the plan changes target.
//
// With several parameters the climb goes along the diagonal, fills the space and reaches its corners, the edges are
// those of a [clean.Border], and refining goes where the model is unsure. A combination of settings that others
// beat everywhere is not refined: see [BeatenBy].
//
// What is still needed follows from the samples so far, so replaying them resumes a profile.
// Package clean says what the repeats mean, and package profile makes the calls.
package sampling

import (
	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/units"
)

// Sampler chooses the runs of one function on all its targets. It is not safe for concurrent use.
type Sampler struct {
	opts     Options
	targets  []follower
	curves   []*curve   // the same targets, if the function has one size
	surfaces []*surface // and otherwise
	plan     boundaries
	contest  contest
}

// follower is a [track] of either kind.
type follower interface {
	observe(sample datasets.Sample, spent float64)
	started()
	restart() bool
	marked() ([]datasets.Sample, warmupFit)
	progress() Progress
	stageNow() stage
}

// Progress is how far one target has come.
type Progress struct {
	Runs, Sizes int     // Sizes counts the points of a function with several parameters
	Accuracy    float64 // the model's error when it was last fitted; 0 while not known
	SecondsLeft float64 // a rough estimate of wall time
	Warming     bool    // it had not finished warming up
	Stopped     string  // why sampling ended, in words; empty while it goes on
}

// New returns a sampler with nothing observed. Targets are named by their index from here on.
func New(opts Options, targets []Target) (*Sampler, error) {
	opts, err := opts.resolved()
	if err != nil {
		return nil, err
	}
	s := &Sampler{opts: opts, contest: newContest(opts, targets)}
	if opts.Params != nil {
		space := newSpace(opts)
		for _, target := range targets {
			c := newSurface(opts, target, space)
			s.surfaces, s.targets = append(s.surfaces, c), append(s.targets, c)
		}
		return s, nil
	}
	rungs := opts.ladder()
	for _, target := range targets {
		c := newCurve(opts, target, rungs)
		s.curves, s.targets = append(s.curves, c), append(s.targets, c)
	}
	return s, nil
}

// Domain returns the smallest and the largest size that may be measured, or zeros for several parameters.
func (s *Sampler) Domain() (lowest, highest int64) { return s.opts.Min, s.opts.Max }

// Params returns the parameters with their ends moved onto values that can be measured, or nil for one size.
func (s *Sampler) Params() datasets.Params { return s.opts.Params }

// NextPoint returns the input to run on a target, or false when there is nothing to do for now.
// Other targets' samples can give it more to do, so ask until every target says false.
func (s *Sampler) NextPoint(target int) (p datasets.Point, ok bool) {
	if s.surfaces == nil {
		p[0], ok = s.curves[target].next(func() (int64, bool) { return s.chooseSize(target) })
		return p, ok
	}
	c := s.surfaces[target]
	return c.next(func() (datasets.Point, bool) {
		if s.isBeaten(target) {
			return datasets.Point{}, false
		}
		return c.queued()
	})
}

// Next is [Sampler.NextPoint] for a function with one size.
func (s *Sampler) Next(target int) (size int64, ok bool) {
	p, ok := s.NextPoint(target)
	return p[0], ok
}

func (s *Sampler) chooseSize(target int) (size int64, ok bool) {
	c := s.curves[target]
	if s.isBeaten(target) {
		return 0, false
	}
	if c.stage >= refining && !c.cold {
		if size, ok := s.twinSize(c); ok {
			return size, true
		}
	}
	size, ok = c.queued()
	if !ok && c.stage == settled && !c.cold {
		return s.boundarySize(c)
	}
	return size, ok
}

// Restart reports whether the function should be started anew before the next call, which tells a long warm-up
// from a machine that sped up: only a warm-up happens again. It says so once. Ask before [Sampler.NextPoint].
func (s *Sampler) Restart(target int) bool { return s.targets[target].restart() }

// Observe records a run, and the wall time that it took with its preparation and any restart.
// It accepts any input in any order.
func (s *Sampler) Observe(target int, sample datasets.Sample, spentSeconds float64) {
	if s.curves != nil && sample.Size == s.curves[target].atBoundary {
		c := s.curves[target]
		s.plan, c.boundaryRuns, c.atBoundary, c.stale = boundaries{}, c.boundaryRuns+1, 0, true
	}
	s.targets[target].observe(sample, spentSeconds)
}

// Started says that the function was started cold before the target's next sample.
// The first sample, and one that follows a time-out or a lack of memory, are taken to be cold without it.
func (s *Sampler) Started(target int) { s.targets[target].started() }

// Samples returns all that was observed on a target, in order, with warm-up marked.
// Later samples can change which are marked.
func (s *Sampler) Samples(target int) []datasets.Sample {
	samples, _ := s.targets[target].marked()
	return samples
}

// Progress says how far a target has come.
func (s *Sampler) Progress(target int) Progress {
	p := s.targets[target].progress()
	if by := s.contest.entrants[target].beatenBy; by != nil {
		p.Stopped = datasets.Beaten + " everywhere by " + units.Few(by)
	}
	return p
}
