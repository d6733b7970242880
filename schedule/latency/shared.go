package latency

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/list"
	"github.com/perfkit/perfkit/internal/parallel"
)

// found is the outcome of a search.
type found struct {
	fleet  []int   // nil if there is none
	ranges []span  // under routing by size
	floor  float64 // no fleet that is on time costs less; +Inf if there is none
	// screened is set if each cheaper fleet that the bounds allow was tried, though perhaps only on part of the trace.
	screened bool
}

// sharedSearch looks for the cheapest fleet behind one queue. A slow machine takes requests that a fast one would
// soon have finished, so one more machine can make a fleet worse, and no fleet is ruled out by a larger one.
type sharedSearch struct {
	*problem
	found
	cuts     []cut
	overhang float64
	tried    map[string]bool
}

// bestSingle returns the cheapest fleet of one type, or nil.
func (p *problem) bestSingle() (best []int) {
	none, types := make([]int, len(p.machines)), indexes(len(p.machines))
	perRequest := func(j int) float64 { return p.prices[j] * p.machines[j].mean }
	slices.SortStableFunc(types, func(a, b int) int { return cmp.Compare(perRequest(a), perRequest(b)) })
	for _, j := range types {
		if count := p.alone(j, p.affordable(none, j, p.cost(best))); count > 0 {
			best = with(none, j, count)
		}
	}
	return best
}

func indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// cheapestShared starts from a fleet that is on time, or from nil. It improves on that by small changes, and then
// simulates every cheaper fleet that the bounds allow, in order of cost, for as long as its effort lasts.
func (p *problem) cheapestShared(start []int) found {
	s := &sharedSearch{problem: p, found: found{fleet: start}, tried: map[string]bool{}}
	s.bound()
	if math.IsInf(s.floor, 1) {
		return s.found
	}
	if s.fleet == nil {
		s.fleet = s.anyFleet()
	}
	if s.fleet != nil {
		s.improve()
	}
	candidates, ceiling := s.candidates()
	if s.fleet != nil && ceiling == s.cost(s.fleet) {
		at, done := s.first(candidates, s.newScreen(s.fleet).passes)
		s.screened = done
		if done && at < len(candidates) {
			s.fleet, ceiling = candidates[at], s.cost(candidates[at])
		}
	}
	s.prove(list.Where(candidates, func(fleet []int) bool { return s.cost(fleet) < ceiling*(1-tolerance) }), ceiling)
	s.dropFree()
	return s.found
}

// bound values machines by their price, which bounds the cost directly, and by their speed.
func (s *sharedSearch) bound() {
	overhangs := []float64{s.objective / 4, s.objective, math.MaxFloat32}
	byPrice := make([]cut, len(overhangs))
	parallel.For(len(byPrice), func(k int) { byPrice[k] = s.cut(s.most, s.prices, overhangs[k]) })
	best := 0
	for k, c := range byPrice {
		if c.need > byPrice[best].need {
			best = k
		}
	}
	s.overhang = overhangs[best]
	s.cuts = []cut{byPrice[best], s.cut(s.most, s.speeds(), s.overhang)}
	s.floor = max(s.lowestCost(s.cuts[0]), s.lowestCost(s.cuts[1]))
}

// anyFleet tries ever more machines of the fastest type, of the fastest two, and so on.
func (s *sharedSearch) anyFleet() []int {
	types := indexes(len(s.machines))
	slices.SortStableFunc(types, func(a, b int) int { return cmp.Compare(s.machines[a].mean, s.machines[b].mean) })
	for count := 1; count/2 < slices.Max(s.most) && !s.exhausted(); count *= 2 {
		var fleets [][]int
		fleet, lean := make([]int, len(types)), make([]int, len(types))
		for _, j := range types { // in lean, the types before the last have all their machines
			fleet, lean = with(fleet, j, min(count, s.most[j])), with(lean, j, min(count, s.most[j]))
			fleets = append(fleets, fleet, lean)
			lean = with(lean, j, min(s.most[j], maxStart)-min(lean[j], maxStart))
		}
		fleets = s.untried(fleets)
		if at, done := s.first(fleets, s.onTime); done && at < len(fleets) {
			return fleets[at]
		}
	}
	return nil
}

// maxStart keeps a first fleet from taking all of a type that has no limit.
const maxStart = 1 << 10

// untried leaves out the fleets that were tried before or that a cut forbids.
func (s *sharedSearch) untried(fleets [][]int) [][]int {
	return list.Where(fleets, func(fleet []int) bool {
		if slices.ContainsFunc(s.cuts, func(c cut) bool { return !c.allows(fleet) }) {
			return false
		}
		key := fmt.Sprint(fleet)
		fresh := !s.tried[key]
		s.tried[key] = true
		return fresh
	})
}

