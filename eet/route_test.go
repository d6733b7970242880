package eet

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"
)

// kinds of matrix, from the ordinary to those that trouble a simplex method.
var kinds = map[string]func(r *rand.Rand, task, machine float64) float64{
	"inconsistent": func(r *rand.Rand, task, _ float64) float64 { return task * (1 + 99*r.Float64()) },
	"similar": func(r *rand.Rand, task, machine float64) float64 {
		return task * machine * math.Exp(0.3*r.NormFloat64())
	},
	"proportional": func(_ *rand.Rand, task, machine float64) float64 { return task * machine },
	"nearly":       func(r *rand.Rand, task, machine float64) float64 { return task * machine * (1 + 1e-9*r.Float64()) },
	"ordered":      func(_ *rand.Rand, task, machine float64) float64 { return math.Pow(machine, math.Log(task)/3) },
	"ties":         func(r *rand.Rand, _, _ float64) float64 { return float64(1 + r.IntN(3)) },
	"uniform":      func(*rand.Rand, float64, float64) float64 { return 1 },
	"wide":         func(r *rand.Rand, _, _ float64) float64 { return math.Pow(10, 12*r.Float64()-9) },
	"extreme":      func(r *rand.Rand, _, _ float64) float64 { return math.Pow(10, 33*r.Float64()-15) },
	"holes": func(r *rand.Rand, task, _ float64) float64 {
		return []float64{math.Inf(1), math.Inf(1), 1e9, 1, task, task * r.Float64()}[r.IntN(6)]
	},
}

func randomSystem(r *rand.Rand, kind string, tasks, machines int) System {
	m := &Matrix{TaskTypes: numbered("t", tasks), MachineTypes: numbered("m", machines), Seconds: grid(tasks, machines)}
	fleet, slowness := make(Fleet, machines), make([]float64, machines)
	for j := range fleet {
		fleet[j], slowness[j] = 1+r.IntN(4), 1+19*r.Float64()
	}
	for _, row := range m.Seconds {
		task := 1 + 99*r.Float64()
		for j := range row {
			row[j] = kinds[kind](r, task, slowness[j])
		}
		if !slices.ContainsFunc(row, CanRun) {
			row[r.IntN(machines)] = task
		}
	}
	return System{m, fleet, m.EvenMix()}
}

func TestRoutingCanBeCarriedOut(t *testing.T) {
	t.Parallel()
	for kind := range kinds {
		r := rand.New(rand.NewPCG(1, 2))
		for trial := range 300 {
			tasks := 1 + r.IntN(40)
			if trial%15 == 0 { // so many are routed in groups
				tasks = 1200 + r.IntN(1200)
			}
			s := randomSystem(r, kind, tasks, 1+r.IntN(12))
			routing, err := s.Route()
			if err != nil {
				t.Fatalf("%s %d: %v", kind, trial, err)
			}
			loads := make([]float64, len(s.Fleet))
			for i, shares := range routing.Shares {
				total := 0.0
				for _, j := range positive(shares) {
					total += shares[j]
					loads[j] += routing.Throughput * s.Mix[i] * shares[j] * s.Matrix.Seconds[i][j]
				}
				if !scalar.EqualWithinRel(total, 1, 1e-12) {
					t.Fatalf("%s %d: the shares of task %d add up to %v", kind, trial, i, total)
				}
			}
			for j, load := range loads {
				if busy := load / float64(s.Fleet[j]); busy > 1+1e-12 || math.Abs(busy-routing.Utilization[j]) > 1e-12 {
					t.Fatalf("%s %d: machine %d is %v busy, and said to be %v", kind, trial, j, busy, routing.Utilization[j])
				}
			}
			// A machine that passes over the tasks that it cannot run may do better than one that waits out their phase.
			queue, phased := s.Score().Throughput, s.PhasedThroughput()
			if queue > phased*(1+1e-9) && s.Selective() == nil || max(queue, phased) > routing.Throughput*(1+1e-9) {
				t.Fatalf("%s %d: one queue %v, phased %v and routed %v are out of order", kind, trial, queue, phased,
					routing.Throughput)
			}
		}
	}
}

// gonum's simplex is sound on small, well-scaled problems.
func TestRoutingMatchesDenseSimplex(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(3, 4))
	for range 50 {
		s := randomSystem(r, "inconsistent", 1+r.IntN(6), 1+r.IntN(4))
		routing, err := s.Route()
		want, denseErr := denseThroughput(s)
		if err != nil || denseErr != nil || !scalar.EqualWithinRel(routing.Throughput, want, 1e-9) {
			t.Fatalf("got %v, %v; want %v, %v", routing.Throughput, err, want, denseErr)
		}
	}
}

// denseThroughput has the variables x_ij, a slack for each machine type, and T.
func denseThroughput(s System) (float64, error) {
	tasks, machines := len(s.Mix), len(s.Fleet)
	last := tasks*machines + machines
	a, b, c := mat.NewDense(tasks+machines, last+1, nil), make([]float64, tasks+machines), make([]float64, last+1)
	c[last] = -1
	for j, count := range s.Fleet {
		b[tasks+j] = float64(count)
		a.Set(tasks+j, tasks*machines+j, 1)
		for i, share := range s.Mix {
			a.Set(i, i*machines+j, 1)
			a.Set(i, last, -share)
			a.Set(tasks+j, i*machines+j, s.Matrix.Seconds[i][j])
		}
	}
	lowest, _, err := lp.Simplex(c, a, b, 1e-12, nil)
	return -lowest, err
}

func BenchmarkRouteByDenseSimplex(b *testing.B) {
	s := randomSystem(rand.New(rand.NewPCG(1, 2)), "inconsistent", 20, 4)
	for b.Loop() {
		if _, err := denseThroughput(s); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRoute(b *testing.B) {
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for _, shape := range [][2]int{{20, 4}, {500, 30}, {5000, 30}, {50000, 30}} {
			b.Run(fmt.Sprintf("%s/%dx%d", kind, shape[0], shape[1]), func(b *testing.B) {
				s := randomSystem(rand.New(rand.NewPCG(1, 2)), kind, shape[0], shape[1])
				for b.Loop() {
					if _, err := s.Route(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
