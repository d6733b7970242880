package mapping

import (
	"cmp"
	"math"
	"slices"
)

// relaxation solves the linear relaxation of Lenstra, Shmoys and Tardos, "Approximation algorithms for scheduling
// unrelated parallel machines" (1990), through its dual, which has a price y for a second of each cluster.
//
// By weak duality any y ≥ 0 gives a lower bound: the least T with Σ_c y[c]·capacity(c, T) ≥ Σ_t min_c y[c]·time(t, c).
// So prices that are slightly off loosen the bound and never break it. To find good ones, each row spreads over the
// clusters in proportion to cost^−exponent, prices are scaled until the clusters are equally full (as in Sinkhorn's
// matrix scaling), and the exponent doubles. Unlike a simplex, this takes time in proportion to the matrix.
type relaxation struct {
	*instance
	weight []float64 // each row's work
	prices []float64 // the best found, by cluster
	shares [][]share // by row: how the relaxation splits it
	effort int

	// By task, from lowerBound: its least cost, and the least time from its end to the makespan.
	cost, tails []float64
}

type share struct {
	cluster  int
	fraction float64
	seconds  float64 // of the whole row on that cluster
}

// A heuristic's bound gets effort in proportion to the matrix, within limits, so that it does not dwarf the heuristic.
const quickEffortPerCell, leastEffort, quickEffort = 30, 2e5, 60e6

const (
	leastPrice     = 1e-30 // as a share of the highest
	negligibleLog  = 8     // a share below e^-8 of the row's largest is dropped
	balancingSteps = 40    // between two splits
	mostSplits     = 4     // at one exponent
)

// relax finds prices with about the given effort, or a few passes over the matrix if that is more.
func (in *instance) relax(effort float64) *relaxation {
	m := &relaxation{instance: in, weight: in.rowWork(), shares: make([][]share, len(in.rows))}
	prices := m.initialPrices()
	m.prices = slices.Clone(prices)
	best := m.bound(prices)
	stages := exponentStages(effort / float64(len(in.rows)*in.clusters()))
	for i, doublings := range stages {
		lastEffort := m.effort + int(max(effort-float64(m.effort), effort/8))/(len(stages)-i)
		for range mostSplits {
			if !m.balance(prices, doublings, lastEffort) || m.effort >= lastEffort {
				break
			}
		}
		if bound := m.bound(prices); bound > best {
			best = bound
			copy(m.prices, prices)
		}
	}
	return m
}

// exponentStages returns the doublings to go through, given the effort to spare for each cell. With
// little, it skips the early stages at which every row has a share of every cluster, and some of the others.
func exponentStages(effortPerCell float64) []int {
	switch {
	case effortPerCell < 50:
		return []int{5, 8, 11}
	case effortPerCell < 200:
		return []int{5, 7, 9, 11, 13}
	}
	return []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}
}

// initialPrices are in proportion to each cluster's speed, which is exact when all rows are multiples of one.
func (m *relaxation) initialPrices() []float64 {
	least, own := make([]float64, m.clusters()), make([]float64, m.clusters())
	for r, row := range m.rows {
		fastest := m.weight[r] * slices.Min(row)
		for c, seconds := range row {
			if seconds != never {
				least[c], own[c] = least[c]+fastest, own[c]+m.weight[r]*seconds
			}
		}
	}
	return normalised(tabulate(m.clusters(), func(c int) float64 { return max(least[c]/cmp.Or(own[c], 1), leastPrice) }))
}

func normalised(prices []float64) []float64 {
	highest := slices.Max(prices)
	for c, price := range prices {
		prices[c] = max(price/highest, leastPrice)
	}
	return prices
}

// cheapest is the least cost of one unit of a row's work.
func cheapest(row, prices []float64) float64 {
	least := never
	for c, seconds := range row {
		if cost := seconds * prices[c]; cost < least {
			least = cost
		}
	}
	return least
}

func (m *relaxation) bound(prices []float64) float64 {
	cost := 0.0
	for r, row := range m.rows {
		cost += m.weight[r] * cheapest(row, prices)
	}
	m.effort += len(m.rows) * m.clusters()
	return m.newSupply(prices).reaches(cost)
}

// split spreads each row over the clusters at an exponent of 2^doublings, and returns the number of shares.
func (m *relaxation) split(prices []float64, doublings int) (count int) {
	cutoff := math.Exp(negligibleLog / float64(int(1)<<doublings))
	for r, row := range m.rows {
		least, shares := cheapest(row, prices), m.shares[r][:0]
		for c, seconds := range row {
			if cost := seconds * prices[c]; cost <= least*cutoff {
				fraction := 1.0
				if cost > least {
					fraction = least / cost
				}
				for range doublings {
					fraction *= fraction
				}
				shares = append(shares, share{c, fraction, m.weight[r] * seconds})
			}
		}
		m.shares[r], count = shares, count+len(shares)
	}
	m.effort += 2*len(m.rows)*m.clusters() + 10*count
	return count
}

// balance moves prices towards filling all clusters until the same time, and reports whether more is to be done.
func (m *relaxation) balance(prices []float64, doublings, lastEffort int) (unbalanced bool) {
	size := m.split(prices, doublings) + 20*m.clusters()
	supply := m.newSupply(prices)
	m.effort += 10 * len(m.handovers)
	multiplier, scale := slices.Repeat([]float64{1}, m.clusters()), slices.Repeat([]float64{1}, m.clusters())
	for step := 0; step < balancingSteps && (step < 3 || m.effort < lastEffort); step++ {
		load, cost := m.rescale(scale), 0.0
		for c, seconds := range load {
			cost += prices[c] * seconds
		}
		until := supply.reaches(cost)
		unbalanced = false
		for c, seconds := range load {
			scale[c] = 2
			if capacity := m.capacity(c, until); capacity < 2*seconds || capacity == 0 {
				scale[c] = max(capacity/max(seconds, math.SmallestNonzeroFloat64), 0.5)
			}
			multiplier[c] *= scale[c]
			unbalanced = unbalanced || math.Abs(scale[c]-1) > 1e-5
		}
		m.effort += 3 * size
		if !unbalanced {
			break
		}
	}
	for c := range prices {
		prices[c] *= math.Pow(multiplier[c], -1/float64(int(1)<<doublings))
	}
	normalised(prices)
	return unbalanced
}

// rescale multiplies each cluster's shares by its scale, makes each row's add up to 1, and returns the clusters' loads.
func (m *relaxation) rescale(scale []float64) []float64 {
	load := make([]float64, len(scale))
	for _, shares := range m.shares {
		total := 0.0
		for _, s := range shares {
			total += s.fraction * scale[s.cluster]
		}
		total = 1 / total
		for i := range shares {
			s := &shares[i]
			s.fraction *= scale[s.cluster] * total
			load[s.cluster] += s.fraction * s.seconds
		}
	}
	return load
}
