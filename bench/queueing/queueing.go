// Package queueing simulates servers under closed-loop load, so that the model of concurrency can be judged against
// a known truth without a clock.
package queueing

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/perfkit/perfkit/datasets"
	"github.com/perfkit/perfkit/internal/queue"
	"github.com/perfkit/perfkit/model"
)

// Server makes each call wait a while, alongside any number of others, and then queue for one of its slots.
type Server struct {
	Name       string
	Slots      func(size float64) int
	Wait, Work func(size float64) float64 // mean seconds before the queue, and in a slot
	Noise      float64                    // standard deviation of the log of either
	Contention float64                    // the share by which each further call in flight lengthens the work
	Backlog    int                        // if not 0, a call that finds this many waiting is refused
	Drift      float64                    // standard deviation of the log of its speed from one window to the next
}

// Slots returns a server with that many, in which a call takes a millisecond and 10 µs for each unit of size.
func Slots(slots int) Server {
	return Server{
		Name: "slots", Slots: func(float64) int { return slots }, Noise: 0.03, Drift: 0.01,
		Wait: func(float64) float64 { return 5e-5 }, Work: func(size float64) float64 { return 1e-3 + 1e-5*size },
	}
}

// Latencies runs some calls for each caller, after as many to settle, and returns them and their window.
func (s Server) Latencies(size int64, callers, calls int, random *rand.Rand) ([]float64, datasets.Load) {
	n, drift := float64(size), math.Exp(s.Drift*random.NormFloat64())
	draw := func(mean float64) float64 { return drift * mean * math.Exp(s.Noise*(random.NormFloat64()-s.Noise/2)) }
	wait, work := s.Wait(n), s.Work(n)*(1+s.Contention*float64(callers-1))
	var arrivals queue.Heap
	var starts, latencies []float64 // the former of the calls in the queue
	sent, free := make([]float64, callers), make([]float64, s.Slots(n))
	for caller := range callers {
		sent[caller] = random.Float64() * (wait + work)
		arrivals.Push(caller, sent[caller]+draw(wait))
	}
	load := datasets.Load{Size: size, Concurrency: callers}
	for call := -5 * callers; call < calls*callers; call++ {
		next, slot := arrivals.Pop(), slices.Index(free, slices.Min(free))
		starts = slices.DeleteFunc(starts, func(start float64) bool { return start <= next.Key })
		refused, end := s.Backlog > 0 && len(starts) >= s.Backlog, next.Key+work // a refused caller backs off
		if !refused {
			starts = append(starts, max(next.Key, free[slot]))
			end = starts[len(starts)-1] + draw(work)
			free[slot] = end
		}
		if call >= 0 {
			load.Calls, load.Seconds = load.Calls+1, load.Seconds+(end-sent[next.ID])/float64(callers)
		}
		if call >= 0 && refused {
			load.Failed, load.Cause = load.Failed+1, "status 503"
		} else if call >= 0 {
			latencies = append(latencies, end-sent[next.ID])
		}
		sent[next.ID] = end
		arrivals.Push(next.ID, end+draw(wait))
	}
	load.Latency = datasets.TimesOf(latencies)
	return latencies, load
}

// Curve measures lone calls at each doubling of the sizes, and two windows at each size and concurrency given.
func (s Server) Curve(sizes []int64, concurrencies []int, seed uint64) datasets.Curve {
	const repeats, windows, calls = 5, 2, 60
	random := rand.New(rand.NewPCG(seed, 1))
	curve := datasets.Curve{Function: "f", Target: s.Name}
	curve.Setup.MaxConcurrency = slices.Max(concurrencies)
	for size := sizes[0]; size <= sizes[len(sizes)-1]; size *= 2 {
		for range repeats {
			lone, _ := s.Latencies(size, 1, 1, random)
			curve.Samples = append(curve.Samples, datasets.Sample{Size: size, Seconds: lone[0]})
		}
	}
	for range windows {
		for _, size := range sizes {
			for _, callers := range concurrencies {
				_, load := s.Latencies(size, callers, calls, random)
				curve.Loads = append(curve.Loads, load)
			}
		}
	}
	return curve
}

// Model fits the server's curve at sizes 64..4096 with up to 32 in flight, at $3,600 an hour: a dollar a second.
func (s Server) Model(seed uint64) *model.Model {
	curve := s.Curve([]int64{64, 256, 1024, 4096}, []int{1, 2, 4, 8, 16, 32}, seed)
	curve.Setup.USDPerHour = new(3600.0)
	set, err := model.Fit([]datasets.Curve{curve}, model.Options{})
	if err != nil {
		panic(err) // the curve is well formed
	}
	return set.Models[0]
}
