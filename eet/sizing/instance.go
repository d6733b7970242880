package sizing

import (
	"math"
	"slices"
	"sort"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/units"
)

// instance is a problem with its prices counted in ticks: the largest amount of which all
// are multiples, if there is one. A cheaper fleet then saves a whole tick, which ends
// searches that would otherwise chase ever smaller gains.
type instance struct {
	Problem
	prices  []float64
	tick    float64 // in dollars an hour
	integer bool    // prices are whole numbers of ticks
	most    eet.Fleet
}

func newInstance(p Problem) *instance {
	m := &instance{Problem: p, prices: p.usdPerHour(), tick: 1, most: p.maxCounts()}
	const finest, roundoff = 1e9, 1e-14
	for scale := 1.0; scale <= finest && !m.integer; scale *= 10 {
		var common int64
		for _, price := range m.prices {
			whole := math.Round(price * scale)
			if math.Abs(price*scale-whole) > roundoff*whole || whole > 1/roundoff {
				common = 0
				break
			}
			common = units.GCD(common, int64(whole))
		}
		if common > 0 {
			m.tick, m.integer = float64(common)/scale, true
			m.prices = list.Map(m.prices, func(price float64) float64 { return math.Round(price / m.tick) })
		}
	}
	return m
}

func (m *instance) cost(fleet eet.Fleet) float64 { return dot(fleet, m.prices) }

// cheapestSearch prepares a search for the cheapest fleet that is enough.
func (m *instance) cheapestSearch(weights []float64, enough func(eet.Fleet) bool) *search {
	s := &search{gain: m.saving, weights: weights}
	s.objective = func(fleet eet.Fleet) float64 {
		if cost := m.cost(fleet); cost <= s.cutoff() && enough(fleet) {
			return cost
		}
		return math.Inf(1)
	}
	return s
}

// budget converts dollars an hour to the most that a fleet may cost.
func (m *instance) budget(usdPerHour float64) float64 {
	const roundoff = 1e-12
	ticks := usdPerHour / m.tick * (1 + roundoff)
	if m.integer {
		return math.Floor(ticks)
	}
	return ticks
}

// saving is the least by which a fleet can be cheaper than one of the given cost.
func (m *instance) saving(cost float64) float64 {
	if m.integer {
		const roundoff = 1e-6
		return max(1-roundoff, tolerance*cost)
	}
	return max(tolerance*cost, math.SmallestNonzeroFloat64)
}

// affordable is the most machines of each type that a budget buys.
func (m *instance) affordable(budget float64) eet.Fleet {
	most := slices.Clone(m.most)
	for j, price := range m.prices {
		if price > 0 {
			most[j] = int(min(float64(most[j]), budget/price))
		}
	}
	return most
}

// dropFree gives back the free machines that a fleet can do without. No search minds them.
func (m *instance) dropFree(fleet eet.Fleet, enough func(eet.Fleet) bool) {
	for j, count := range fleet {
		if m.prices[j] == 0 {
			fleet[j] = sort.Search(count, func(fewer int) bool { fleet[j] = fewer; return enough(fleet) })
		}
	}
}

// relativeGap is the share of value by which a proven bound differs from it.
func relativeGap(value, bound float64) float64 {
	if value == bound {
		return 0
	}
	return math.Abs(value-bound) / math.Abs(value)
}
