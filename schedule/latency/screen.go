package latency

import (
	"cmp"
	"math"
	"slices"
)

// screen turns most fleets down after a small part of the trace: the stretches that were hardest for a fleet that is
// on time. It only guides the search. It may turn down a fleet that would do, and what it passes is simulated in full.
type screen struct {
	*problem
	stretches []hardStretch
}

type hardStretch struct {
	stretch
	share float64 // of the late requests, to be expected in it
}

// newScreen cuts the trace where no request waited, so that each stretch can start with an empty queue.
func (p *problem) newScreen(known []int) *screen {
	const shortest, turns = 512, 8
	log := p.outcomes(known)
	p.spend(2 * len(log))
	_, places := p.pools(known)
	s := &screen{problem: p}
	var lates, waits []float64
	var allLate, allWait float64
	for _, whole := range p.copies() {
		from, late, wait := 0, 0.0, 0.0
		for i, o := range log[whole.offset : whole.offset+whole.to] {
			wait += float64(o.wait)
			if p.isLate(o) {
				late++
			}
			if next := i + 1; next == whole.to || next-from >= max(shortest, turns*places) && log[whole.offset+next].wait == 0 {
				s.stretches = append(s.stretches, hardStretch{stretch: stretch{whole.offset, from, next}})
				lates, waits, allLate, allWait = append(lates, late), append(waits, wait), allLate+late, allWait+wait
				from, late, wait = next, 0, 0
			}
		}
	}
	// The late requests that the known fleet has to spare would come where it had requests waiting.
	spare := 1 - allLate/float64(p.allowed+1)
	for k := range s.stretches {
		s.stretches[k].share = lates[k]/float64(p.allowed+1) + spare*waits[k]/max(allWait, math.SmallestNonzeroFloat64)
	}
	hardness := func(h hardStretch) float64 { return h.share / float64(h.to-h.from) }
	slices.SortStableFunc(s.stretches, func(a, b hardStretch) int { return cmp.Compare(hardness(b), hardness(a)) })
	return s
}

// passes reports whether a fleet is on time.
func (s *screen) passes(fleet []int) bool {
	if !s.keepsUp(fleet) {
		return false
	}
	const leeway, grace = 1.25, 0.04 // on the late requests to be expected so far, and as a share of all
	pools, places := s.pools(fleet)
	late, expected, seen := 0, 0.0, 0
	for _, h := range s.stretches {
		expected, seen = expected+h.share, seen+h.to-h.from
		share := max(expected, float64(seen)/float64(s.samples()))
		limit := min(s.allowed, int(float64(s.allowed)*(leeway*share+grace)+math.Sqrt(float64(s.allowed))))
		more, ran := s.run(pools, h.stretch, limit-late, nil)
		s.spend(ran + places/8)
		late += more
		if late > limit {
			return false
		}
		if seen > s.samples()/2 {
			break
		}
	}
	return s.onTime(fleet)
}
