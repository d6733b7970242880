package latency

import (
	"math"
	"slices"

	"github.com/perfkit/perfkit/internal/parallel"
)

// span is the machines of one type, with a queue of their own for the bins from one up to another.
type span struct{ from, to, machine, count int }

// line is what is known of such a queue. Its machines are alike, so more of them never make a request later,
// and more requests never make one earlier.
type line struct {
	load     float64
	hopeless int   // requests that are late however many machines there are
	least    int   // machines; fewer do not keep up, or alone have more late requests than are allowed
	lates    []int // for least machines, for one more, and so on; nil until it is simulated
}

// routedSearch looks for the cheapest way to give each machine type one run of bins. It takes the best that each
// queue could do for granted, picks the cheapest routing on those terms, and simulates the queues of that one alone.
// When the pick rests on nothing but simulations, it is the cheapest.
type routedSearch struct {
	*problem
	bins  *bins
	lines [][][]line // by from, to and machine type
}

// cheapestRouted starts from the best fleet of one type, or from nil.
func (p *problem) cheapestRouted(b *bins, single []int) found {
	s, best := newRoutedSearch(p, b), found{fleet: single}
	slack := 2.0
	if j := slices.IndexFunc(single, func(count int) bool { return count > 0 }); j >= 0 {
		best.ranges, slack = []span{{0, len(b.pieces), j, single[j]}}, max(1, float64(single[j])/p.load(j))
	}
	keep := func(spans []span) {
		if spans != nil {
			best.fleet, best.ranges = s.fleetOf(spans), spans
		}
	}
	// Queues that are guessed to need as much slack as the single one did lead to a good routing sooner.
	for _, guess := range []float64{slack, (slack + 1) / 2, 1} {
		for !s.exhausted() {
			spans, _ := s.pick(guess, s.cost(best.fleet))
			if spans == nil {
				break
			}
			if !s.simulate(spans) {
				keep(spans)
			}
		}
	}
	spans, _ := s.pick(math.Inf(1), s.cost(best.fleet))
	keep(spans)
	_, best.floor = s.pick(1, s.cost(best.fleet))
	return best
}

func newRoutedSearch(p *problem, b *bins) *routedSearch {
	n := len(b.pieces)
	s := &routedSearch{problem: p, bins: b, lines: make([][][]line, n)}
	for from := range n {
		s.lines[from] = make([][]line, n+1)
		for to := from + 1; to <= n; to++ {
			s.lines[from][to] = make([]line, len(p.machines))
		}
	}
	seconds := p.arrivals[len(p.arrivals)-1]*p.gaps + p.objective
	if p.rate > 0 {
		seconds = float64(len(p.arrivals)) / p.rate / (1 + roundoff)
	}
	parallel.For(len(p.machines), func(j int) {
		m, copies := p.machines[j], p.copies()
		held, hopeless := make([]float64, n), make([]int, n)
		for _, c := range copies {
			for i, bin := range b.of {
				t := m.times[c.offset+i]
				if t != never {
					held[bin] += math.Abs(float64(t))
				}
				if p.isLate(outcome{seconds: t}) {
					hopeless[bin]++
				}
			}
		}
		for from := range n {
			var l line
			for to := from + 1; to <= n; to++ {
				l.load += held[to-1] / float64(m.calls*len(copies)) / seconds
				l.hopeless += hopeless[to-1]
				if b.unfit[to-1][j] {
					l.hopeless += p.allowed + 1
				}
				l.least = int(min(max(1, math.Ceil(l.load)), float64(p.most[j]+1)))
				s.lines[from][to][j] = l
			}
		}
	})
	return s
}

func (s *routedSearch) fleetOf(spans []span) []int {
	fleet := make([]int, len(s.machines))
	for _, part := range spans {
		fleet[part.machine] = part.count
	}
	return fleet
}

