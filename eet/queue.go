package eet

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Selective names the machine types of the fleet that can run some of the mix, but not all of it.
func (s System) Selective() (names []string) {
	for j, mean := range s.Matrix.MeanSeconds(s.Mix) {
		runs := func(i int) bool { return CanRun(s.Matrix.Seconds[i][j]) }
		if s.Fleet[j] > 0 && !CanRun(mean) && slices.ContainsFunc(positive(s.Mix), runs) {
			names = append(names, s.Matrix.MachineTypes[j])
		}
	}
	return names
}

// Queue says where one shared queue sends the tasks, at the highest rate that it can keep up. A free machine takes
// the oldest task that it can run.
//
// The oldest waiting task is of type i with some odds a_i, so a machine type j that is never idle finishes
// n_j a_i / sum_k a_k e_kj of that type a second, where k goes over the types that it can run. A type that is served
// below its share falls behind, which raises its odds, until the types that are furthest behind keep pace with each
// other. If every machine runs the whole mix, the odds are the shares and the result is exact.
func (s System) Queue() Routing {
	r := Routing{Shares: grid(len(s.Mix), len(s.Fleet)), Utilization: make([]float64, len(s.Fleet))}
	if len(s.Stranded()) > 0 {
		return r
	}
	tasks, machines := positive(s.Mix), positive(s.Fleet)
	seconds, able := grid(len(tasks), len(machines)), grid(len(tasks), len(machines)) // 0 where it cannot run
	for a, i := range tasks {
		for b, j := range machines {
			if cell := s.Matrix.Seconds[i][j]; CanRun(cell) {
				seconds[a][b], able[a][b] = cell, 1
			}
		}
	}
	q := fluid{seconds, able, pick(s.Mix, tasks), pick(s.Fleet, machines)}
	best := q.settle()
	r.Throughput = best.throughput
	for a, i := range tasks {
		all := floats.Dot(able[a], best.rates)
		for b, j := range machines {
			r.Shares[i][j] = able[a][b] * best.rates[b] / all
			r.Utilization[j] += r.Throughput * s.Mix[i] * r.Shares[i][j] * seconds[a][b] / float64(s.Fleet[j])
		}
	}
	return r
}

// fluid is a shared queue with only the task types of the mix and the machine types of the fleet.
type fluid struct {
	seconds, able [][]float64
	mix           []float64
	counts        []int
}

// flow is what follows from some odds. Whatever they are, the fleet can keep up with its throughput.
type flow struct {
	odds, next []float64
	rates      []float64 // by machine type: n_j / sum_k a_k e_kj
	throughput float64
}

func (q fluid) at(odds []float64) flow {
	const faintest = 1e-200
	f, highest := flow{odds, make([]float64, len(odds)), make([]float64, len(q.counts)), math.Inf(1)}, floats.Max(odds)
	for i, row := range q.seconds {
		odds[i] = max(odds[i]/highest, faintest)
		floats.AddScaled(f.rates, odds[i], row)
	}
	for j, mean := range f.rates {
		if mean > 0 {
			f.rates[j] = float64(q.counts[j]) / mean
		}
	}
	for i, share := range q.mix {
		served := floats.Dot(q.able[i], f.rates)
		f.throughput, f.next[i] = min(f.throughput, odds[i]*served/share), share/served
	}
	return f
}

// settle is the power method for a map that is monotone and homogeneous, so the throughput rises with every step,
// and with every count. Where two groups of types all but keep pace it creeps, so it also tries leaps of many steps.
func (q fluid) settle() flow {
	const mostCells, fewestRounds, mostRounds, steps, settled = 1 << 22, 8, 400, 4, 1e-13
	best, leap := q.at(slices.Clone(q.mix)), 1.0
	for range min(max(mostCells/len(q.mix)/len(q.counts), fewestRounds), mostRounds) {
		before, last := best.throughput, best
		for range steps {
			last, best = best, q.at(best.next)
		}
		odds := slices.Clone(best.odds)
		for i := range odds {
			odds[i] *= math.Pow(odds[i]/last.odds[i], leap)
		}
		if ahead := q.at(odds); ahead.throughput > best.throughput {
			best, leap = ahead, 4*leap
		} else {
			leap = max(1, leap/2)
		}
		if best.throughput <= before*(1+settled) {
			break
		}
	}
	return best
}
