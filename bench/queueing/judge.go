package queueing

import (
	"math"
	"math/rand/v2"
	"sort"

	"github.com/perfkit/perfkit/model"
)

// Servers returns one of each kind that the model is judged on, for sizes 64..4096 and up to 32 in flight.
func Servers() []Server {
	kind := func(name string, slots int, change func(*Server)) Server {
		s := Slots(slots)
		s.Name = name
		change(&s)
		return s
	}
	return []Server{
		kind("1 slot", 1, func(*Server) {}),
		kind("4 slots", 4, func(*Server) {}),
		kind("6 slots", 6, func(*Server) {}),
		kind("11 slots", 11, func(*Server) {}),
		kind("4 slots, calls that vary by 60%", 4, func(s *Server) { s.Noise = 0.6 }),
		kind("4 slots that hinder each other", 4, func(s *Server) { s.Contention = 0.02 }),
		kind("2 cores behind a 20 ms wait", 2, func(s *Server) { s.Wait = func(float64) float64 { return 0.02 } }),
		kind("a device that large calls fill", 1, func(s *Server) {
			s.Slots = func(size float64) int { return int(math.Round(192 / math.Sqrt(size))) }
		}),
	}
}

// Verdict is how well a model predicts a server at sizes and concurrencies that were not measured.
type Verdict struct {
	Mean, Worst float64 // relative error of the mean latency
	Throughput  float64 // its mean relative error
	Inside      float64 // the share of calls in the range that should hold 90%
	Below       float64 // the lowest share, at any point, below the time that 95% should be
}

// Judge sets a [Server.Model] against long runs of the server.
func (s Server) Judge(m *model.Model, seed uint64) Verdict {
	sizes, concurrencies := []int64{100, 180, 400, 700, 1500, 3000}, []int{3, 5, 6, 7, 10, 12, 20, 27}
	v, random, points := Verdict{Below: 1}, rand.New(rand.NewPCG(seed, 2)), float64(len(sizes)*len(concurrencies))
	s.Drift = 0
	for _, size := range sizes {
		for _, callers := range concurrencies {
			calls, truth := s.Latencies(size, callers, 3000/callers, random)
			p := m.UnderLoad(size, callers)
			below := func(q float64) float64 {
				return float64(sort.SearchFloat64s(calls, p.Quantile(q))) / float64(len(calls))
			}
			miss := math.Abs(p.Seconds/truth.Latency.Mean - 1)
			v.Mean, v.Worst = v.Mean+miss/points, max(v.Worst, miss)
			v.Throughput += math.Abs(p.Throughput/truth.Throughput()-1) / points
			v.Inside, v.Below = v.Inside+(below(0.95)-below(0.05))/points, min(v.Below, below(0.95))
		}
	}
	return v
}
