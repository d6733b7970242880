// Package sampling decides what to measure next. It has no clock and does no I/O.
package sampling

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/datasets"
)

// Sampler chooses the runs of one function on all its targets. It is not safe for concurrent use.
type Sampler struct {
	opts   Options
	sizes  []int64
	curves []curve
}

type curve struct {
	samples []datasets.Sample
	runs    map[int64]int
	spent   float64
	stopped string
}

// Progress is how far one target has come.
type Progress struct {
	Runs, Sizes int
	Accuracy    float64 // the estimated mean relative error; 0 while not known
	SecondsLeft float64 // an estimate of wall time
	Stopped     string  // why sampling ended, in words; empty while it goes on
}

// New returns a sampler with nothing observed. Targets are named by their index from here on.
func New(opts Options, targets []Target) (*Sampler, error) {
	opts, err := opts.resolved()
	if err != nil {
		return nil, err
	}
	s := &Sampler{opts: opts, sizes: opts.Sizes}
	if len(s.sizes) == 0 {
		for i := range 12 {
			size := float64(opts.Min) * math.Pow(float64(opts.Max)/float64(opts.Min), float64(i)/11)
			s.sizes = append(s.sizes, int64(math.Round(size/float64(opts.Step)))*opts.Step)
		}
		s.sizes = slices.Compact(s.sizes)
	}
	for range targets {
		s.curves = append(s.curves, curve{runs: map[int64]int{}})
	}
	return s, nil
}

// Next returns the size to run on a target, or false when there is nothing to do for now.
func (s *Sampler) Next(target int) (size int64, ok bool) {
	c := &s.curves[target]
	size = slices.MinFunc(s.sizes, func(a, b int64) int { return c.runs[a] - c.runs[b] })
	switch {
	case c.runs[size] >= 3:
		c.stopped = "measured every size"
	case c.spent >= s.opts.BudgetSeconds:
		c.stopped = "the budget is spent"
	}
	return size, c.stopped == ""
}

// Observe records a run, and the wall time that it took with its preparation and any restart.
func (s *Sampler) Observe(target int, sample datasets.Sample, spentSeconds float64) {
	c := &s.curves[target]
	c.samples = append(c.samples, sample)
	c.runs[sample.Size]++
	c.spent += spentSeconds
}

// Started says that the function was started cold before the target's next sample.
func (s *Sampler) Started(int) {}

// Samples returns all that was observed on a target, in order, with warm-up marked.
func (s *Sampler) Samples(target int) []datasets.Sample {
	return slices.Clone(s.curves[target].samples)
}

// Progress says how far a target has come.
func (s *Sampler) Progress(target int) Progress {
	c := &s.curves[target]
	return Progress{Runs: len(c.samples), Sizes: len(c.runs), Stopped: c.stopped}
}
