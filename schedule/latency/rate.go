package latency

import (
	"math"
	"math/rand/v2"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/sizing"
	histogram "github.com/perfkit/perfkit/schedule/internal/latency"
	"github.com/perfkit/perfkit/schedule/traffic"
)

// Expectation is the latency of a fleet that was chosen for its throughput, when tasks come at random at that rate.
type Expectation struct {
	Load    float64            `json:"load"`            // the rate over the fleet's throughput
	Latency *histogram.Summary `json:"latency_seconds"` // nil if the queue all but never empties
}

// Expect simulates the answer to a throughput goal on the matrix that it was chosen for.
// It returns nil for other goals, and for a fleet that is too large for that.
func Expect(r *sizing.Result, m *eet.Matrix, opts Options) *Expectation {
	const mostMachines, mostTypes, fullLoad = 10_000, 50, 0.995
	rate, fleet := r.Options.Throughput, r.Choice.Fleet
	if rate == 0 || fleet == nil || fleet.Machines() > mostMachines {
		return nil
	}
	e := &Expectation{Load: rate / r.Throughput}
	if e.Load > fullLoad {
		return e
	}
	requests, err := traffic.Poisson(traffic.MixOfTasks(r.Problem.Mix), rate, 0, opts.Seed)
	if err != nil {
		return nil
	}
	var used, counts []int
	for j, count := range fleet {
		if count > 0 {
			used, counts = append(used, j), append(counts, count)
		}
	}
	if len(used) > mostTypes {
		return nil
	}
	opts.Percentile = 99
	if r.Calibration != nil {
		opts.OverheadSeconds = r.Calibration.OverheadSeconds
	}
	sampler, q := newSampler(FromMatrix(m), requests, opts), &queue{requests.Arrivals, nil, math.MaxFloat32, 1}
	for _, j := range used {
		q.machines = append(q.machines, sampler.machine(j, sampler.service.levels(j)[0]))
	}
	run := shared(counts)
	if r.Choice.Table != nil {
		own, random := make([][]int32, len(used)), rand.New(rand.NewPCG(opts.Seed, 2))
		for i, kind := range requests.Kind {
			shares, k := r.Choice.Table.Shares[requests.Kinds[kind].Type], 0
			for left := random.Float64() - shares[used[0]]; left >= 0 && k < len(used)-1; left -= shares[used[k]] {
				k++
			}
			own[k] = append(own[k], int32(i))
		}
		run = separate(counts, own)
	}
	e.Latency = new(q.forecast(counts, run, opts.Percentile).Latency)
	return e
}
