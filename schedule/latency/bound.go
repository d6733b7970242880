package latency

import (
	"cmp"
	"math"
	"slices"
)

// cut is a condition that a fleet must meet to be on time: its machines' worth adds up to need.
type cut struct {
	worth []float64 // by machine type
	need  float64
}

func (c cut) allows(fleet []int) bool { return dot(fleet, c.worth) >= c.need }

func dot(fleet []int, values []float64) (sum float64) {
	for j, count := range fleet {
		if count > 0 {
			sum += float64(count) * values[j]
		}
	}
	return sum
}

// cut proves what worth a fleet needs if it has only the types of another, whatever each is said to be worth.
//
// Let a request's work be the least, over those types, of its worth times its time, counting no more than overhang
// seconds of that. A fleet worth c does at most c of work a second. A request starts after all before it that any
// machine could take, so overhang seconds later their work is done. Put that work through one machine of speed c:
// a request that finds more there than can be done in time is late in every such fleet.
func (p *problem) cut(types []int, worth []float64, overhang float64) cut {
	work, soonest, longest := slices.Repeat([]float32{never}, p.samples()), p.soonest(types), float32(0)
	for j, m := range p.machines {
		each, most := float32(worth[j]/float64(m.calls)), float32(overhang)
		for i := 0; types[j] > 0 && i < len(work); i++ {
			seconds := math.Float32frombits(math.Float32bits(m.times[i]) &^ (1 << 31))
			if seconds == never {
				work[i] = 0
				continue
			}
			if seconds > most {
				seconds = most
			}
			if seconds > longest {
				longest = seconds
			}
			if each*seconds < work[i] {
				work[i] = each * seconds
			}
		}
	}
	const margin, precision = 1e-5, 1e-3 // the first is for rounding
	objective, steps := p.objective*(1+roundoff), len(work)*len(p.machines)/4
	enough := func(speed float64) bool {
		late := 0
		for _, s := range p.copies() {
			backlog, last := 0.0, 0.0
			for i, arrival := range p.arrivals {
				backlog -= speed * p.gaps * (arrival - last)
				if backlog < 0 {
					backlog = 0
				}
				if spare := objective - float64(soonest[s.offset+i]); spare < 0 || backlog > speed*(spare+float64(longest)) {
					late++
				}
				backlog, last = backlog+float64(work[s.offset+i]), arrival
			}
		}
		steps += len(work) / 6
		return late <= p.allowed
	}
	defer func() { p.spend(steps) }()
	total := held(work)
	if !enough(total / objective * 1e9) {
		return cut{worth, math.Inf(1)}
	}
	low, high := 0.0, total/float64(len(p.copies()))/(p.arrivals[len(p.arrivals)-1]*p.gaps+objective)
	if enough(0) {
		return cut{worth, 0}
	}
	for !enough(high) {
		low, high = high, 2*high
	}
	for high-low > precision*high {
		if middle := (low + high) / 2; enough(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return cut{worth, low * (1 - margin)}
}

// speeds is the requests a second that a machine of each type takes from the queue when it is never idle.
func (p *problem) speeds() []float64 {
	speeds := make([]float64, len(p.machines))
	for j, m := range p.machines {
		speeds[j] = 1 / m.mean
	}
	return speeds
}

// lowestCost is the least that a fleet can cost under a cut, if machines could be rented in fractions.
func (p *problem) lowestCost(c cut) (cost float64) {
	var types []int
	for j, worth := range c.worth {
		if worth > 0 {
			types = append(types, j)
		}
	}
	slices.SortFunc(types, func(a, b int) int { return cmp.Compare(p.prices[a]/c.worth[a], p.prices[b]/c.worth[b]) })
	missing := c.need
	for _, j := range types {
		count := min(float64(p.most[j]), missing/c.worth[j])
		cost, missing = cost+count*p.prices[j], missing-count*c.worth[j]
	}
	if missing > tolerance*c.need || math.IsInf(c.need, 1) {
		return math.Inf(1)
	}
	return cost
}

// cheaper lists, by rising cost, the fleets that the cuts allow and that cost less than the ceiling.
// It is not ok if they are too many.
func (p *problem) cheaper(ceiling float64, cuts []cut) (fleets [][]int, ok bool) {
	const mostCounts, mostVisits = 1 << 21, 1 << 22
	types := len(p.prices)
	// From each type on: the most worth that a dollar buys, and that there is to be had.
	perDollar, onOffer := make([][]float64, len(cuts)), make([][]float64, len(cuts))
	for k, c := range cuts {
		perDollar[k], onOffer[k] = make([]float64, types+1), make([]float64, types+1)
		for j := types - 1; j >= 0; j-- {
			perDollar[k][j], onOffer[k][j] = perDollar[k][j+1], onOffer[k][j+1]+float64(p.most[j])*c.worth[j]
			if p.most[j] > 0 && c.worth[j] > 0 {
				perDollar[k][j] = max(perDollar[k][j], c.worth[j]/p.prices[j])
			}
		}
	}
	fleet, visits := make([]int, types), 0
	var extend func(j int, left float64) bool
	extend = func(j int, left float64) bool {
		visits++
		for k, c := range cuts {
			if missing := c.need - dot(fleet[:j], c.worth); missing > onOffer[k][j] || missing > left*perDollar[k][j] {
				return visits < mostVisits
			}
		}
		if j == types {
			fleets = append(fleets, slices.Clone(fleet))
			return len(fleets)*types < mostCounts
		}
		for fleet[j] = 0; fleet[j] <= p.most[j] && float64(fleet[j])*p.prices[j] < left; fleet[j]++ {
			if !extend(j+1, left-float64(fleet[j])*p.prices[j]) {
				return false
			}
		}
		return true
	}
	if !extend(0, ceiling*(1-tolerance)) {
		return nil, false
	}
	slices.SortStableFunc(fleets, func(a, b []int) int { return cmp.Compare(p.cost(a), p.cost(b)) })
	return fleets, true
}
