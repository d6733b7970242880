package sizing

import (
	"context"
	"math"
	"slices"

	"github.com/perfkit/perfkit/eet"
	"github.com/perfkit/perfkit/eet/internal/knapsack"
	"github.com/perfkit/perfkit/internal/list"
)

// rates is the tasks a second that one machine of each type takes from a shared queue.
func (m *instance) rates() []float64 {
	return list.Map(m.Matrix.MeanSeconds(m.Mix), func(mean float64) float64 { return 1 / mean })
}

func (m *instance) cheapestQueued(ctx context.Context, throughput float64) (Choice, error) {
	rates, need := m.rates(), throughput*(1-tolerance)
	fleet, bound := m.cover(ctx, rates, make(eet.Fleet, len(rates)), m.most, need)
	if fleet == nil {
		return Choice{}, ErrNoFleet
	}
	cost := m.cost(fleet)
	faster, _ := m.pack(ctx, rates, cost)
	if bound == cost && dot(faster, rates) > dot(fleet, rates)*(1+tolerance) {
		fleet = faster
	}
	m.dropFree(fleet, func(f eet.Fleet) bool { return dot(f, rates) >= need })
	return Choice{Fleet: fleet, Gap: relativeGap(cost, bound)}, nil
}

func (m *instance) fastestQueued(ctx context.Context, budget float64) (Choice, error) {
	rates := m.rates()
	fleet, shortfall := m.pack(ctx, rates, budget)
	throughput := dot(fleet, rates)
	if throughput == 0 {
		return Choice{}, ErrNoFleet
	}
	if shortfall == 0 {
		cheaper, _ := m.cover(ctx, rates, make(eet.Fleet, len(rates)), m.most, throughput*(1-tolerance))
		if cheaper != nil && m.cost(cheaper) < m.cost(fleet) {
			fleet = cheaper
		}
	}
	return Choice{Fleet: fleet, Gap: shortfall / throughput}, nil
}

// pack buys the most value within a budget, and says how much more may be possible.
func (m *instance) pack(ctx context.Context, values []float64, budget float64) (fleet eet.Fleet, shortfall float64) {
	items, oneType := make([]knapsack.Item, len(values)), 0.0
	for j, count := range m.affordable(budget) {
		if values[j] > 0 {
			items[j] = knapsack.Item{Weight: m.prices[j], Profit: values[j], Count: count}
			oneType = max(oneType, float64(count)*values[j])
		}
	}
	packing := knapsack.Pack(ctx, items, budget, max(tolerance*oneType, math.SmallestNonzeroFloat64))
	return packing.Counts, packing.Shortfall
}

// cover finds the cheapest fleet between least and most whose values add up to need, and a proven bound
// on its cost. With none it returns nil. It rents everything, and packs what can be given back.
func (m *instance) cover(ctx context.Context, values []float64, least, most []int, need float64) (eet.Fleet, float64) {
	missing := need - dot(least, values)
	fleet := slices.Clone(least)
	if missing <= 0 {
		return fleet, m.cost(fleet)
	}
	items, lowestPrice := make([]knapsack.Item, len(values)), math.Inf(1)
	surplus := -missing
	for j, value := range values {
		value = min(value, missing) // more than is missing is no use, and would cost precision
		if value > 0 {
			count := int(min(float64(most[j]-least[j]), math.Ceil(missing/value)))
			items[j] = knapsack.Item{Weight: value, Profit: m.prices[j], Count: count}
			fleet[j], surplus = fleet[j]+count, surplus+float64(count)*value
			lowestPrice = min(lowestPrice, m.prices[j]/value)
		}
	}
	// Without the slack, rounding could turn down a fleet that is exactly enough.
	const roundoff = 1e-13
	surplus += roundoff * need
	if surplus < 0 {
		return nil, math.Inf(1)
	}
	returned := knapsack.Pack(ctx, items, surplus, m.saving(m.cost(least)+lowestPrice*missing))
	for j, count := range returned.Counts {
		fleet[j] -= count
	}
	return fleet, m.cost(fleet) - returned.Shortfall
}

func dot(fleet eet.Fleet, values []float64) (sum float64) {
	for j, count := range fleet {
		sum += float64(count) * values[j]
	}
	return sum
}
