package sampling

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/model"
)

// fake is a function on a target, run against a simulated clock.
type fake struct {
	Target
	time      func(n float64) float64
	noise     float64
	slowShare float64 // of runs that take slowBy times as long
	slowBy    float64
	pause     float64                          // added to those
	coldCalls int                              // after each start, three times as long
	fails     func(size int64) datasets.Status // OK to run
	drift     func(now float64) float64
	instant   bool // it reports its time without taking it

	calls int // since the last start
	wall  float64
	cost  float64
}

func linear(n float64) float64 { return 1e-4 + n*1e-7 }

func (f *fake) call(size int64, now float64, random *rand.Rand) (sample datasets.Sample, spent float64) {
	seconds := f.time(float64(size)) * math.Exp(f.noise*random.NormFloat64()-f.noise*f.noise/2)
	if random.Float64() < f.slowShare {
		seconds = seconds*f.slowBy + f.pause
	}
	if f.drift != nil {
		seconds *= f.drift(now)
	}
	f.calls++
	if f.calls <= f.coldCalls {
		seconds *= 3
	}
	sample = datasets.Sample{Size: size, Seconds: seconds}
	if f.fails != nil {
		sample.Status = f.fails(size)
	}
	if f.TimeoutSeconds > 0 && (seconds > f.TimeoutSeconds || sample.Status == datasets.Timeout) {
		sample.Status, seconds = datasets.Timeout, f.TimeoutSeconds
	}
	sample.Detail = &datasets.Detail{WallSeconds: seconds}
	if f.instant {
		sample.Detail.WallSeconds = 5e-5
	}
	if sample.Status.Failed() {
		sample.Seconds, f.calls = 0, 0
	}
	spent = 5e-5
	if !f.instant {
		spent += seconds
	}
	f.wall, f.cost = f.wall+spent, f.cost+seconds
	return sample, spent
}

func newSampler(t testing.TB, opts Options, fakes ...*fake) *Sampler {
	t.Helper()
	var targets []Target
	for _, f := range fakes {
		f.Resident = f.Resident || f.coldCalls > 0
		f.Restartable = f.Resident
		targets = append(targets, f.Target)
	}
	s, err := New(opts, targets)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// profile alternates the targets call by call until all have nothing to do.
func profile(t testing.TB, opts Options, fakes ...*fake) *Sampler {
	t.Helper()
	return finish(newSampler(t, opts, fakes...), fakes...)
}

// finish drives the targets as the runner does: one that has nothing to do waits until all the others say so too.
func finish(s *Sampler, fakes ...*fake) *Sampler {
	random := rand.New(rand.NewPCG(s.opts.Seed, 99))
	var now float64
	for busy := true; busy; {
		busy = false
		var turns []int
		for target := range fakes {
			turns = append(turns, target)
		}
		for ; len(turns) > 0; turns = turns[1:] {
			target, f := turns[0], fakes[turns[0]]
			if s.Restart(target) {
				f.calls = 0
			}
			if size, ok := s.Next(target); ok {
				if f.calls == 0 {
					s.Started(target)
				}
				sample, spent := f.call(size, now, random)
				s.Observe(target, sample, spent)
				busy, now, turns = true, now+spent, append(turns, target)
			}
		}
	}
	return s
}

func fit(t testing.TB, s *Sampler, target int) *model.Model {
	t.Helper()
	set, err := model.Fit([]datasets.Curve{{Samples: s.Samples(target), Setup: datasets.Setup{Step: s.opts.Step}}},
		model.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return set.Models[0]
}

// trueError is the model's mean relative error over dense sizes, each doubling counting alike.
func (f *fake) trueError(m *model.Model) float64 {
	const sizes = 400
	var sum float64
	for i := range sizes {
		n := math.Round(float64(m.MinSize) * math.Pow(float64(m.MaxSize)/float64(m.MinSize), (float64(i)+0.5)/sizes))
		sum += math.Abs(m.Predict(int64(n)).Seconds/(f.time(n)*(1+f.slowShare*(f.slowBy-1))) - 1)
	}
	return sum / sizes
}