// first returns the index of the first fleet that passes a test, or their number. It is not done if the effort ran
// out before that index. Fleets are tested a fixed number at a time, so the answer does not depend on the processors.
func (s *sharedSearch) first(fleets [][]int, test func([]int) bool) (at int, done bool) {
	const fewest, most = 2, 64
	for batch := fewest; at < len(fleets); batch = min(most, max(fewest, at/4)) {
		if s.exhausted() {
			return at, false
		}
		passed := make([]bool, min(batch, len(fleets)-at))
		parallel.For(len(passed), func(k int) { passed[k] = test(fleets[at+k]) })
		if k := slices.Index(passed, true); k >= 0 {
			return at + k, true
		}
		at += len(passed)
	}
	return at, true
}

// improve swaps machines for others that cost less together, until no such swap is on time.
func (s *sharedSearch) improve() {
	speeds := s.speeds()
	for !s.exhausted() {
		screen := s.newScreen(s.fleet)
		for j, count := range s.fleet {
			enough := func(fewer int) bool { return screen.passes(with(s.fleet, j, fewer-count)) }
			s.fleet = with(s.fleet, j, fewest(0, count-1, count-1, enough)-count)
		}
		swaps := s.swaps()
		slices.SortStableFunc(swaps, func(a, b []int) int { return cmp.Compare(dot(b, speeds), dot(a, speeds)) })
		swaps = s.untried(swaps)
		at, done := s.first(swaps, screen.passes)
		if !done || at == len(swaps) {
			return
		}
		for _, unseen := range swaps[at+1:] {
			delete(s.tried, fmt.Sprint(unseen))
		}
		s.fleet = swaps[at]
	}
}

// swaps gives back some machines of one or two types, and spends nearly all the money on one or two others.
func (s *sharedSearch) swaps() (swaps [][]int) {
	const mostSwaps = 1 << 14
	var fewer [][]int
	for j, count := range s.fleet {
		for back := 1; back <= count; back = max(back+1, min(back*3/2, count)) {
			fewer = append(fewer, with(s.fleet, j, -back))
			for other, left := range s.fleet {
				if other != j && left > 0 {
					fewer = append(fewer, with(with(s.fleet, j, -back), other, -1))
				}
			}
		}
	}
	ceiling := s.cost(s.fleet)
	fill := func(fleet []int) {
		for j := range fleet {
			if more := s.affordable(fleet, j, ceiling); more > 0 {
				swaps = append(swaps, with(fleet, j, more))
			}
		}
	}
	for _, fleet := range fewer {
		fill(fleet)
	}
	for _, fleet := range fewer {
		for j := 0; j < len(fleet) && len(swaps) < mostSwaps; j++ {
			if s.affordable(fleet, j, ceiling) > 0 {
				fill(with(fleet, j, 1))
			}
		}
	}
	s.spend(len(swaps) * len(s.fleet) * 4)
	return swaps
}

// candidates lists the fleets that the cuts allow up to a ceiling: the best cost so far, if they are not too many.
func (s *sharedSearch) candidates() (fleets [][]int, ceiling float64) {
	const tries = 6
	ceiling = s.cost(s.fleet)
	for range tries {
		if fleets, ok := s.cheaper(ceiling, s.cuts); ok {
			return fleets, ceiling
		}
		ceiling = (s.floor + min(ceiling, 4*s.floor)) / 2
	}
	return nil, s.floor
}

// prove simulates fleets in order of cost, and raises the floor to the first that it cannot rule out.
// A set of types that comes up often gets a cut of its own, which is tighter than that of all types.
func (s *sharedSearch) prove(fleets [][]int, ceiling float64) {
	const batch, often = 256, 24
	typesOf := func(fleet []int) []int { return list.Map(fleet, func(count int) int { return min(count, 1) }) }
	left, cuts := map[string]int{}, map[string]cut{}
	for _, fleet := range fleets {
		left[fmt.Sprint(typesOf(fleet))]++
	}
	for some := range slices.Chunk(fleets, batch) {
		some = list.Where(some, func(fleet []int) bool {
			key := fmt.Sprint(typesOf(fleet))
			if _, known := cuts[key]; !known && left[key] >= often && !s.exhausted() {
				cuts[key] = s.cut(fleet, s.speeds(), s.overhang)
			}
			c, known := cuts[key]
			return !known || c.allows(fleet)
		})
		if at, done := s.first(some, s.onTime); at < len(some) {
			if done {
				s.fleet = some[at]
			}
			s.floor = max(s.floor, s.cost(some[at]))
			return
		}
	}
	s.floor = max(s.floor, ceiling)
}

// dropFree gives back the free machines that the fleet can do without. No search minds them.
func (s *sharedSearch) dropFree() {
	for j, count := range s.fleet {
		if s.prices[j] == 0 && count > 0 {
			enough := func(fewer int) bool { return s.onTime(with(s.fleet, j, fewer-count)) }
			s.fleet = with(s.fleet, j, fewest(0, count-1, count-1, enough)-count)
		}
	}
}
