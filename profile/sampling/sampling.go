// Package sampling decides what to measure next. It has no clock and does no I/O:
// a runner asks [Sampler.Next] for a size, makes the call, and tells [Sampler.Observe].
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
// What is still needed follows from the samples so far, so replaying them resumes a profile.
// Package clean says what the repeats mean, and package profile makes the calls.
package sampling

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// Sampler chooses the runs of one function on all its targets. It is not safe for concurrent use.
type Sampler struct {
	opts   Options
	curves []*curve
	plan   boundaries
	seen   [][]datasets.Sample
}

// Progress is how far one target has come.
type Progress struct {
	Runs, Sizes int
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
	s := &Sampler{opts: opts}
	if opts.Params != nil {
		s.seen = make([][]datasets.Sample, len(targets))
		return s, nil
	}
	rungs := opts.ladder()
	for _, target := range targets {
		opts := opts
		opts.BudgetSeconds *= 1 - target.KeptShare
		s.curves = append(s.curves, &curve{
			Options: opts, Target: target, rungs: rungs, stale: true,
			calls: map[int64]*calls{}, random: rand.New(rand.NewPCG(opts.Seed, 0)),
		})
	}
	return s, nil
}

// Domain returns the smallest and the largest size that may be measured.
func (s *Sampler) Domain() (lowest, highest int64) { return s.opts.Min, s.opts.Max }

// Params returns the parameters with their ends moved onto values that can be measured, or nil for one size.
func (s *Sampler) Params() datasets.Params { return s.opts.Params }

// NextPoint is [Sampler.Next] for a function of one size or of several parameters.
func (s *Sampler) NextPoint(target int) (p datasets.Point, ok bool) {
	if s.seen == nil {
		p[0], ok = s.Next(target)
		return p, ok
	}
	// Three values of each parameter, twice each.
	n := len(s.seen[target]) / 2
	for i, param := range s.opts.Params {
		axis := axisOf(param)
		middle := axis.scaled(axis.Min, math.Sqrt(float64(axis.Max)/float64(axis.Min)))
		if len(axis.Sizes) > 0 {
			middle = axis.Sizes[len(axis.Sizes)/2]
		}
		p[i], n = []int64{axis.Min, middle, axis.Max}[n%3], n/3
	}
	return p, n == 0
}

// Next returns the size to run on a target, or false when there is nothing to do for now.
// Other targets' samples can give it more to do, so ask until every target says false.
func (s *Sampler) Next(target int) (size int64, ok bool) {
	c := s.curves[target]
	size, ok = s.choose(c)
	if !ok && len(c.samples) > c.summarised {
		c.stale = true
		size, ok = s.choose(c)
	}
	c.idle, c.ran = !ok, c.ran || ok
	return size, ok
}

// Restart reports whether the function should be started anew before the next call, which tells a long warm-up
// from a machine that sped up: only a warm-up happens again. It says so once. Ask before [Sampler.Next].
func (s *Sampler) Restart(target int) bool {
	if s.seen != nil {
		return false
	}
	c := s.curves[target]
	if c.stale {
		c.replan()
	}
	if !c.Restartable || !c.unproven || c.restarted ||
		c.spent+2*openingRuns*c.wallAt(c.working[0].size) > c.BudgetSeconds {
		return false
	}
	c.restarted, c.presumed = true, false
	c.start()
	return true
}

func (s *Sampler) choose(c *curve) (size int64, ok bool) {
	if c.stale {
		c.replan()
	}
	if c.stage == halted {
		return 0, false
	}
	if c.stage >= refining && !c.cold {
		if size, ok := s.twinSize(c); ok {
			return size, true
		}
	}
	if at := slices.IndexFunc(c.queue, c.affords); at >= 0 {
		return c.queue[at], true
	}
	if c.stage == settled && !c.cold {
		return s.boundarySize(c)
	}
	return 0, false
}

// Observe records a run, and the wall time that it took with its preparation and any restart.
// It accepts any size in any order.
func (s *Sampler) Observe(target int, sample datasets.Sample, spentSeconds float64) {
	if s.seen != nil {
		s.seen[target] = append(s.seen[target], sample)
		return
	}
	c := s.curves[target]
	if sample.Size == c.atBoundary {
		s.plan = boundaries{}
	}
	c.observe(sample, spentSeconds)
}

// Started says that the function was started cold before the target's next sample.
// The first sample, and one that follows a time-out or a lack of memory, are taken to be cold without it.
func (s *Sampler) Started(target int) {
	if s.seen != nil {
		return
	}
	c := s.curves[target]
	c.presumed, c.survivesErrors = false, c.survivesErrors && !c.endsInFailures(1)
	c.start()
}

// Samples returns all that was observed on a target, in order, with warm-up marked.
// Later samples can change which are marked.
func (s *Sampler) Samples(target int) []datasets.Sample {
	if s.seen != nil {
		return slices.Clone(s.seen[target])
	}
	samples, _ := s.curves[target].marked()
	return samples
}

// Progress says how far a target has come.
func (s *Sampler) Progress(target int) Progress {
	if s.seen != nil {
		return Progress{Runs: len(s.seen[target]), Stopped: "the grid is measured"}
	}
	c := s.curves[target]
	p := Progress{Runs: len(c.samples), Sizes: len(c.calls)}
	if c.survey != nil {
		p.Accuracy = c.survey.Error
	}
	if c.idle {
		p.Stopped, p.Warming = c.stopReason(), c.warming() || c.neverWarm
	} else {
		p.SecondsLeft = max(0, min(c.expectedSpent, c.BudgetSeconds)-c.spent)
	}
	return p
}