// options yields, by rising count, the machines that a queue could have and the fewest late requests that may follow.
// One that was not simulated is taken to need slack times its load. With an infinite slack only what is known counts.
func (s *routedSearch) options(l *line, j int, slack float64, yield func(count, late int) bool) {
	for k, late := range l.lates {
		if !yield(l.least+k, late) || late == l.hopeless {
			return
		}
	}
	next := l.least + len(l.lates)
	if math.IsInf(slack, 1) || next > s.most[j] || l.hopeless > s.allowed {
		return
	}
	if l.lates == nil {
		next = max(next, int(min(slack*l.load, float64(s.most[j]))))
	}
	yield(next, l.hopeless)
}

// pick returns the cheapest routing below a ceiling, if the queues do as well as their options say, and a cost that
// none is below.
func (s *routedSearch) pick(slack, ceiling float64) (best []span, floor float64) {
	const mostVisits = 1 << 22
	n := len(s.lines)
	rest := make([]float64, n+1) // the least that the bins from each on can cost, if types could be used twice
	for from := n - 1; from >= 0; from-- {
		rest[from] = math.Inf(1)
		for to := from + 1; to <= n; to++ {
			for j := range s.machines {
				s.options(&s.lines[from][to][j], j, slack, func(count, _ int) bool {
					rest[from] = min(rest[from], float64(count)*s.prices[j]+rest[to])
					return false
				})
			}
		}
	}
	var spans []span
	var extend func(from, late int, cost float64)
	used, visits := make([]bool, len(s.machines)), n*n*len(s.machines)/2
	extend = func(from, late int, cost float64) {
		if from == n {
			best, ceiling = slices.Clone(spans), cost
			return
		}
		for to := n; to > from && visits < mostVisits; to-- {
			for j := range s.machines {
				visits++
				if used[j] {
					continue
				}
				s.options(&s.lines[from][to][j], j, slack, func(count, more int) bool {
					cost := cost + float64(count)*s.prices[j]
					worthwhile := cost+rest[to] < ceiling*(1-tolerance)
					if worthwhile && late+more <= s.allowed {
						spans, used[j] = append(spans, span{from, to, j, count}), true
						extend(to, late+more, cost)
						spans, used[j] = spans[:len(spans)-1], false
					}
					return worthwhile
				})
			}
		}
	}
	extend(0, 0, 0)
	s.spend(visits)
	if visits >= mostVisits {
		return best, min(rest[0], ceiling)
	}
	return best, ceiling
}

// simulate runs the queues of a routing that are not yet known, and reports whether there were any.
func (s *routedSearch) simulate(spans []span) bool {
	spans = slices.DeleteFunc(slices.Clone(spans), func(part span) bool {
		l := &s.lines[part.from][part.to][part.machine]
		return part.count < l.least+len(l.lates)
	})
	parallel.For(len(spans), func(k int) {
		part := spans[k]
		l, q := &s.lines[part.from][part.to][part.machine], s.part(s.bins.requests(part.from, part.to), part.machine)
		s.spend(s.samples()/8 + q.samples()/2)
		lates := map[int]int{}
		enough := func(count int) bool {
			late, steps := q.late([]int{count}, s.allowed)
			s.spend(steps)
			lates[count] = late
			return late <= s.allowed
		}
		if l.lates != nil {
			enough(part.count)
			l.lates = append(l.lates, lates[part.count])
			return
		}
		l.least = fewest(l.least, s.most[part.machine], part.count, enough)
		for late, known := lates[l.least]; known; late, known = lates[l.least+len(l.lates)] {
			l.lates = append(l.lates, late)
		}
	})
	for _, part := range spans { // a queue with more bins needs at least as many machines
		least := s.lines[part.from][part.to][part.machine].least
		for from := range part.from + 1 {
			for to := part.to; to <= len(s.lines); to++ {
				if l := &s.lines[from][to][part.machine]; l.lates == nil {
					l.least = max(l.least, least)
				}
			}
		}
	}
	return len(spans) > 0
}
